"""All that `usage` says, as values. This is also its JSON."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Literal

import msgspec

from htcondor_exporter.amounts import count
from htcondor_exporter.commands.usage.advice import Advice, Resource, advise
from htcondor_exporter.commands.usage.judging import LEAST_AGE_SECONDS, JudgedJob, Split, can_be_judged, judge_jobs
from htcondor_exporter.commands.usage.reading import Reading
from htcondor_exporter.commands.usage.room import LeftOverCpus, Room, largest_jobs, left_over_cpus
from htcondor_exporter.durations import humanize
from htcondor_exporter.hostnames.listing import naming
from htcondor_exporter.model.modes import CLAIMED_MODES, MODES, Mode, Share
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.sources.kinds import ANALYSIS, IDLE_JOBS
from htcondor_exporter.state.modes import split_into_modes

By = Literal["user", "group", "machine"]

_DIGITS = 2
_MOST_CLAIMED_WITHOUT_JOBS = 0.05  # jobs start and end between the reads


class InMode(msgspec.Struct, frozen=True):
    cpus: float
    gpus: float


class Holding(msgspec.Struct, frozen=True):
    """One resource of some running jobs. The last three add up to the first."""

    held: float
    used: float
    unused: float
    not_judged: float


class Holder(msgspec.Struct, frozen=True):
    name: str
    jobs: int
    cpus: Holding
    memory_bytes: Holding
    gpus: Holding
    modes: dict[Mode, InMode]  # empty for a user


class Usage(msgspec.Struct, frozen=True, kw_only=True):
    simulated: bool
    machines: int
    modes: dict[Mode, InMode]
    by: By
    holders: list[Holder]  # first those who leave the largest share of a resource unused
    advice: list[Advice]  # first that which would save the largest share of a resource
    leftovers: list[LeftOverCpus]
    largest_jobs: dict[str, Room]
    gaps: list[str]


def summarise(reading: Reading, by: By) -> Usage:
    pool = reading.pool
    shares = split_into_modes(pool)
    jobs = list(judge_jobs(reading.jobs, pool, shares))
    modes, sizes = _by_mode(share for its_shares in shares.values() for share in its_shares), _sizes(pool)

    def unused_share(holder: Holder) -> float:
        cpus, gpus = holder.cpus.unused / sizes["cpus"], holder.gpus.unused / sizes["gpus"]
        return max(cpus, gpus, holder.memory_bytes.unused / sizes["memory"])

    holders = _holders(by, jobs, pool, shares)
    return Usage(
        simulated=reading.simulated,
        machines=len(shares),
        modes=modes,
        by=by,
        holders=sorted(holders, key=lambda holder: (-unused_share(holder), -holder.cpus.held, holder.name)),
        advice=sorted(advise(jobs), key=lambda advice: (-advice.saved / sizes[advice.resource], advice.user)),
        leftovers=left_over_cpus(shares),
        largest_jobs=largest_jobs(pool),
        gaps=[*reading.gaps, *_gaps_of_machines(pool, shares), *_gaps_of_jobs(jobs, modes)],
    )


def _sizes(pool: Pool) -> dict[Resource, float]:
    """How much the pool has of each resource. Each is at least 1, so that it can be divided by."""
    slots = [slot for startd in pool.startds for slot in startd.slots if not slot.backfill]
    return {
        "cpus": max(1, sum(slot.total.cpus for slot in slots)),
        "memory": max(1, sum(slot.total.memory_bytes for slot in slots)),
        "gpus": max(1, sum(slot.total.gpus for slot in slots)),
    }


def _by_mode(shares: Iterable[Share]) -> dict[Mode, InMode]:
    cpus, gpus = dict.fromkeys(MODES, 0.0), dict.fromkeys(MODES, 0.0)
    for share in shares:
        cpus[share.mode] += share.cpus
        gpus[share.mode] += share.gpus
    return {mode: InMode(round(cpus[mode], _DIGITS), round(gpus[mode], _DIGITS)) for mode in MODES}


def _holders(by: By, jobs: list[JudgedJob], pool: Pool, shares: Mapping[str, Sequence[Share]]) -> Iterator[Holder]:
    holder_of = {machine: pool.group_of(machine) if by == "group" else machine for machine in shares}
    shares_of: defaultdict[str, list[Share]] = defaultdict(list)
    jobs_of: defaultdict[str, list[JudgedJob]] = defaultdict(list)
    for judged in jobs:
        jobs_of[judged.job.user if by == "user" else holder_of[judged.machine]].append(judged)
    if by != "user":
        for machine, its_shares in shares.items():
            shares_of[holder_of[machine]] += its_shares
    for name in jobs_of.keys() | shares_of.keys():
        its_jobs = jobs_of[name]
        yield Holder(
            name,
            len(its_jobs),
            cpus=_holding([judged.cpus for judged in its_jobs]),
            memory_bytes=_holding([judged.memory for judged in its_jobs]),
            gpus=_holding([judged.gpus for judged in its_jobs]),
            modes={} if by == "user" else _by_mode(shares_of[name]),
        )


def _holding(splits: list[Split]) -> Holding:
    held, used, unused = (sum(map(attrgetter(part), splits)) for part in ("held", "used", "unused"))
    return Holding(*(round(amount, _DIGITS) for amount in (held, used, unused, max(0, held - used - unused))))


def _gaps_of_machines(pool: Pool, shares: Mapping[str, Sequence[Share]]) -> Iterator[str]:
    if machines := {name for name, machine in pool.machines.items() if machine.status is None}:
        yield f"a collector is down or has just started, so the state of {naming(machines, 'machine')} is unknown"
    untold = [(name, share) for name in shares for share in shares[name] if share.cause == "not_advertised"]
    if machines := {name for name, share in untold if share.cpus}:
        yield (
            f"the slot ads of {naming(machines, 'machine')} lack TotalCondorLoadAvg or TotalLoadAvg,"
            " so the use of their claimed CPUs is unknown"
        )
    if machines := {name for name, share in untold if share.gpus}:
        yield (
            f"the slot ads of {naming(machines, 'machine')} lack GPUsAverageUsage,"
            " so the use of their claimed GPUs is unknown"
        )
    waiting = pool.answers(ANALYSIS).get(IDLE_JOBS)
    if waiting and waiting.unread:
        yield f"the idle jobs of {naming(waiting.unread, 'schedd')} were not read, so too many CPUs may count as free"
    if not waiting and any(share.mode == "free" for its_shares in shares.values() for share in its_shares):
        yield "no idle job was read, so no free CPU counts as leftover or withheld"


def _gaps_of_jobs(jobs: list[JudgedJob], modes: dict[Mode, InMode]) -> Iterator[str]:
    claimed = sum(modes[mode].cpus for mode in CLAIMED_MODES)
    without_jobs = round(claimed - sum(judged.cpus.held for judged in jobs))
    if without_jobs > _MOST_CLAIMED_WITHOUT_JOBS * claimed:
        yield f"no running job was read for {count(without_jobs, 'claimed CPU')}, so who holds them is unknown"
    uses = [judged.job for judged in jobs]
    if young := sum(0 < job.seconds < LEAST_AGE_SECONDS for job in uses):
        yield f"too young to judge, at under {humanize(LEAST_AGE_SECONDS)}: {count(young, 'job')}"
    old_enough = [job for job in uses if can_be_judged(job) or not job.seconds]
    lacking = {
        "JobCurrentStartDate": sum(not job.seconds for job in uses),
        "CpusUsage and RemoteUserCpu": sum(job.cpus_used is None for job in old_enough),
        "MemoryUsage": sum(job.peak_memory_bytes is None for job in old_enough),
        "GPUsAverageUsage": sum(job.gpus_used is None for job in old_enough if job.held.gpus),
    }
    for attributes, number in lacking.items():
        if number:
            yield f"the ads of {count(number, 'running job')} lack {attributes}, so that use is not judged"
