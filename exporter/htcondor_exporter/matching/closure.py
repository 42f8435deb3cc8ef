"""What a slot's ad means: whether the slot is closed to every job, and why. Only this file decides that."""

import re
from typing import Literal, NamedTuple

from htcondor_exporter.matching.clauses import clauses_of, cut, disjuncts
from htcondor_exporter.matching.texts import (
    Reference,
    Texts,
    is_literal,
    is_true,
    number_of,
    opaque_part,
    reach,
    reads_clock,
    references,
    shortened,
    string_of,
    value_in,
)

# What to project. A collector adds what these refer to; in a dump, keep all of a slot's attributes.
CLOSURE_ATTRIBUTES = (
    *("Requirements", "START", "HealthExprs", "State", "Activity", "Draining", "SlotBrokenReason"),
    *("PartitionableSlot", "MachineResources", "TotalSlotCpus", "TotalSlotMemory", "TotalSlotDisk", "TotalSlotGPUs"),
)

# A clause that reads one of these is a policy, not a fault: the clock, the owner's activity, the slot's number and
# type, and what other jobs are doing on the machine.
_POLICY = re.compile(
    r"clock(min|day)|(keyboard|console)idle|\w*loadavg|cpu(is)?busy(time)?|mycurrenttime|monitorselfage|daemonstarttime"
    r"|state|activity|enteredcurrent\w+|total(time|job|claim|inuse)\w+|slot[0-9]+_\w+|child\w+|numdynamicslots"
    r"|slot(type)?(id)?|(dynamic|partitionable|backfill)slot|resourceconflict|(recent)?job(starts|busytime\w*)"
)
_OF_JOBS = re.compile(
    r"owner|user|request\w+|acctgroup\w*|accountinggroup|job\w+|niceuser|imagesize|(disk|memory)usage|qdate|want\w+"
    r"|clusterid|procid|cmd|project(name)?|x509\w+|concurrencylimits|num(job|shadow)\w+|\w+job|desired\w+"
)
_COPIED_FROM_ITS_JOB = ("memoryusage", "imagesize", "diskusage", "residentsetsize", "executablesize", "jobuniverse")
_MOST_VALUES = 4

# "undefined" names an attribute that the slot lacks and that jobs are not known to have: a typo, a health check that
# has never reported, or a reservation for jobs that set it. The ad alone cannot tell which.
Kind = Literal["broken", "unhealthy", "draining", "shutting_down", "out_of_service", "policy", "undefined"]
_WORST_CLAUSE_FIRST = ("unhealthy", "policy", "undefined")


class Closure(NamedTuple):
    """Why a slot takes no job."""

    kind: Kind
    why: str  # as "Scratch > 10 is false". It is the same on all machines that have this fault
    values: str = ""  # as "Scratch is 3". They differ between machines, and from update to update
    clause: str = ""
    missing: tuple[str, ...] = ()  # attributes that the slot lacks, and by which a job might pass

    @property
    def is_fault(self) -> bool:
        return self.kind in ("broken", "unhealthy")

    @property
    def sentence(self) -> str:
        return f"{self.why}: {self.values}" if self.values else self.why


DRAINING = Closure("draining", "it is draining")
SHUTTING_DOWN = Closure("shutting_down", "its startd is shutting down")
SWITCHED_OFF = Closure("out_of_service", "expressions.out_of_service is true of it")


def closure_of(slot: Texts, now: float) -> Closure | None:
    """None if some job might pass. A fault comes before a policy, and `now` is on the slot's clock."""
    if is_broken(slot):
        return Closure("broken", f"the slot is broken: {shortened(string_of(slot, 'slotbrokenreason'))}")
    if is_draining(slot):
        return DRAINING
    if _is_shutting_down(slot):
        return SHUTTING_DOWN
    slot = emptied(slot)
    closure = _worst_clause(slot, now) if "requirements" in slot else None
    if closure and "healthexprs" in slot and value_in("Healthy", slot, now) in (False, 0):
        return closure._replace(kind="broken", why=f"a health check fails: {closure.why}")
    return closure


def closure_with_exceptions(slot: Texts, now: float) -> Closure | None:
    """The test that fails in a clause like `Healthy || TARGET.Owner == "root"`, so that only the exceptions may run."""
    slot = emptied(slot)
    for clause in clauses_of(slot):
        branches = disjuncts(clause.text)
        for_jobs = [branch for branch in branches if any(map(_is_of_a_job, reach(branch, slot)[1].values()))]
        tests = [branch for branch in branches if branch not in for_jobs]
        # In `OwnedBy =?= undefined || TARGET.Project == OwnedBy`, the first branch is a part of the reservation.
        is_reservation = reach(" ".join(tests), slot)[0].keys() & reach(" ".join(for_jobs), slot)[0].keys()
        if for_jobs and tests and not is_reservation:
            found = (_worst_clause(slot | {"requirements": test}, now) for test in tests)
            closures = [closure for closure in found if closure and closure.kind != "policy"]
            if len(closures) == len(tests):
                asked = (reference.spelling for reference in reach(" ".join(for_jobs), slot)[1].values())
                marks = tuple(name for name in asked if name.lower() not in ("owner", "user"))
                return closures[0]._replace(missing=closures[0].missing + marks)
    return None


def is_draining(slot: Texts) -> bool:
    return string_of(slot, "state") == "Drained" or slot.get("draining") == "true"


def is_broken(slot: Texts) -> bool:
    return bool(string_of(slot, "slotbrokenreason")) and is_withdrawn(slot)


def is_withdrawn(slot: Texts) -> bool:
    """Its startd does not offer it for matching at this moment."""
    return slot.get("requirements") == "false" or number_of(slot, "totalslotcpus", 1) == 0


def resources_of(slot: Texts) -> list[str]:
    return (string_of(slot, "machineresources") or "Cpus Memory Disk GPUs").lower().replace(",", " ").split()


def emptied(slot: Texts) -> Texts:
    """The slot's ad as it would be with no job on it."""
    empty = dict(slot)
    if slot.get("partitionableslot") == "true":
        for name in resources_of(slot):
            if total := slot.get(f"totalslot{name}"):
                empty[name] = total
            if f"available{name}" in slot and f"assigned{name}" in slot:
                empty[f"available{name}"] = f"{{ {','.join(device_attributes(slot, name))} }}"
    elif string_of(slot, "state") != "Unclaimed":
        for name in _COPIED_FROM_ITS_JOB:
            empty.pop(name, None)
    # A startd also sets Requirements to false between two claims.
    if slot.get("requirements", "false") == "false" and "start" in slot:
        empty["requirements"] = "START && WithinResourceLimits" if "withinresourcelimits" in slot else "START"
    elif slot.get("requirements") == "false" and not _is_shutting_down(slot):
        empty["requirements"] = "true"
    return empty


def device_attributes(slot: Texts, resource: str) -> list[str]:
    """The nested ads of its GPUs, or the like, that are not offline: that of `GPU-a1` is `GPUs_GPU_a1`."""
    assigned, offline = (
        re.findall(r"[^, ]+", string_of(slot, f"{kind}{resource}")) for kind in ("assigned", "offline")
    )
    return [re.sub(r"\W", "_", f"{resource}_{device}").lower() for device in assigned if device not in offline]


def _is_shutting_down(slot: Texts) -> bool:
    """Such a slot advertises no START. Nor does one that is between two claims, which is in neither of these states."""
    is_at_rest = string_of(slot, "state") in ("Unclaimed", "Owner") or string_of(slot, "activity") == "Retiring"
    return is_at_rest and slot.get("requirements") == "false" and "start" not in slot


def _worst_clause(slot: Texts, now: float) -> Closure | None:
    closures = (_closure_by(clause.text, clause.origin, slot, now) for clause in clauses_of(slot))
    return min(filter(None, closures), key=lambda closure: _WORST_CLAUSE_FIRST.index(closure.kind), default=None)


def _closure_by(clause: str, origin: str, slot: Texts, now: float) -> Closure | None:
    """None if the clause is true, or if a job could make it so."""
    own, other = reach(clause, slot)
    texts = [clause, *(slot.get(name, "") for name in own)]
    if any(map(_is_of_a_job, other.values())) or any(map(opaque_part, texts)) or is_true(value_in(clause, slot, now)):
        return None
    if origin == "healthy" and slot.get("healthexprs", "").startswith("{"):
        for test in cut(slot["healthexprs"][1:-1], ","):
            if closure := _closure_by(test, "HealthExprs", slot, now):
                return closure
    if not references(clause) and not reads_clock(clause):
        name = {"start": "START", "requirements": "Requirements"}.get(origin, origin)
        return Closure("unhealthy", f"{name} has the clause {shortened(clause)}, which is never true", clause=clause)
    is_policy = any(map(reads_clock, texts)) or any(map(_POLICY.fullmatch, (*own, *other)))
    kind: Kind = "policy" if is_policy else "undefined" if other else "unhealthy"
    missing = tuple(reference.spelling for reference in other.values())
    return Closure(kind, *_described(clause, slot, now), clause, missing)


def _described(clause: str, slot: Texts, now: float) -> tuple[str, str]:
    """A clause that is not true, and the values that make it so."""
    own, other = reach(clause, slot)
    values = [f"{found.spelling} is {slot[name]}" for name, found in own.items() if is_literal(slot.get(name, ""))]
    values += [f"{found.spelling} is undefined" for name, found in (own | other).items() if name not in slot]
    if len(values) == 1 and re.fullmatch(r"[\w.]+( (is|==|=\?=) true)?", clause):
        return shortened(values[0]), ""
    outcome = "undefined" if value_in(clause, slot, now) is None else "false"
    return f"{shortened(clause)} is {outcome}", shortened(", ".join(values[:_MOST_VALUES]))


def _is_of_a_job(reference: Reference) -> bool:
    return reference.scope == "target" or _OF_JOBS.fullmatch(reference.name) is not None
