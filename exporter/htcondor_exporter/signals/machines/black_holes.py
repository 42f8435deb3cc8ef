"""Machines that swallow jobs, judged against the rest of the pool so that broken jobs accuse no machine."""

import statistics
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.durations import Duration, humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.wording import Wording, counted
from htcondor_exporter.signals.jobs.claims import FAULT_SOURCE
from htcondor_exporter.signals.shared.alert import Alert, on
from htcondor_exporter.signals.shared.commands import command, quoted
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.signals.shared.runs import Attempt, has_gaps, recent_runs, swallowed
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD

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

QUICK_EXIT = Threshold("quick_exit", Duration(30), "A run shorter than this may have been ended by its machine")
LEAST_JOBS = Threshold("black_hole_jobs", 10, "Recently swallowed jobs that make a black hole")
SHARE = Threshold("black_hole", 0.5, "Share of its attempts that a black hole exceeds")
FACTOR = Threshold("black_hole_factor", 3, "How many times the pool's typical share that must be")

BLACK_HOLE = Alert(
    name="HTCondorBlackHole",
    summary="An HTCondor machine is swallowing jobs.",
    tile="Black hole",
    when="In `recent_window` a machine swallows `black_hole_jobs` jobs, over `black_hole` of its attempts, and over"
    " `black_hole_factor` times the typical share",
    rank=70,
    subject=MACHINE,
    severities=("critical",),
    dashboard="htcondor-machine",
    rests_on=(SCHEDD, HISTORY),
)


class Verdict(NamedTuple):
    attempts: Counter[str]  # by machine, as are the next two
    start_failures: Counter[str]
    quick_exits: Counter[str]
    failures: set[tuple[str, str]]  # each machine with a failure of any kind, and the schedd that tells of it

    def share(self, machine: str) -> float:
        return (self.start_failures[machine] + self.quick_exits[machine]) / self.attempts[machine]

    @property
    def typical(self) -> float:
        """The extra 0 stands for a sound machine, so that a lone black hole is not its own norm."""
        return statistics.median_low([0.0, *map(self.share, self.attempts)])


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    if not pool.answers(HISTORY):
        return
    verdict = _judge(pool, config)
    yield TYPICAL(verdict.typical)
    if (holes := _black_holes(verdict, config)) or not has_gaps(pool):
        yield BLACK_HOLES(len(holes))
    for machine, schedd in verdict.failures:
        yield FAULT_SOURCE(1, machine, pool.group_of(machine), schedd, HISTORY)
    for machine in {machine for machine, _ in verdict.failures}:
        labels = machine, pool.group_of(machine)
        yield ACTIVATIONS(verdict.attempts[machine], *labels)
        for metric, counts in ((START_FAILURES, verdict.start_failures), (QUICK_EXITS, verdict.quick_exits)):
            if counts[machine]:
                yield metric(counts[machine], *labels)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    verdict, window = _judge(pool, config), humanize(config.thresholds.recent_window)
    for machine in _black_holes(verdict, config):
        failed, quick = verdict.start_failures[machine], verdict.quick_exits[machine]
        never, soon = "never started there", f"ended within {humanize(QUICK_EXIT(config))}, unlike elsewhere"
        evidence = [f"{count(jobs, 'job')} {fate}" for jobs, fate in ((failed, never), (quick, soon)) if jobs]
        attempts = count(verdict.attempts[machine], "attempt")
        finding = BLACK_HOLE(
            failed + quick,
            Wording(
                f"{machine} swallowed {counted(failed + quick, 'job')} in the last {window}",
                key_evidence=[f"{'most' if failed and quick else 'all'} of them {never if failed >= quick else soon}"],
                steps=[
                    command("condor_off", "-startd", "-constraint", f"Machine == {quoted(machine)}"),
                    "That takes it out of the pool. Then check its EXECUTE disk, its container runtime and StarterLog.",
                ],
            ),
            shown_by=sorted(schedd for name, schedd in verdict.failures if name == machine),
            **on(pool, machine),
        )
        typical = f"that is of {attempts}; the typical machine loses {verdict.typical:.0%}"
        words = finding.facts.wording()
        yield replace(
            finding, facts=Wording(words.headline, words.steps, (*evidence, typical), notification=words.lines)
        )


def _black_holes(verdict: Verdict, config: Config) -> list[str]:
    typical = verdict.typical
    return [
        machine
        for machine, jobs in sorted((verdict.start_failures + verdict.quick_exits).items())
        if jobs >= LEAST_JOBS(config) and verdict.share(machine) > max(SHARE(config), FACTOR(config) * typical)
    ]


def _judge(pool: Pool, config: Config) -> Verdict:
    ended = [Attempt(pool.machine_of(run.slot), schedd, run) for schedd, run in recent_runs(pool)]
    lost = swallowed(ended, pool, QUICK_EXIT(config))
    failed = [*lost, *(attempt for attempt in ended if attempt.run.outcome == "activation_failed")]
    attempts = Counter(attempt.machine for attempt in ended)
    if failed:
        oldest = pool.now - config.thresholds.recent_window
        jobs = (job for queue in pool.answers(SCHEDD).values() for job in queue.jobs)
        attempts.update(pool.machine_of(job.slot) for job in jobs if job.born > oldest and not job.flocked)
    return Verdict(
        attempts,
        Counter(attempt.machine for attempt in lost if attempt.run.outcome == "start_failed"),
        Counter(attempt.machine for attempt in lost if attempt.run.outcome != "start_failed"),
        {(attempt.machine, attempt.schedd) for attempt in failed},
    )
