"""Which of the runs that never started, or ended at once, were their machine's fault."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.schedd import Run
from htcondor_exporter.signals.shared.runs import running_jobs

SEVERAL = 3  # users, machines or runs: fewer may be chance
_MANY = 10  # so many runs of normal length elsewhere show that the quick ones are the machine's doing
_SMALL_FRACTION = 0.2  # of a job's usual time. A fast machine is not five times as fast as the others


class Attempt(NamedTuple):
    machine: str
    schedd: str
    run: Run

    @property
    def cluster(self) -> tuple[str, int]:
        return self.schedd, self.run.cluster

    @property
    def job(self) -> tuple[str, int, int]:
        return self.schedd, self.run.cluster, self.run.proc


class Suspects(NamedTuple):
    """Runs of jobs that fare no better on other machines are in neither list."""

    swallowed: list[Attempt]  # the machine's fault
    unproven: list[Attempt]  # too little is known of how such jobs run elsewhere


class _Results:
    """How the jobs of one cluster, or of one user, have fared on each machine."""

    def __init__(self) -> None:
        self.good: Counter[str] = Counter()
        self.bad: Counter[str] = Counter()
        self.finished: defaultdict[str, list[float]] = defaultdict(list)  # the seconds of the runs that exited with 0
        self.running: defaultdict[str, list[float]] = defaultdict(list)  # the seconds so far

    def failing(self) -> set[str]:
        """The machines where most runs went badly."""
        return {machine for machine, failures in self.bad.items() if failures > self.good[machine]}

    def fail_everywhere(self) -> bool:
        failing = self.failing()
        return len(failing) >= SEVERAL and len(failing) > len(self.good.keys() - failing)

    def fail_only_on(self) -> set[str]:
        """The failing machines, if at least as many others run these jobs well."""
        failing = self.failing()
        others = self.good.keys() - failing
        good, bad = (sum(runs[machine] for machine in others) for runs in (self.good, self.bad))
        return failing if len(others) >= len(failing) and good >= SEVERAL * max(1, bad) else set()


class _Comparison:
    """The recent runs, sorted by cluster and by user."""

    def __init__(self, attempts: Sequence[Attempt], pool: Pool, quick_exit: float) -> None:
        self.clusters: defaultdict[tuple[str, int], _Results] = defaultdict(_Results)
        self.owners: defaultdict[int, _Results] = defaultdict(_Results)
        owner_of = {attempt.cluster: attempt.run.owner for attempt in attempts}
        for attempt in attempts:
            machine, _, run = attempt
            for results in self.clusters[attempt.cluster], self.owners[run.owner]:
                (results.bad if _failed_at_once(run, quick_exit) else results.good)[machine] += 1
            if run.outcome == "finished":
                self.clusters[attempt.cluster].finished[machine].append(run.seconds)
        for schedd, job in running_jobs(pool):
            cluster, seconds = (schedd, job.cluster), pool.now - job.born
            if cluster in owner_of and job.executing and seconds >= quick_exit:
                machine = pool.machine_of(job.slot)
                self.clusters[cluster].running[machine].append(seconds)
                self.clusters[cluster].good[machine] += 1
                self.owners[owner_of[cluster]].good[machine] += 1


def is_suspect(run: Run, quick_exit: float) -> bool:
    return run.outcome == "start_failed" or (run.seconds < quick_exit and run.outcome in ("errored", "finished"))


def sort_suspects(attempts: Sequence[Attempt], pool: Pool, quick_exit: float) -> Suspects:
    telling = [attempt for attempt in attempts if attempt.run.outcome not in ("activation_failed", "evicted")]
    failed = [attempt for attempt in telling if _failed_at_once(attempt.run, quick_exit)]
    quick = [attempt for attempt in telling if attempt.run.outcome == "finished" and attempt.run.seconds < quick_exit]
    if not failed and not quick:
        return Suspects([], [])
    comparison = _Comparison(telling, pool, quick_exit)
    failures, successes = _sort_failures(failed, comparison), _sort_successes(quick, comparison)
    return Suspects(failures.swallowed + successes.swallowed, failures.unproven + successes.unproven)


def _failed_at_once(run: Run, quick_exit: float) -> bool:
    return run.outcome == "start_failed" or (run.outcome == "errored" and run.seconds < quick_exit)


def _sort_failures(failed: Sequence[Attempt], comparison: _Comparison) -> Suspects:
    failing = {cluster: results.failing() for cluster, results in comparison.clusters.items()}
    fail_only_on = {cluster: results.fail_only_on() for cluster, results in comparison.clusters.items()}
    broken_owners = {owner for owner, results in comparison.owners.items() if results.fail_everywhere()}
    failing_everyone = _failing_several_users(comparison)

    suspects = Suspects([], [])
    for attempt in failed:
        machine, _, run = attempt
        starter_failed = run.outcome == "start_failed" and run.reason != "not_prepared"
        fails_elsewhere = len(failing[attempt.cluster]) > (machine in failing[attempt.cluster])
        if (
            run.reason == "no_scratch_dir"
            or (starter_failed and run.owner not in broken_owners)
            or machine in fail_only_on[attempt.cluster]
            or (machine in failing_everyone and not fails_elsewhere)
        ):
            suspects.swallowed.append(attempt)
        elif not fails_elsewhere:
            suspects.unproven.append(attempt)
    return suspects


def _failing_several_users(comparison: _Comparison) -> set[str]:
    """The machines that fail the jobs of several users, each of whom does well on other machines."""
    users: Counter[str] = Counter()
    for results in comparison.owners.values():
        good, bad = results.good.total(), results.bad.total()
        users.update(
            machine for machine in results.bad if not results.good[machine] and good > bad - results.bad[machine]
        )
    return {machine for machine, number in users.items() if number >= SEVERAL}


def _sort_successes(quick: Sequence[Attempt], comparison: _Comparison) -> Suspects:
    """A claim is reused, so one machine may get all the short jobs of a cluster while others run the long ones."""
    usual = {cluster: _usual_seconds(results) for cluster, results in comparison.clusters.items()}
    hasty = [attempt for attempt in quick if attempt.run.seconds < _SMALL_FRACTION * usual[attempt.cluster]]
    owners: defaultdict[str, set[int]] = defaultdict(set)
    hasty_on: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
    for attempt in hasty:
        owners[attempt.machine].add(attempt.run.owner)
        hasty_on[attempt.cluster].add(attempt.machine)
    ended = {cluster: sum(map(len, comparison.clusters[cluster].finished.values())) for cluster in hasty_on}

    suspects = Suspects([], [])
    for attempt in hasty:
        results, machines = comparison.clusters[attempt.cluster], hasty_on[attempt.cluster]
        ended_elsewhere = ended[attempt.cluster] - len(results.finished[attempt.machine])
        if len(machines) > len(results.good.keys() - machines):
            continue  # most machines that run this cluster have had such short jobs
        if len(owners[attempt.machine]) >= SEVERAL or (len(machines) == 1 and ended_elsewhere >= _MANY):
            suspects.swallowed.append(attempt)
        elif len(machines) == 1:
            suspects.unproven.append(attempt)
    return suspects


def _usual_seconds(results: _Results) -> float:
    """What a job takes on the middle machine, so that one machine's many short runs do not set it. 0 if unknown."""
    machines = results.finished.keys() | results.running.keys()
    runs = [results.finished.get(machine, []) + results.running.get(machine, []) for machine in machines]
    if not runs:
        return 0
    usual = statistics.median_high(map(statistics.median, runs))
    is_borne_out = sum(seconds >= _SMALL_FRACTION * usual for lengths in runs for seconds in lengths) >= SEVERAL
    return usual if is_borne_out else 0
