"""The recent runs, and which of the failed ones were their machine's fault, and which their job's."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.schedd import Run
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD

_ENOUGH_RUNS = 3  # that went well elsewhere, to show that a cluster's jobs are sound
_ENOUGH_MACHINES = 3  # that fail one owner's jobs, to show that the jobs are not
_ENOUGH_OWNERS = 3  # whose jobs all fail on one machine, to show that it is the machine


class Attempt(NamedTuple):
    machine: str
    schedd: str
    run: Run

    @property
    def cluster(self) -> tuple[str, int]:
        return self.schedd, self.run.cluster


class _Fate:
    """How one kind of job has fared on each machine."""

    def __init__(self) -> None:
        self.good: Counter[str] = Counter()
        self.bad: Counter[str] = Counter()

    def note(self, machine: str, bad: bool) -> None:
        (self.bad if bad else self.good)[machine] += 1

    def failing(self) -> set[str]:
        """The machines where most of it went badly."""
        return {machine for machine, number in self.bad.items() if number > self.good[machine]}

    def fails_everywhere(self) -> bool:
        failing = self.failing()
        return len(failing) >= _ENOUGH_MACHINES and len(failing) > len(self.good.keys() - failing)

    def fails_only_on(self) -> set[str]:
        """The failing machines, if at least as many others run it well."""
        failing = self.failing()
        others = self.good.keys() - failing
        good, bad = (sum(counts[machine] for machine in others) for counts in (self.good, self.bad))
        return failing if len(others) >= len(failing) and good >= _ENOUGH_RUNS * max(1, bad) else set()


def recent_runs(pool: Pool) -> Iterator[tuple[str, Run]]:
    """With their schedd. Left out are schedds whose history is not current, and runs that flocked away."""
    for schedd in pool.answers(HISTORY).keys() & pool.recent.keys():
        for run in pool.recent[schedd].runs:
            if not run.flocked or pool.machine_of(run.slot) in pool.machines:
                yield schedd, run


def has_gaps(pool: Pool) -> bool:
    """Some recent runs were never read, so a count of no failures would be a guess."""
    return any(recent.gaps for recent in pool.recent.values())


def swallowed(attempts: Sequence[Attempt], pool: Pool, quick_exit: float) -> list[Attempt]:
    """The attempts that never ran or ended at once, through their machine's fault."""

    def is_short(run: Run) -> bool:
        return run.outcome == "start_failed" or run.seconds < quick_exit

    telling = [attempt for attempt in attempts if attempt.run.outcome not in ("activation_failed", "evicted")]
    suspects = [attempt for attempt in telling if is_short(attempt.run)]
    if not suspects:
        return []

    clusters = {attempt.cluster: _Fate() for attempt in suspects}
    owners: defaultdict[Hashable, _Fate] = defaultdict(_Fate)
    for attempt in telling:
        machine, _, run = attempt
        owners[run.owner].note(machine, bad=is_short(run) and run.outcome != "finished")
        if fate := clusters.get(attempt.cluster):
            fate.note(machine, bad=is_short(run))
    for schedd, queue in pool.answers(SCHEDD).items():  # jobs that run well leave no record until they end
        for job in queue.jobs:
            if (fate := clusters.get((schedd, job.cluster))) and job.executing and pool.now - job.born >= quick_exit:
                fate.note(pool.machine_of(job.slot), bad=False)

    fails_only_on = {cluster: fate.fails_only_on() for cluster, fate in clusters.items()}
    broken = {owner for owner, fate in owners.items() if fate.fails_everywhere()}
    owners_failed = Counter(machine for owner in owners.keys() - broken for machine in owners[owner].failing())

    def is_its_fault(attempt: Attempt) -> bool:
        machine, _, run = attempt
        if machine in fails_only_on[attempt.cluster]:
            return True
        if run.outcome == "start_failed":
            return run.owner not in broken or run.reason == "broken"
        return run.outcome == "errored" and owners_failed[machine] >= _ENOUGH_OWNERS

    return list(filter(is_its_fault, suspects))
