"""Machines that swallow jobs, judged against the rest of the pool so that broken jobs accuse no machine."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.answers import HISTORY, SCHEDD
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.schedd import Run
from htcondor_exporter.signals.advice import about_machine, command, count, quoted
from htcondor_exporter.signals.runs import recent_runs

START_FAILURES = Metric(
    "machine_recent_start_failures",
    "Jobs that the machine accepted and, through its own fault, never ran, within recent_window; only above 0.",
    MACHINE,
)
QUICK_EXITS = Metric(
    "machine_recent_quick_exits",
    "Runs that ended within quick_exit there, while jobs like them run well elsewhere; only above 0.",
    MACHINE,
)
ACTIVATIONS = Metric(
    "machine_recent_activations", "All its attempts within recent_window; only beside a count of failures.", MACHINE
)
TYPICAL = Metric("typical_swallowed_ratio", "Median over machines of start failures and quick exits, over attempts.")
BLACK_HOLES = Metric("black_holes", "Machines that are judged to be black holes.")

_ENOUGH_RUNS = 3  # that went well elsewhere, to show that a cluster's jobs are sound
_ENOUGH_MACHINES = 3  # that fail one owner's jobs, to show that the jobs are not
_ENOUGH_OWNERS = 3  # whose jobs all fail on one machine, to show that it is the machine


class Verdict(NamedTuple):
    attempts: Counter[str]  # by machine, as are the next three
    start_failures: Counter[str]
    quick_exits: Counter[str]
    failing: set[str]  # with a failure of any kind

    def share(self, machine: str) -> float:
        return (self.start_failures[machine] + self.quick_exits[machine]) / self.attempts[machine]

    @property
    def typical(self) -> float:
        """The extra 0 stands for a sound machine, so that a lone black hole is not its own norm."""
        return statistics.median_low([0.0, *map(self.share, self.attempts)])


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    if not pool.standing(HISTORY):
        return
    verdict = _judge(pool, config)
    yield TYPICAL(verdict.typical)
    yield BLACK_HOLES(len(_black_holes(verdict, config)))
    for machine in verdict.failing:
        labels = machine, pool.group_of(machine)
        yield ACTIVATIONS(verdict.attempts[machine], *labels)
        for metric, counts in ((START_FAILURES, verdict.start_failures), (QUICK_EXITS, verdict.quick_exits)):
            if counts[machine]:
                yield metric(counts[machine], *labels)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    verdict, thresholds = _judge(pool, config), config.thresholds
    for machine in _black_holes(verdict, config):
        failed, quick = verdict.start_failures[machine], verdict.quick_exits[machine]
        evidence = [f"{count(failed, 'job')} never started there"] if failed else []
        if quick:
            evidence.append(f"{count(quick, 'job')} ended within {humanize(thresholds.quick_exit)}, unlike elsewhere")
        yield about_machine(
            pool,
            machine,
            "HTCondorBlackHole",
            f"{machine} swallowed {failed + quick:,} of {count(verdict.attempts[machine], 'job')}"
            f" in the last {humanize(thresholds.recent_window)}",
            [*evidence, f"the typical machine loses {verdict.typical:.0%}"],
            [
                command("condor_off", "-startd", "-constraint", f"Machine == {quoted(machine)}"),
                "That takes it out of the pool. Then check its EXECUTE disk, its container runtime and StarterLog.",
            ],
            severity="critical",
        )


def _black_holes(verdict: Verdict, config: Config) -> list[str]:
    thresholds, typical = config.thresholds, verdict.typical
    return [
        machine
        for machine, swallowed in sorted((verdict.start_failures + verdict.quick_exits).items())
        if swallowed >= thresholds.black_hole_jobs
        and verdict.share(machine) > max(thresholds.black_hole, thresholds.black_hole_factor * typical)
    ]


class _Record:
    """How one kind of job has fared on each machine."""

    def __init__(self) -> None:
        self.good: Counter[str] = Counter()
        self.bad: Counter[str] = Counter()

    def machines(self) -> tuple[set[str], set[str]]:
        """Those where most of it went well, and those where most went badly."""
        badly = {machine for machine, number in self.bad.items() if number > self.good[machine]}
        return self.good.keys() - badly, badly


def _judge(pool: Pool, config: Config) -> Verdict:
    limit = config.thresholds.quick_exit
    runs = [(pool.machine_of(run.slot), (schedd, run.cluster), run) for schedd, run in recent_runs(pool)]
    clusters: defaultdict[Hashable, _Record] = defaultdict(_Record)
    owners: defaultdict[Hashable, _Record] = defaultdict(_Record)
    for machine, cluster, run in runs:
        if run.outcome not in ("activation_failed", "evicted"):
            short = run.outcome == "start_failed" or run.seconds < limit
            (clusters[cluster].bad if short else clusters[cluster].good)[machine] += 1
            (owners[run.owner].bad if short and run.outcome != "finished" else owners[run.owner].good)[machine] += 1
    attempts = Counter(machine for machine, _, _ in runs)
    if any(record.bad for record in clusters.values()) or any(run.outcome == "activation_failed" for *_, run in runs):
        _add_running_jobs(pool, config, {key: r for key, r in clusters.items() if r.bad}, attempts)

    sound = {key: badly for key, record in clusters.items() if (badly := _fails_only_on(record))}
    broken_owners = {owner for owner, record in owners.items() if _fails_everywhere(record)}
    failed_owners = Counter(
        machine for owner, record in owners.items() if owner not in broken_owners for machine in record.machines()[1]
    )

    def is_swallowed(machine: str, cluster: Hashable, run: Run) -> bool:
        fails_many = failed_owners[machine] >= _ENOUGH_OWNERS
        if run.outcome == "start_failed":
            return run.owner not in broken_owners or run.reason == "broken" or machine in sound.get(cluster, ())
        if run.outcome not in ("finished", "errored") or run.seconds >= limit:
            return False
        return machine in sound.get(cluster, ()) or (fails_many and run.outcome == "errored")

    swallowed = [(machine, run.outcome) for machine, cluster, run in runs if is_swallowed(machine, cluster, run)]
    quick_exits = Counter(machine for machine, outcome in swallowed if outcome != "start_failed")
    return Verdict(
        attempts,
        Counter(machine for machine, outcome in swallowed if outcome == "start_failed"),
        quick_exits,
        {machine for machine, _ in swallowed} | {m for m, _, run in runs if run.outcome == "activation_failed"},
    )


def _add_running_jobs(pool: Pool, config: Config, clusters: dict[Hashable, _Record], attempts: Counter[str]) -> None:
    """Jobs that run well leave no record until they end."""
    thresholds = config.thresholds
    for schedd, queue in pool.standing(SCHEDD).items():
        for job in queue.jobs:
            record, running = clusters.get((schedd, job.cluster)), pool.now - job.born
            if record and job.executing and running >= thresholds.quick_exit:
                record.good[pool.machine_of(job.slot)] += 1
            if running < thresholds.recent_window and not job.flocked:
                attempts[pool.machine_of(job.slot)] += 1


def _fails_only_on(record: _Record) -> set[str]:
    """The machines that fail a cluster which more machines than they run well."""
    well, badly = record.machines()
    good, bad = (sum(counts[machine] for machine in well) for counts in (record.good, record.bad))
    return badly if len(well) >= len(badly) and good >= max(_ENOUGH_RUNS, _ENOUGH_RUNS * bad) else set()


def _fails_everywhere(record: _Record) -> bool:
    well, badly = record.machines()
    return len(badly) >= _ENOUGH_MACHINES and len(badly) > len(well)
