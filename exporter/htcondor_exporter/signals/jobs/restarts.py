"""Machines and schedds that keep throwing running jobs back."""

import functools
import heapq
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding, Note, Subject
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.schedd import Waste
from htcondor_exporter.model.wording import Facts, Wording, counted
from htcondor_exporter.signals.jobs.wasted import WASTAGE, LostRun
from htcondor_exporter.signals.shared.alert import Alert, on
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.signals.shared.notes import Topic
from htcondor_exporter.signals.shared.runs import recent_runs, running_jobs
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD

ON_MACHINE = Metric(
    "machine_recent_wasted_cpu_seconds",
    "Job time lost on the machine since a job last ran to its end; only once it has lost jobs twice in a row.",
    MACHINE,
)

ROUNDS = Threshold("job_restarts", 5, "Warn when jobs are requeued this many times in a row within flapping_window")

RESTARTING = Alert(
    name="HTCondorJobsRestarting",
    summary="HTCondor jobs are thrown back again and again.",
    tile="Jobs restarting",
    when="Running jobs are interrupted and go back to the queue `job_restarts` times in a row within"
    " `flapping_window`, on one machine or from one schedd",
    rank=53,
    subject=(*MACHINE, "schedd"),
    rests_on=(SCHEDD, HISTORY),
)
EVICTED = Topic(
    name="jobs_evicted_repeatedly",
    when="Jobs are evicted `job_restarts` times in a row, and it may be the site's policy or the job's own doing",
    runbook=RESTARTING.name,
)

_WORDS: dict[Waste, tuple[str, str]] = {  # what each means, and its cure
    "evicted": (
        "they were evicted",
        "Read StartLog on the machine for what evicts them: PREEMPT, RANK, WANT_VACATE or a command.",
    ),
    "startd_stopped": ("the startd shut down", "Read MasterLog and StartLog on the machine for who stops it."),
    "disconnected": (
        "they were cut off",
        "Check the network between the schedd and the machine, and any firewall's idle timeout.",
    ),
    "crashed": (
        "the starter failed, or else the startd or the shadow",
        "Read StarterLog on the machine: a missing USER_JOB_WRAPPER does this. If it shows no error, read StartLog"
        " there, and ShadowLog.",
    ),
}
_FAULTS = ("disconnected", "crashed")  # no policy asks for these
_SEVERAL_MACHINES = 3  # jobs that fail on this many point to their schedd, not to the machines
_SEVERAL_JOBS = 2
_ROUNDING_SECONDS = 1
_MARGIN_SECONDS = 60  # twice a run of a few seconds is still too short to show that jobs survive


class ThrownBack(Facts, frozen=True):
    by: str  # the machine; or the schedd, when its jobs are thrown back on several
    machines: int
    runs: int
    jobs: int
    is_fault: bool  # then it is a finding, and otherwise a note
    reason: Waste  # the commonest
    span: float
    cpu_seconds: float
    most_started: LostRun

    def wording(self) -> Wording:
        meaning, cure = _WORDS[self.reason]
        # A finding's headline has a placeholder for its figure. A note has no figure, so it gives the number.
        runs = counted(self.runs, "run") if self.is_fault else count(self.runs, "run")
        were = "was" if self.runs == 1 else "were"
        (cluster, proc), starts = self.most_started.job, self.most_started.attempt
        restarted = f"the job {cluster}.{proc} of {self.most_started.schedd} has been started {starts:,} times"
        return Wording(
            f"{runs} of jobs from the schedd {self.by} {were} cut short and requeued, on {self.machines:,} machines"
            if self.machines > 1
            else f"{runs} on {self.by} {were} cut short and requeued",
            evidence=[
                f"{count(self.jobs, 'job')} lost {humanize(self.cpu_seconds)} of CPU time within {humanize(self.span)}",
                *([restarted] if starts > 1 else []),
            ],
            key_evidence=[f"mostly, {meaning}"],
            steps=[cure],
        )


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for machine, runs in _by_machine(_lost_since_last_exit(pool)).items():
        if _rounds(runs) > 1:
            yield ON_MACHINE(round(sum(run.cpu_seconds for run in runs)), machine, pool.group_of(machine))


def find(pool: Pool, config: Config) -> Iterator[Finding | Note]:
    lost, lately = _lost_since_last_exit(pool), pool.now - config.thresholds.recent_window
    for schedd in sorted({run.schedd for run in lost}):
        looping = _looping([run for run in lost if run.schedd == schedd], ROUNDS(config))
        if len(_by_machine(looping)) >= _SEVERAL_MACHINES:
            reasons = {run.reason for run in looping}
            lost = [run for run in lost if run.schedd != schedd or run.reason not in reasons]
            if max(run.ended for run in looping) > lately:
                yield _report(looping, schedd, _commonest_reason(looping) in _FAULTS, {"schedd": schedd})

    suspects = {
        machine: runs
        for machine, runs in sorted(_by_machine(lost).items())
        if _rounds(runs) >= ROUNDS(config) and max(run.ended for run in runs) > lately
        if machine in pool.machines and not config.group(pool.group_of(machine)).optional
    }
    running = _longest_running(pool) if suspects else {}
    others = _OtherRuns(pool)
    for machine, runs in suspects.items():
        long_run_seconds = 2 * max(run.ended - run.began for run in runs)
        if running.get(machine, 0) > long_run_seconds + _MARGIN_SECONDS:
            continue  # the machine is cured, or it evicts only some kinds of job
        is_fault = _commonest_reason(runs) in _FAULTS or others.run_longer(machine, runs, long_run_seconds)
        yield _report(runs, machine, is_fault, on(pool, machine))


def _lost_since_last_exit(pool: Pool) -> list[LostRun]:
    """The runs that each machine has lost since a job last ran to its end there.

    Runs that were preempted for another job, or drained, are ordinary and left out. "evicted" is any other eviction,
    as by the machine's PREEMPT or by a command.
    """
    wastage = WASTAGE(pool)
    return [run for run in wastage.runs if run.reason in _WORDS and run.ended > wastage.last_exit[run.machine]]


class _OtherRuns:
    """How long each user's jobs run. All the runs are gone through once, however many machines are suspected."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._recorded = {name for name, ended in pool.answers(HISTORY).items() if ended.method == "epoch_history"}

    def run_longer(self, machine: str, runs: Sequence[LostRun], long_run_seconds: float) -> bool:
        """Whether it evicts several jobs, while other machines let the same users' jobs run beyond `long_run_seconds`.

        Without epoch history, neither the reason for an eviction nor the jobs that end well there can be seen.
        """
        evicted = [run for run in runs if run.schedd in self._recorded]
        if len({(run.schedd, run.job) for run in evicted}) < _SEVERAL_JOBS:
            return False
        kinds = {kind for run in evicted for kind in (run.owner, (run.schedd, run.job[0]))}
        longest = (run for kind in kinds for run in self._longest.get(kind, ()))
        return any(seconds > long_run_seconds and where != machine for where, seconds in longest)

    @functools.cached_property
    def _longest(self) -> dict[object, list[tuple[str, float]]]:
        """For each owner and each cluster, the two machines with its longest runs. One of two is always another."""
        pool, owners = self._pool, defaultdict[tuple[str, int], set[int]](set)
        lengths = defaultdict[object, defaultdict[str, float]](lambda: defaultdict(float))

        def note(kinds: Iterable[object], slot: str, seconds: float) -> None:
            machine = pool.machine_of(slot)
            for kind in kinds:
                lengths[kind][machine] = max(lengths[kind][machine], seconds)

        for schedd, run in recent_runs(pool):
            owners[schedd, run.cluster].add(run.owner)
            if run.outcome == "finished":
                note([run.owner], run.slot, run.seconds)
        for schedd, job in running_jobs(pool):
            if job.executing:
                note([(schedd, job.cluster), *owners[schedd, job.cluster]], job.slot, pool.now - job.born)
        return {kind: heapq.nlargest(2, each.items(), key=lambda item: item[1]) for kind, each in lengths.items()}


def _longest_running(pool: Pool) -> dict[str, float]:
    """By machine, the seconds for which its oldest job has run."""
    longest: dict[str, float] = {}
    for _, job in running_jobs(pool):
        if job.executing:
            machine = pool.machine_of(job.slot)
            longest[machine] = max(longest.get(machine, 0), pool.now - job.born)
    return longest


def _looping(runs: Sequence[LostRun], rounds: int) -> list[LostRun]:
    times = Counter(run.job for run in runs)
    return [run for run in runs if times[run.job] >= rounds]


def _by_machine(runs: Iterable[LostRun]) -> dict[str, list[LostRun]]:
    machines = defaultdict(list)
    for run in runs:
        machines[run.machine].append(run)
    return machines


def _rounds(runs: Sequence[LostRun]) -> int:
    """How many times in a row jobs were lost. Jobs that are lost together, as to a desktop's owner, count once."""
    rounds, last = 0, 0.0
    for run in sorted(runs, key=lambda run: run.ended):
        if run.began >= last - _ROUNDING_SECONDS and run.ended > last:
            rounds, last = rounds + 1, run.ended
    return rounds


def _commonest_reason(runs: Sequence[LostRun]) -> Waste:
    return statistics.mode(run.reason for run in runs)


def _report(runs: Sequence[LostRun], by: str, is_fault: bool, subject: Subject) -> Finding | Note:
    facts = ThrownBack(
        by=by,
        machines=len(_by_machine(runs)),
        runs=len(runs),
        jobs=len({(run.schedd, run.job) for run in runs}),
        is_fault=is_fault,
        reason=_commonest_reason(runs),
        span=max(run.ended for run in runs) - min(run.began for run in runs),
        cpu_seconds=sum(run.cpu_seconds for run in runs),
        most_started=max(runs, key=lambda run: run.attempt),
    )
    if is_fault:
        return RESTARTING(len(runs), facts, shown_by=sorted({run.schedd for run in runs}), **subject)
    return EVICTED(facts, **subject)
