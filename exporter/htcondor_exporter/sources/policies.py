"""Which slots refuse every job, and by which clause. A pool has few policies, so each is looked into once."""

import difflib
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from htcondor_exporter.matching import refusal
from htcondor_exporter.matching.clauses import clauses_of
from htcondor_exporter.matching.texts import Texts, is_literal, is_true, literal, reach, texts_of, value_in
from htcondor_exporter.model.collector import Refusal
from htcondor_exporter.sources.ads import Ad

# With no job at hand, the collector already knows that all other slots take some job, or are at work on one.
MAY_REFUSE = (
    "DynamicSlot =!= true && ("
    ' START =?= false || (START =!= true && State =!= "Claimed") || (Healthy == 0) =?= true'
    ' || (Requirements =?= false && State =!= "Claimed" && Cpus > 0 && Memory > 0 && (Disk > 0 || TotalSlotDisk == 0)))'
)
ATTRIBUTES = ("Name", "MyAddress", "MyCurrentTime", "DaemonStartTime", *refusal.REFUSAL_ATTRIBUTES)

_ONE_FREE_SLOT = 'State =?= "Unclaimed" && DynamicSlot =!= true && (SlotID > 1) =!= true'  # it has no job's attributes
_MOST_DOUBTS = 20
_FIRST_AD_SECONDS = 60  # a startd's first ads may come before its scripts have reported
_ALIKE, _SHORTEST_TYPO = 0.88, 6

Ask = Callable[[str, Sequence[str]], Iterable[Ad]]  # for slot ads, by a constraint; whole, if no attribute is named
SlotKey = tuple[str, str]


class Verdict(NamedTuple):
    refusal: Refusal
    why: str


def key_of(ad: Ad) -> SlotKey:
    """Glideins may share a name."""
    return ad.text("Name"), ad.text("MyAddress")


def read_verdicts(ask: Ask, now: float) -> dict[SlotKey, Verdict]:
    judge, verdicts = _Judge(now), {}
    doubtful: dict[refusal.Refusal, list[SlotKey]] = {}
    just_begun = set()
    for ad in ask(MAY_REFUSE, ATTRIBUTES):
        slot = texts_of(ad.classad)
        if slot.get("requirements") == "false" and "start" not in slot:  # also for a moment between two claims
            if ad.text("State") in ("Unclaimed", "Owner"):
                verdicts[key_of(ad)] = Verdict("out_of_service", "its startd is shutting down")
        elif not (found := judge(slot)) or found.kind == "draining":
            continue
        elif "healthexprs" in slot and ad.evaluate("Healthy") in (False, 0):
            verdicts[key_of(ad)] = Verdict("broken", f"a health check fails: {found.sentence}")
        elif found.kind == "undefined":
            doubtful.setdefault(found, []).append(key_of(ad))
            if 0 < ad.number("MyCurrentTime") < ad.number("DaemonStartTime") + _FIRST_AD_SECONDS:
                just_begun.add(key_of(ad))
        else:
            verdicts[key_of(ad)] = Verdict("unhealthy" if found.kind == "fault" else "policy", found.sentence)
    return verdicts | _settled(doubtful, just_begun, ask) if doubtful else verdicts


class _Judge:
    """Slots with the same expressions get the same verdict if the same clauses fail, whatever their load or size."""

    def __init__(self, now: float) -> None:
        self._now = now
        self._clauses: dict[object, list[tuple[str, list[str]]]] = {}  # by policy: those that no job can sway
        self._truths: dict[object, bool] = {}
        self._verdicts: dict[object, refusal.Refusal | None] = {}

    def __call__(self, slot: Texts) -> refusal.Refusal | None:
        empty = refusal.emptied(slot)
        shape = tuple([name if is_literal(text) else (name, text) for name, text in empty.items()])
        policy = (shape, empty.get("start"), empty.get("requirements"), slot.get("state"), slot.get("draining"))
        if policy not in self._clauses:
            self._clauses[policy] = list(_own_clauses(empty))
        failing = {}
        for clause, inputs in self._clauses[policy]:
            values = tuple([empty.get(name) for name in inputs])
            if (clause, values) not in self._truths:
                self._truths[clause, values] = is_true(value_in(clause, empty, self._now))
            if not self._truths[clause, values]:
                failing[clause] = values
        verdict = self._once((policy, *failing), slot)
        if verdict and verdict.kind != "policy":  # its sentence quotes this slot's values
            return self._once((policy, *failing, failing.get(verdict.clause, tuple(failing.values()))), slot)
        return verdict

    def _once(self, key: object, slot: Texts) -> refusal.Refusal | None:
        if key not in self._verdicts:
            self._verdicts[key] = refusal.refusal_of(slot, self._now)
        return self._verdicts[key]


def _own_clauses(slot: Texts) -> Iterable[tuple[str, list[str]]]:
    for clause in clauses_of(slot):
        own, other = reach(clause.text, slot)
        if all(reference.scope != "target" for reference in other.values()):
            yield clause.text, list(own)


def _settled(
    doubtful: dict[refusal.Refusal, list[SlotKey]], just_begun: set[SlotKey], ask: Ask
) -> dict[SlotKey, Verdict]:
    """A name that a slot lacks may be one that some jobs set, unless other slots have it, or this one nearly has."""
    commonest = sorted(doubtful, key=lambda found: (-len(doubtful[found]), found))[:_MOST_DOUBTS]
    names = sorted({name for found in commonest for name in found.missing if name.isidentifier()})
    if not names:
        return {}
    any_defined = " || ".join(f"{name} =!= undefined" for name in names)
    elsewhere = {name for ad in ask(f"{_ONE_FREE_SLOT} && ({any_defined})", names) for name in names if ad.has(name)}
    sampled = " || ".join(f"Name =?= {literal(doubtful[found][0][0])}" for found in commonest)
    samples = {key_of(ad): ad for ad in ask(sampled, ())}
    verdicts: dict[SlotKey, Verdict] = {}
    for found in commonest:
        slots, sample = doubtful[found], samples.get(doubtful[found][0])
        if elsewhere.issuperset(found.missing):
            slots, clue = [slot for slot in slots if slot not in just_begun], "other machines define it"
        elif sample and len(found.missing) == 1 and (meant := _meant(found.missing[0], sample)):
            clue = f"the machine has {meant}"
        else:
            continue
        verdicts |= dict.fromkeys(slots, Verdict("unhealthy", f"{found.sentence}, though {clue}"))
    return verdicts


def _meant(name: str, slot: Ad) -> str:
    """An attribute that its policy does not read, and of which the name is a slip rather than a relative."""
    name, texts = name.lower(), texts_of(slot.classad)
    read = reach("Requirements && START", texts)[0]
    spellings = {each.lower(): each for each in slot.classad}
    others = [each for each in spellings if each not in read and each not in name and name not in each]
    alike = difflib.get_close_matches(name, others, 1, _ALIKE) if len(name) >= _SHORTEST_TYPO else []
    return spellings[alike[0]] if alike else ""
