"""Machines that swallow jobs, judged against the rest of the pool so that broken jobs accuse no machine."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.durations import Duration, humanize
from htcondor_exporter.model.findings import Finding, Note
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.schedd import Outcome, Reason
from htcondor_exporter.model.wording import Facts, Wording, counted
from htcondor_exporter.signals.jobs.claims import FAULT_SOURCE
from htcondor_exporter.signals.shared.alert import Alert, on
from htcondor_exporter.signals.shared.commands import command, quoted
from htcondor_exporter.signals.shared.declaring import Remembered, Threshold
from htcondor_exporter.signals.shared.notes import Topic
from htcondor_exporter.signals.shared.runs import has_gaps, recent_runs, running_jobs
from htcondor_exporter.signals.shared.swallowed import SEVERAL, Attempt, is_suspect, sort_suspects
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD

START_FAILURES = Metric(
    "machine_recent_start_failures",
    "Starts that the machine accepted and, through its own fault, never ran, within recent_window; only above 0.",
    MACHINE,
)
QUICK_EXITS = Metric(
    "machine_recent_quick_exits",
    "Jobs that ended within quick_exit on the machine, while jobs like them run well elsewhere; only above 0.",
    MACHINE,
)
ACTIVATIONS = Metric(
    "machine_recent_activations",
    "Attempts to start a job on the machine within recent_window; only for a machine where some failed.",
    MACHINE,
)
TYPICAL = Metric(
    "typical_swallowed_ratio", "The median machine's share of attempts that ended in a start failure or a quick exit."
)
BLACK_HOLES = Metric("black_holes", "Machines that are judged to be black holes.")

QUICK_EXIT = Threshold(
    "quick_exit", Duration(30), "A run shorter than this counts as having ended at once, as on a black hole"
)
LEAST_JOBS = Threshold(
    "black_hole_jobs", 10, "A machine is a black hole only if this many jobs have recently failed there"
)
SHARE = Threshold("black_hole", 0.5, "A machine is a black hole only if over this share of its jobs fail")
FACTOR = Threshold(
    "black_hole_factor",
    3,
    "Jobs must fail on a black hole over this many times as often as on a typical machine",
)

BLACK_HOLE = Alert(
    name="HTCondorBlackHole",
    summary="An HTCondor machine is swallowing jobs.",
    tile="Black hole",
    useless_as="black_hole",
    when="Within `recent_window`, `black_hole_jobs` jobs failed to start on a machine, or ended there at once. They"
    " must be over `black_hole` of the jobs that it was given, and that share over `black_hole_factor` times a"
    " typical machine's",
    rank=70,
    subject=MACHINE,
    severities=("critical",),
    dashboard="htcondor-machine",
    rests_on=(SCHEDD, HISTORY),
)
SUSPECTED = Topic(
    name="jobs_end_at_once",
    when="Most runs on a machine fail or end at once. But too few different jobs are affected, or it is not known that"
    " such jobs do better on other machines",
    runbook=BLACK_HOLE.name,
)

_CHECK_THE_MACHINE = "Then check its EXECUTE disk, its container runtime and StarterLog."
_NEVER_STARTED: dict[Reason, tuple[str, str]] = {  # what each reason means, and its cure
    "no_scratch_dir": (
        "the starter could not create their scratch directory",
        "Then make its EXECUTE directory writable: its disk may be full, read-only or not mounted.",
    ),
    "not_prepared": (
        "they could not be set up",
        "Then read StarterLog there, and check its container runtime and its job hooks.",
    ),
}


class Swallowing(Facts, frozen=True):
    machine: str
    window: float
    quick_exit: float
    never_started: int  # this and the next two count jobs, not runs
    errored: int
    finished: int
    reason: Reason  # the commonest, of the runs that never started
    runs: int
    attempts: int
    typical_share: float
    jobs: int

    def wording(self) -> Wording:
        meaning, cure = _NEVER_STARTED.get(self.reason, ("", _CHECK_THE_MACHINE))
        fates = {
            f"never started there{meaning and ': '}{meaning}": self.never_started,
            f"failed within {humanize(self.quick_exit)}, while such jobs run well elsewhere": self.errored,
            "exited with 0 in a small fraction of their usual time": self.finished,
        }
        seen = {fate: jobs for fate, jobs in fates.items() if jobs}
        return Wording(
            f"{self.machine} swallowed {counted(self.jobs, 'job')} in the last {humanize(self.window)}",
            evidence=[
                *(f"{count(jobs, 'job')} {fate}" for fate, jobs in seen.items() if len(seen) > 1),
                f"it lost {self.runs:,} of {count(self.attempts, 'attempt')};"
                f" the typical machine loses {self.typical_share:.0%}",
            ],
            key_evidence=[f"{'most' if len(seen) > 1 else 'all'} of them {max(seen, key=seen.__getitem__)}"],
            steps=[
                command("condor_off", "-peaceful", "-startd", "-constraint", f"Machine == {quoted(self.machine)}"),
                f"That stops it from taking new jobs, and lets the running ones finish. {cure}",
            ],
        )


class EndingAtOnce(Facts, frozen=True):
    machine: str
    window: float
    runs: int
    jobs: int
    example: tuple[str, int, int]

    def wording(self) -> Wording:
        schedd, cluster, proc = self.example
        return Wording(
            f"{count(self.runs, 'run')} of {count(self.jobs, 'job')} failed or ended at once on {self.machine}"
            f" in the last {humanize(self.window)}",
            evidence=["that may be the jobs' own doing", f"one of them is {cluster}.{proc} of {schedd}"],
            steps=["Read that job's output. If it blames the machine, read StarterLog there."],
        )


class _Losses(Struct, frozen=True):
    """The recent runs, and which of them were lost. The collections are keyed by machine."""

    attempts: Counter[str] = field(default_factory=Counter)
    swallowed: dict[str, list[Attempt]] = {}
    unproven: dict[str, list[Attempt]] = {}
    witnesses: dict[str, set[str]] = {}  # the schedds that tell of a swallowed run or a failed activation
    typical_share: float = 0.0

    def share(self, machine: str) -> float:
        return len(self.swallowed.get(machine, ())) / self.attempts[machine]


LOSSES = Remembered("losses", _Losses, lambda _, pool, config: _losses(pool, config), stored=False)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    if not pool.answers(HISTORY):
        return
    losses = LOSSES(pool)
    yield TYPICAL(losses.typical_share)
    if (holes := _black_holes(losses, config)) or not has_gaps(pool):
        yield BLACK_HOLES(len(holes))
    for machine, schedds in losses.witnesses.items():
        labels, swallowed = (machine, pool.group_of(machine)), losses.swallowed.get(machine, [])
        yield from (FAULT_SOURCE(1, *labels, schedd, HISTORY) for schedd in schedds)
        yield ACTIVATIONS(losses.attempts[machine], *labels)
        if failed_starts := len(_ending_as(swallowed, "start_failed")):
            yield START_FAILURES(failed_starts, *labels)
        if quick_exits := _count_jobs(_ending_as(swallowed, "errored", "finished")):
            yield QUICK_EXITS(quick_exits, *labels)


def find(pool: Pool, config: Config) -> Iterator[Finding | Note]:
    losses, window = LOSSES(pool), config.thresholds.recent_window
    holes = _black_holes(losses, config)
    for machine in holes:
        facts = _swallowing(machine, losses, config)
        yield BLACK_HOLE(facts.jobs, facts, shown_by=sorted(losses.witnesses[machine]), **on(pool, machine))
    for machine in sorted({*losses.swallowed, *losses.unproven}.difference(holes)):
        runs = losses.swallowed.get(machine, []) + losses.unproven.get(machine, [])
        if len(runs) >= LEAST_JOBS(config) and len(runs) / losses.attempts[machine] > SHARE(config):
            yield SUSPECTED(
                EndingAtOnce(machine, window, len(runs), _count_jobs(runs), runs[0].job), **on(pool, machine)
            )


def _swallowing(machine: str, losses: _Losses, config: Config) -> Swallowing:
    swallowed = losses.swallowed[machine]
    never_started = _ending_as(swallowed, "start_failed")
    return Swallowing(
        machine=machine,
        window=config.thresholds.recent_window,
        quick_exit=QUICK_EXIT(config),
        never_started=_count_jobs(never_started),
        errored=_count_jobs(_ending_as(swallowed, "errored")),
        finished=_count_jobs(_ending_as(swallowed, "finished")),
        reason=statistics.mode(attempt.run.reason for attempt in never_started) if never_started else "unknown",
        runs=len(swallowed),
        attempts=losses.attempts[machine],
        typical_share=losses.typical_share,
        jobs=_count_jobs(swallowed),
    )


def _black_holes(losses: _Losses, config: Config) -> list[str]:
    least_share = max(SHARE(config), FACTOR(config) * losses.typical_share)
    return [
        machine
        for machine, swallowed in sorted(losses.swallowed.items())
        if _weight(swallowed) >= LEAST_JOBS(config) and losses.share(machine) > least_share
    ]


def _weight(swallowed: Sequence[Attempt]) -> int:
    """How many swallowed jobs these runs count as.

    A job that never starts is matched again at once, so a broken machine may see the same few jobs for ever.
    So each failed start counts, unless it may be the doing of one or two jobs. Any other job counts once.
    """
    never_started = _ending_as(swallowed, "start_failed")
    if _count_jobs(never_started) < SEVERAL and all(attempt.run.reason == "not_prepared" for attempt in never_started):
        return _count_jobs(swallowed)
    return len(never_started) + _count_jobs(_ending_as(swallowed, "errored", "finished"))


def _losses(pool: Pool, config: Config) -> _Losses:
    quick_exit = QUICK_EXIT(config)
    if not any(is_suspect(run, quick_exit) or run.is_failed_activation for _, run in recent_runs(pool)):
        return _Losses()
    ended = [Attempt(pool.machine_of(run.slot), schedd, run) for schedd, run in recent_runs(pool)]
    swallowed, unproven = sort_suspects(ended, pool, quick_exit)
    witnesses = defaultdict(set)
    for attempt in (*swallowed, *(attempt for attempt in ended if attempt.run.is_failed_activation)):
        witnesses[attempt.machine].add(attempt.schedd)
    attempts = Counter(attempt.machine for attempt in ended)
    if witnesses or unproven:  # going through all the running jobs is costly
        oldest = pool.now - config.thresholds.recent_window
        jobs = (job for _, job in running_jobs(pool) if job.born > oldest and not job.flocked)
        attempts.update(pool.machine_of(job.slot) for job in jobs)
    losses = _Losses(attempts, _by_machine(swallowed), _by_machine(unproven), witnesses)
    # The extra 0 stands for a sound machine, so that a lone black hole is not its own norm.
    return replace(losses, typical_share=statistics.median_low([0.0, *map(losses.share, attempts)]))


def _by_machine(attempts: Sequence[Attempt]) -> dict[str, list[Attempt]]:
    machines = defaultdict(list)
    for attempt in attempts:
        machines[attempt.machine].append(attempt)
    return machines


def _ending_as(attempts: Sequence[Attempt], *outcomes: Outcome) -> list[Attempt]:
    return [attempt for attempt in attempts if attempt.run.outcome in outcomes]


def _count_jobs(attempts: Sequence[Attempt]) -> int:
    return len({attempt.job for attempt in attempts})
