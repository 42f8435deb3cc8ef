"""Asking a collector which slots are closed to every job. A pool has few policies, so each is looked into once."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from htcondor_exporter.matching.clauses import clauses_of
from htcondor_exporter.matching.closure import CLOSURE_ATTRIBUTES, Closure, closure_of, emptied
from htcondor_exporter.matching.texts import Texts, is_literal, is_true, literal, reach, texts_of, value_in
from htcondor_exporter.sources.ads import Ad

# The slots that may refuse every job. The collector can tell that all others take some job, or are running one.
MAY_REFUSE = (
    "DynamicSlot =!= true && ("
    ' START =?= false || (START =!= true && State =!= "Claimed") || (Healthy == 0) =?= true'
    ' || (Requirements =?= false && State =!= "Claimed" && Cpus > 0 && Memory > 0 && (Disk > 0 || TotalSlotDisk == 0))'
    ' || (Requirements =?= false && Activity =?= "Retiring"))'
)
ATTRIBUTES = ("Name", "MyAddress", "MyCurrentTime", "DaemonStartTime", *CLOSURE_ATTRIBUTES)

_ONE_FREE_SLOT = 'State =?= "Unclaimed" && DynamicSlot =!= true && (SlotID > 1) =!= true'  # it has no job's attributes
_TELLING_BY_VALUE = ("start", "requirements", "state", "activity", "draining", "slotbrokenreason")
_MOST_UNDEFINED_CLAUSES = 20
_FIRST_AD_SECONDS = 60  # a startd's first ads may come before its scripts have reported
_LEAST_SIMILARITY = 0.88  # between a misspelt name and the right one
_SHORTEST_TYPO = 6  # shorter names are too often alike by chance

Ask = Callable[[str, Sequence[str]], Iterable[Ad]]  # for slot ads, by a constraint; whole, if no attribute is named
SlotKey = tuple[str, str]


def key_of(ad: Ad) -> SlotKey:
    """Glideins may share a name."""
    return ad.text("Name"), ad.text("MyAddress")


def read_closures(ask: Ask, now: float) -> dict[SlotKey, Closure]:
    """Why each closed slot takes no job.

    A slot whose START rests on an undefined attribute is unhealthy if `_confirmed` says so. Otherwise it is left out.
    """
    cache, closures = _ClosureCache(now), {}
    undefined = defaultdict[Closure, list[SlotKey]](list)
    just_begun = set()
    for ad in ask(MAY_REFUSE, ATTRIBUTES):
        closure = cache.closure_of(texts_of(ad.classad))
        if closure and closure.kind == "undefined":
            undefined[closure].append(key_of(ad))
            if 0 < ad.number("MyCurrentTime") < ad.number("DaemonStartTime") + _FIRST_AD_SECONDS:
                just_begun.add(key_of(ad))
        elif closure:
            closures[key_of(ad)] = closure
    return closures | _confirmed(undefined, just_begun, ask)


class _ClosureCache:
    """Analyses a policy once for all slots that have the same expressions, and in which the same clauses fail."""

    def __init__(self, now: float) -> None:
        self._now = now
        self._clauses: dict[object, list[tuple[str, list[str]]]] = {}  # by policy, what `_own_clauses` gives
        self._truths: dict[object, bool] = {}
        self._closures: dict[object, Closure | None] = {}

    def closure_of(self, slot: Texts) -> Closure | None:
        empty = emptied(slot)
        shape = tuple([name if is_literal(text) else (name, text) for name, text in empty.items()])
        policy = (shape, *map(slot.get, _TELLING_BY_VALUE))
        if policy not in self._clauses:
            self._clauses[policy] = list(_own_clauses(empty))
        failing = {}
        for clause, inputs in self._clauses[policy]:
            values = tuple([empty.get(name) for name in inputs])
            if (clause, values) not in self._truths:
                self._truths[clause, values] = is_true(value_in(clause, empty, self._now))
            if not self._truths[clause, values]:
                failing[clause] = values
        closure = self._once((policy, *failing), slot)
        if closure and closure.kind == "policy":
            return closure._replace(values="")  # they are those of the first slot with this policy
        if closure and closure.clause:  # a fault is shown with this slot's own values
            return self._once((policy, *failing, failing.get(closure.clause, tuple(failing.values()))), slot)
        return closure

    def _once(self, key: object, slot: Texts) -> Closure | None:
        if key not in self._closures:
            self._closures[key] = closure_of(slot, self._now)
        return self._closures[key]


def _own_clauses(slot: Texts) -> Iterable[tuple[str, list[str]]]:
    """The clauses that do not refer to the job, each with the slot attributes that it reads."""
    for clause in clauses_of(slot):
        of_slot, other = reach(clause.text, slot)
        if all(reference.scope != "target" for reference in other.values()):
            yield clause.text, list(of_slot)


def _confirmed(
    undefined: Mapping[Closure, list[SlotKey]], just_begun: set[SlotKey], ask: Ask
) -> dict[SlotKey, Closure]:
    """The slots whose undefined attribute is a fault.

    An attribute that a slot lacks may just be one that some jobs set. It is a fault only if other slots define it, or
    if this slot has an attribute with nearly the same name.
    """
    commonest = sorted(undefined, key=lambda closure: (-len(undefined[closure]), closure))[:_MOST_UNDEFINED_CLAUSES]
    names = sorted({name for closure in commonest for name in closure.missing if name.isidentifier()})
    if not names:
        return {}
    any_defined = " || ".join(f"{name} =!= undefined" for name in names)
    elsewhere = {name for ad in ask(f"{_ONE_FREE_SLOT} && ({any_defined})", names) for name in names if ad.has(name)}
    sampled = " || ".join(f"Name =?= {literal(undefined[closure][0][0])}" for closure in commonest)
    samples = {key_of(ad): ad for ad in ask(sampled, ())}
    confirmed: dict[SlotKey, Closure] = {}
    for closure in commonest:
        slots, sample = undefined[closure], samples.get(undefined[closure][0])
        if elsewhere.issuperset(closure.missing):
            slots, clue = [slot for slot in slots if slot not in just_begun], "other machines define it"
        elif sample and len(closure.missing) == 1 and (meant := _meant(closure.missing[0], sample)):
            clue = f"the machine has {meant}"
        else:
            continue
        verb = "is" if len(closure.missing) == 1 else "are"
        why = f"{' and '.join(closure.missing)} {verb} undefined, though {clue}"
        confirmed |= dict.fromkeys(slots, Closure("unhealthy", why, clause=closure.clause))
    return confirmed


def _meant(name: str, slot: Ad) -> str:
    """The slot's attribute of which `name` seems to be a misspelling; empty if there is none.

    Attributes that the policy already reads are ruled out, and so are names of which one contains the other.
    """
    name, texts = name.lower(), texts_of(slot.classad)
    read = reach("Requirements && START", texts)[0]
    spellings = {spelling.lower(): spelling for spelling in slot.classad}
    others = [other for other in spellings if other not in read and other not in name and name not in other]
    alike = difflib.get_close_matches(name, others, 1, _LEAST_SIMILARITY) if len(name) >= _SHORTEST_TYPO else []
    return spellings[alike[0]] if alike else ""
