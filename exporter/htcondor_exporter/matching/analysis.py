"""From a pool's ads to one reason for every idle job."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from htcondor_exporter.config import Config
from htcondor_exporter.matching.ads import JobGroup, PoolAds, ScheddAds
from htcondor_exporter.matching.bounded import bounded
from htcondor_exporter.matching.demand import Demand, leftover_gpus, withheld
from htcondor_exporter.matching.passed_over import ObstacleFinder, Obstructed
from htcondor_exporter.matching.reasons import Matchmaker
from htcondor_exporter.matching.slots import PoolSlots
from htcondor_exporter.matching.table import in_any, rows_in
from htcondor_exporter.matching.texts import number_of
from htcondor_exporter.matching.why_idle import WhyIdle
from htcondor_exporter.model.waiting import IdleJobs, Leftover, Obstacle, PassedOver, Stall, Wait, Waiting

Key = TypeVar("Key")

TOO_COSTLY = WhyIdle("unknown", "Matching it took too long, and was given up.", "Simplify its requirements.")
_TOO_MANY = WhyIdle("unknown", "The schedd has more kinds of idle job than are looked into.", "Use `why` on one.")
_MOST_WAITS = 20  # for each schedd and reason; the rest are lumped together


class Queued(NamedTuple):
    schedd: ScheddAds
    group: JobGroup


class _Explained(NamedTuple):
    why_idle: WhyIdle
    obstructed: Sequence[Obstructed] = ()
    stalled_beside: int = 0  # the free slots that these jobs match, if they are stalled
    fitting: int = 0  # the free slots that have room for it
    short: Sequence[tuple[str, int]] = ()  # the free slots that lack room, by the resource that they lack
    demand: Demand | None = None


class _Oldest(NamedTuple):
    since: float
    example: str
    schedd: str
    user: tuple[str, str]


class _JobSum(NamedTuple):
    """Groups of jobs, added up."""

    jobs: int = 0
    oldest: tuple[_Oldest, ...] = ()  # the oldest job of each of the two users who have waited longest

    def plus(self, other: "_JobSum") -> "_JobSum":
        first, *later = sorted([*self.oldest, *other.oldest])
        of_others = [job for job in later if job.user != first.user]
        return _JobSum(self.jobs + other.jobs, (first, *of_others[:1]))

    def as_idle_jobs(self) -> IdleJobs:
        first, *second = self.oldest
        return IdleJobs(self.jobs, first.since, first.example, first.schedd, second[0].since if second else math.inf)


def cpu_seconds(ads: PoolAds) -> float:
    """The CPU time allowed for one group of jobs: enough to try an ordinary job on every slot, several times over."""
    return 1 + len(ads.slots) / 1000


def analyse(ads: PoolAds, config: Config, deadline: float = math.inf, offset: float = 0, safe: bool = False) -> Waiting:
    """`offset` is how far HTCondor's clock is ahead of ours.

    `safe` says that the ads hold no user's expression, so that they need not be matched in a child process.
    """
    matchmaker = Matchmaker(ads, config)
    obstacles = ObstacleFinder(matchmaker)

    def explain(queued: Queued) -> _Explained:
        fit = matchmaker.fit_at(*queued)
        why_idle = matchmaker.why_idle(*queued, fit)
        if not why_idle.is_for_slots:
            return _Explained(why_idle)
        return _Explained(
            why_idle,
            obstacles.of(queued.group, fit, why_idle),
            stalled_beside=fit.now if why_idle.is_stalled else 0,
            fitting=fit.now,
            short=list(matchmaker.shortages.by_resource(fit)),
            demand=Demand.of(queued.group, fit, why_idle.reason, ads.now),
        )

    queue = [Queued(schedd, group) for schedd in ads.schedds for group in schedd.groups]
    queue.sort(key=lambda queued: -queued.group.jobs)
    results: Iterable[tuple[Queued, _Explained | None]] = (
        zip(queue, map(explain, queue), strict=True)
        if safe
        else bounded(explain, queue, cpu_seconds(ads), deadline, lambda queued: queued.group.submitter)
    )
    explained = [(_sum_of(queued, offset), result or _Explained(TOO_COSTLY)) for queued, result in results]
    ungrouped = [
        Wait(schedd.name, _TOO_MANY.reason, _TOO_MANY.why, _TOO_MANY.advice, schedd.ungrouped, 0, "")
        for schedd in ads.schedds
        if schedd.ungrouped
    ]
    usable = in_any(result.fitting for _, result in explained)
    demands = [result.demand for _, result in explained if result.demand]
    return Waiting(
        schedds=tuple(schedd.name for schedd in ads.schedds),
        waits=tuple(sorted([*_waits(explained), *ungrouped], key=lambda wait: -wait.jobs)),
        passed_over=tuple(_passed_over(explained, matchmaker.slots)),
        leftovers=tuple(_leftovers(explained, matchmaker.slots, usable)),
        leftover_gpus=tuple(leftover_gpus(demands, matchmaker.slots).items()),
        withheld=tuple(withheld(demands, matchmaker.slots)),
        stall=_stall(explained, matchmaker.slots, offset),
        no_negotiator=matchmaker.negotiation.is_missing,
        negotiator_sees_no_slot=matchmaker.negotiation.sees_no_slot,
    )


def _sum_of(queued: Queued, offset: float) -> _JobSum:
    schedd, group = queued
    return _JobSum(group.jobs, (_Oldest(group.since - offset, group.example, schedd.name, group.user),))


def _waits(explained: Sequence[tuple[_JobSum, _Explained]]) -> Iterator[Wait]:
    sums = defaultdict[tuple[str, WhyIdle], _JobSum](_JobSum)
    for jobs, result in explained:
        key = jobs.oldest[0].schedd, result.why_idle._replace(is_stalled=False, refusing=0, refusing_by="")
        sums[key] = jobs.plus(sums[key])
    kept = defaultdict[tuple[str, str], dict[WhyIdle, _JobSum]](dict)
    for (schedd, why_idle), jobs in _most_jobs_first(sums):
        alike = kept[schedd, why_idle.reason]
        if len(alike) >= _MOST_WAITS:
            why_idle = why_idle._replace(why="Others, each in its own way.", advice="Use `why` on one.", shortage=None)
        alike[why_idle] = jobs.plus(alike.get(why_idle, _JobSum()))
    for (schedd, _), alike in kept.items():
        for why_idle, jobs in alike.items():
            (reason, why, advice, fault, *_), (since, example, *_) = why_idle, jobs.oldest[0]
            yield Wait(schedd, reason, why, advice, jobs.jobs, since, example, fault, why_idle.shortage)


def _passed_over(explained: Sequence[tuple[_JobSum, _Explained]], slots: PoolSlots) -> Iterator[PassedOver]:
    """Each of a machine's obstacles is described by the clause that keeps most jobs away."""
    by_slots = defaultdict[Obstructed, _JobSum](_JobSum)
    for jobs, result in explained:
        for obstructed in result.obstructed:
            by_slots[obstructed] = jobs.plus(by_slots[obstructed])
    by_machine = defaultdict[tuple[str, Obstacle], _JobSum](_JobSum)
    whys: dict[tuple[str, Obstacle], str] = {}
    for (obstacle, members, why), jobs in _most_jobs_first(by_slots):
        for machine, row in {slots.machines[row]: row for row in rows_in(members)}.items():
            key = machine, obstacle
            by_machine[key] = jobs.plus(by_machine[key])
            whys[key] = whys.get(key) or (slots.suspect_closures[row].why if obstacle == "closed" else why)
    with_room = {slots.machines[row] for row in rows_in(slots.with_room)}
    for (machine, obstacle), jobs in sorted(by_machine.items()):
        yield PassedOver(machine, obstacle, whys[machine, obstacle], jobs.as_idle_jobs(), machine in with_room)


def _leftovers(explained: Sequence[tuple[_JobSum, _Explained]], slots: PoolSlots, usable: int) -> Iterator[Leftover]:
    by_slots = Counter[tuple[str, int]]()
    for jobs, result in explained:
        by_slots.update({(resource, short & ~usable): jobs.jobs for resource, short in result.short})
    jobs_short_of, rows = defaultdict[str, Counter[str]](Counter), defaultdict[str, set[int]](set)
    for (resource, short), job_count in by_slots.items():
        for row in rows_in(short):
            rows[slots.machines[row]].add(row)
        for machine in {slots.machines[row] for row in rows_in(short)}:
            jobs_short_of[machine][resource] += job_count
    for machine, counts in sorted(jobs_short_of.items()):
        [(resource, job_count)] = counts.most_common(1)
        # A backfill slot offers the same CPUs a second time.
        ads = (slots.ads[row] for row in rows[machine] if slots.ads[row].get("backfillslot") != "true")
        if cpus := sum(number_of(ad, "cpus") for ad in ads):
            yield Leftover(machine, resource, cpus, job_count)


def _stall(explained: Sequence[tuple[_JobSum, _Explained]], slots: PoolSlots, offset: float) -> Stall | None:
    stalled = [(jobs, result) for jobs, result in explained if result.stalled_beside]
    if not stalled:
        return None
    total = functools.reduce(_JobSum.plus, (jobs for jobs, _ in stalled))
    free_since: dict[str, float] = {}
    for row in rows_in(in_any(result.stalled_beside for _, result in stalled)):
        machine, since = slots.machines[row], _free_since(slots, row, offset)
        free_since[machine] = min(since, free_since.get(machine, since))
    claims_fail = any(result.why_idle.reason == "claims_failing" for _, result in stalled)
    return Stall(total.as_idle_jobs(), free_since, claims_fail)


def _free_since(slots: PoolSlots, row: int, offset: float) -> float:
    """When the slot became free, or 0 if unknown. Each claim that a slot refuses resets its EnteredCurrentState."""
    slot = slots.ads[row]
    entered = number_of(slot, "enteredcurrentstate")
    if not entered or (slots.refusing_claims | slots.refusing_carved) >> row & 1:
        return 0
    heard = number_of(slot, "lastheardfrom", slots.now)
    # Both stamps are on the machine's own clock, so its skew cancels out.
    return heard - offset - max(0, number_of(slot, "mycurrenttime", heard) - entered)


def _most_jobs_first(sums: Mapping[Key, _JobSum]) -> list[tuple[Key, _JobSum]]:
    return sorted(sums.items(), key=lambda item: -item[1].jobs)
