"""A slot as if it were empty, and the clause, if any, by which it then refuses every job."""

import re
from typing import Literal, NamedTuple

from htcondor_exporter.matching.clauses import clauses_of, cut
from htcondor_exporter.matching.texts import (
    Reference,
    Texts,
    is_literal,
    is_true,
    opaque_part,
    reach,
    reads_clock,
    references,
    string_of,
    value_in,
)

# What to project. A collector adds what these refer to; in a dump, keep all of a slot's attributes.
REFUSAL_ATTRIBUTES = (
    *("Requirements", "START", "HealthExprs", "State", "Draining", "PartitionableSlot", "MachineResources"),
    *("TotalSlotCpus", "TotalSlotMemory", "TotalSlotDisk", "TotalSlotGPUs"),
)

# The clock, the owner's doings, the slot's place on its machine, and what other jobs are doing there.
_POLICY = re.compile(
    r"clock(min|day)|(keyboard|console)idle|\w*loadavg|cpu(is)?busy(time)?|mycurrenttime|monitorselfage|daemonstarttime"
    r"|state|activity|enteredcurrent\w+|total(time|job|claim|inuse)\w+|slot[0-9]+_\w+|child\w+|numdynamicslots"
    r"|slot(type)?(id)?|(dynamic|partitionable|backfill)slot|resourceconflict|(recent)?job(starts|busytime\w*)"
)
_OF_JOBS = re.compile(
    r"owner|user|request\w+|acctgroup\w*|accountinggroup|job\w+|niceuser|imagesize|(disk|memory)usage|qdate|want\w+"
    r"|clusterid|procid|cmd|projectname|x509\w+|concurrencylimits|num(job|shadow)\w+|\w+job|desired\w+"
)
_COPIED_FROM_ITS_JOB = ("memoryusage", "imagesize", "diskusage", "residentsetsize", "executablesize", "jobuniverse")
_MOST_VALUES, _LONGEST = 4, 160

# "undefined" names an attribute that the slot lacks and that jobs are not known to have: a typo, a health check that
# has never reported, or a reservation for jobs that set it. The ad alone cannot tell which.
Kind = Literal["fault", "policy", "draining", "undefined"]


class Refusal(NamedTuple):
    kind: Kind
    clause: str
    sentence: str  # as "NODE_IS_HEALTHY is false", or "Scratch > 10 is false: Scratch is 3"
    missing: tuple[str, ...] = ()  # the attributes that make it "undefined"


def resources_of(slot: Texts) -> list[str]:
    return (string_of(slot, "machineresources") or "Cpus Memory Disk GPUs").lower().replace(",", " ").split()


def emptied(slot: Texts) -> Texts:
    """With no job on it."""
    empty = dict(slot)
    state = string_of(slot, "state")
    if slot.get("partitionableslot") == "true":
        for name in resources_of(slot):
            if total := slot.get(f"totalslot{name}"):
                empty[name] = total
            if f"available{name}" in slot and f"assigned{name}" in slot:
                empty[f"available{name}"] = f"{{ {','.join(device_attributes(slot, name))} }}"
    elif state != "Unclaimed":
        for name in _COPIED_FROM_ITS_JOB:
            empty.pop(name, None)
    if slot.get("requirements", "false") == "false" and "start" in slot:  # as a startd says it between two claims
        empty["requirements"] = "START && WithinResourceLimits" if "withinresourcelimits" in slot else "START"
    return empty


def device_attributes(slot: Texts, resource: str) -> list[str]:
    """The nested ads of its GPUs, or the like, that are not offline: that of `GPU-a1` is `GPUs_GPU_a1`."""
    assigned, offline = (
        re.findall(r"[^, ]+", string_of(slot, f"{kind}{resource}")) for kind in ("assigned", "offline")
    )
    return [re.sub(r"\W", "_", f"{resource}_{device}").lower() for device in assigned if device not in offline]


def refusal_of(slot: Texts, now: float) -> Refusal | None:
    """None if some job might pass. A fault comes before a policy, and `now` is on the slot's clock."""
    if string_of(slot, "state") == "Drained" or slot.get("draining") == "true":
        return Refusal("draining", "Draining", "it is draining")
    slot = emptied(slot)
    if "requirements" not in slot:
        return None
    found = [refusal for clause in clauses_of(slot) for refusal in _refusals(clause.text, clause.origin, slot, now)]
    return min(found, key=lambda refusal: ("fault", "policy", "undefined").index(refusal.kind), default=None)


def describe(clause: str, ad: Texts, now: float) -> str:
    """A clause that is not true, down to the values that make it so."""
    own, other = reach(clause, ad)
    values = [f"{each.spelling} is {ad[name]}" for name, each in own.items() if is_literal(ad.get(name, ""))]
    values += [f"{each.spelling} is undefined" for name, each in (own | other).items() if name not in ad]
    if len(values) == 1 and re.fullmatch(r"[\w.]+( (is|==|=\?=) true)?", clause):
        return shortened(values[0])
    outcome = "is undefined" if value_in(clause, ad, now) is None else "is false"
    return f"{shortened(clause)} {outcome}" + (f": {shortened(', '.join(values[:_MOST_VALUES]))}" if values else "")


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 3]}..."


def _refusals(clause: str, origin: str, slot: Texts, now: float) -> list[Refusal]:
    own, other = reach(clause, slot)
    texts = [clause, *(slot.get(name, "") for name in own)]
    if any(map(_is_of_a_job, other.values())) or any(map(opaque_part, texts)) or is_true(value_in(clause, slot, now)):
        return []
    tests = (
        cut(slot["healthexprs"][1:-1], ",") if origin == "healthy" and slot.get("healthexprs", "")[:1] == "{" else []
    )
    if failed := [each for test in tests for each in _refusals(test, "HealthExprs", slot, now)]:
        return failed
    if not references(clause) and not reads_clock(clause):
        name = {"start": "START", "requirements": "Requirements"}.get(origin, origin)
        return [Refusal("fault", clause, f"{name} has the clause {shortened(clause)}, which is never true")]
    policy = any(map(reads_clock, texts)) or any(map(_POLICY.fullmatch, (*own, *other)))
    kind: Kind = "policy" if policy else "undefined" if other else "fault"
    return [Refusal(kind, clause, describe(clause, slot, now), tuple(each.spelling for each in other.values()))]


def _is_of_a_job(reference: Reference) -> bool:
    return reference.scope == "target" or _OF_JOBS.fullmatch(reference.name) is not None
