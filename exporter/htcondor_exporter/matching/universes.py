"""Jobs that a schedd starts by its own rules: those of the scheduler, local and parallel universes."""

import math
import re

from htcondor_exporter.amounts import count
from htcondor_exporter.matching.ads import ScheddAds
from htcondor_exporter.matching.blame import blame, values_in
from htcondor_exporter.matching.clauses import clauses_of
from htcondor_exporter.matching.closure import resources_of
from htcondor_exporter.matching.consumption import governed_resources
from htcondor_exporter.matching.resources import requested
from htcondor_exporter.matching.slots import Fit, PoolSlots
from htcondor_exporter.matching.table import rows_in
from htcondor_exporter.matching.texts import (
    Texts,
    evaluate,
    is_true,
    literal,
    number_of,
    opaque_part,
    reach,
    reads_clock,
    shortened,
    source_of,
)
from htcondor_exporter.matching.why_idle import WhyIdle

_UNMATCHED_UNIVERSES = {7: "scheduler", 9: "grid", 11: "parallel", 12: "local"}

# A schedd matches its own jobs against an ad that it does not advertise. That ad has these, and ours may lack them.
_UNADVERTISED = re.compile(
    r"arch|opsys\w*|memory|disk|cpus|has(container|sif)|(uid|accounting)domain|accountantname|condoradministrator"
    r"|(max|num|total|jobs?|bad)\w+|\w*(swap|flocklevel|interval|shadow|schedd|matchmaking|negotiation)\w*|exitwhendone"
    r"|start(jobtimer|(local|scheduler)universe)"
)
_CHANGING = re.compile(r"total\w+jobs\w+|jobs(idle|running|started|thisburst)|num\w+")


def unmatched_universe(job: Texts) -> str:
    """The name of the job's universe, if such jobs skip ordinary matching. Otherwise empty."""
    return _UNMATCHED_UNIVERSES.get(int(number_of(job, "jobuniverse")), "")


def runs_on_its_schedd(job: Texts) -> bool:
    return unmatched_universe(job) in ("scheduler", "local")


def refused_by_schedd(schedd: ScheddAds, job: Texts, now: float) -> WhyIdle | None:
    """For a scheduler or local job. Its requirements and the schedd's START for its universe must both be true."""
    if not (schedd.own and schedd.is_own_ad_read):
        return None
    own = _own_machine(schedd.own)
    # An ad that has these describes the machine itself, so what it lacks is undefined to the schedd too.
    is_whole = {"arch", "memory", "disk"} <= schedd.own.keys() and "detectedcpus" not in own
    for clause, _ in clauses_of(job) if "requirements" in job else ():
        asked = reach(clause, job)[1]
        is_known = is_whole or not any(_UNADVERTISED.fullmatch(name) for name in asked.keys() - own.keys())
        if is_known and _fails(clause, job, own, now):
            values = values_in(" ".join(f"TARGET.{found.spelling}" for found in asked.values()), own, as_target=True)
            is_timed = reads_clock(f"{clause} {source_of(job, reach(clause, job)[0])}")
            may_change = is_timed or any(map(_CHANGING.fullmatch, asked))
            why = (
                f"It {'cannot start now' if may_change else 'can never start'}: a job of the {unmatched_universe(job)}"
                f" universe is matched against the schedd's own ad, which fails `{shortened(clause)}`"
            )
            advice = "Remove that clause, or lower or drop the request that it tests."
            return WhyIdle("refused_by_schedd", f"{why}: its {values}." if values else f"{why}.", advice)
    return _by_start(unmatched_universe(job), own, job, now)


def as_dedicated_request(schedd: ScheddAds, job: Texts) -> Texts:
    """A parallel job, as its schedd offers it to slots. Only those that name the schedd are considered."""
    name = literal(_dedicated_scheduler(schedd))
    requirements = f"({job.get('requirements', 'true')}) && TARGET.DedicatedScheduler == {name}"
    return job | {"requirements": requirements, "scheduler": name}


def too_few_dedicated(schedd: ScheddAds, job: Texts, fit: Fit, slots: PoolSlots) -> WhyIdle | None:
    """For a parallel job, which starts only when all its nodes have a slot."""
    name = _dedicated_scheduler(schedd)
    if not slots.dedicated_to(name):
        why = f"A parallel job needs machines whose DedicatedScheduler is {literal(name)}, and the pool has none."
        return WhyIdle("no_machine", why, "Have DedicatedScheduler set on machines, or use the schedd that they name.")
    if not fit.empty:
        return blame(as_dedicated_request(schedd, job), fit.checks, slots)._replace(fault=False)
    needed = number_of(job, "minhosts")
    # Machines that are silent, draining or closed may come back, so all that the job would take count.
    resources = (attribute.removeprefix("request") for attribute in job if attribute.startswith("request"))
    requests = {resource: requested(job, resource, slots.now) for resource in resources}
    if needed > 1 and (room := sum(_nodes_in(slots.emptied[row], requests) for row in rows_in(fit.wanted))) < needed:
        why = f"This parallel job needs {count(needed, 'node')} at once, and its dedicated machines hold only {room:g}."
        return WhyIdle("no_machine", why, "Lower machine_count or the requests, or have more machines dedicated.")
    return None


def _dedicated_scheduler(schedd: ScheddAds) -> str:
    return f"DedicatedScheduler@{schedd.name}"


def _nodes_in(slot: Texts, requests: dict[str, float]) -> float:
    if slot.get("partitionableslot") != "true":
        return 1
    if governed_resources([slot]):
        return math.inf
    asked = [name for name in resources_of(slot) if requests.get(name) and name in slot]
    return min((number_of(slot, name) // requests[name] for name in asked), default=math.inf)


def _own_machine(schedd: Texts) -> Texts:
    detected = {name: schedd[f"detected{name}"] for name in ("cpus", "memory") if f"detected{name}" in schedd}
    return detected | schedd


def _by_start(universe: str, own: Texts, job: Texts, now: float) -> WhyIdle | None:
    start, setting = f"start{universe}universe", f"START_{universe.upper()}_UNIVERSE"
    for clause, _ in clauses_of(own, start) if start in own else ():
        of_schedd, of_job = reach(clause, own)
        if of_job.keys() <= job.keys() and _fails(clause, own, job, now):  # the job's other attributes are unread
            why = f"The schedd does not start it while {setting} fails `{shortened(clause)}`"
            values = values_in(clause, own, as_target=False)
            why += f": {values}." if values else "."
            if any(map(_CHANGING.fullmatch, of_schedd)):
                return WhyIdle("schedd_limit", why, "Wait for such jobs to end, or have that limit raised.")
            return WhyIdle("refused_by_schedd", why, "Use another universe or schedd, or have that setting changed.")
    return None


def _fails(clause: str, own: Texts, other: Texts, now: float) -> bool:
    names, asked = reach(clause, own)
    texts = [clause, *(own.get(name, "") for name in names), *(other.get(name, "") for name in asked)]
    if any(map(opaque_part, texts)):
        return False
    return not is_true(evaluate(clause, source_of(own, names), source_of(other, reach(" ".join(asked), other)[0]), now))
