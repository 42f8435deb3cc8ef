"""Machines on which jobs have stopped computing, while their users' other jobs compute elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.config.thresholds import minutes
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.base import Value
from htcondor_exporter.model.cpu_use import COMPUTING_CORES, CpuUse, JobCpu
from htcondor_exporter.model.findings import Finding, Note
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.wording import Facts, Wording, counted
from htcondor_exporter.signals.shared.alert import Alert, on
from htcondor_exporter.signals.shared.commands import show_slots
from htcondor_exporter.signals.shared.declaring import Remembered, Threshold
from htcondor_exporter.signals.shared.notes import Topic
from htcondor_exporter.sources.kinds import CPU_USE, SCHEDD
from htcondor_exporter.state.resting import RESTING_SHARE, RestingMachine, resting_machines

STALLED_JOBS = Metric(
    "machine_stalled_jobs",
    "Jobs that use no CPU while their users' other jobs compute; only where they hold most claimed CPUs.",
    MACHINE,
)

LONGEST_REST = Threshold(
    "stalled",
    minutes(30),
    "A job counts as stalled after this long without using CPU. It is also how often such jobs are read",
)

STALLED = Alert(
    name="HTCondorMachineStalled",
    summary="Jobs have stopped computing on an HTCondor machine.",
    tile="Jobs stalled",
    useless_as="stalled",
    when="Several users' jobs have used no CPU on a machine for `stalled`, while the same users' jobs compute on other"
    " machines",
    rank=46,
    subject=MACHINE,
    dashboard="htcondor-machine",
    rests_on=(SCHEDD, CPU_USE),
)
JOBS_USE_NO_CPU = Topic(
    name="jobs_use_no_cpu",
    when="A machine's jobs have used no CPU for `stalled`, but they are one user's, or may be meant to sleep",
    runbook=STALLED.name,
)

_LEAST_USERS = 2
_IDLING_CORES = 0.02  # a job that only polls or logs stays below this

_Result = Literal["fault", "unconfirmed", "note"]


class CpuCount(Value, frozen=True):
    """A job's CPU time, and the first reading that showed it."""

    cpu_seconds: float
    since: Moment
    has_risen: bool = False  # the reading before that one showed less


CpuCounts = dict[str, dict[str, CpuCount]]  # by schedd, and then by run


class _RestingJob(NamedTuple):
    schedd: str
    job: JobCpu
    seconds: float  # for which it is known to have rested; 0 until that is confirmed
    has_computed: bool


class _Peers:
    """How the running jobs of each owner and cluster do, on all machines but one."""

    def __init__(self, pool: Pool, least_seconds: float) -> None:
        # Each is counted under its machine, and under None for the whole pool.
        self._computing = Counter[tuple[object, str | None]]()
        self._others = Counter[tuple[object, str | None]]()
        for schedd, use in pool.answers(CPU_USE).items():
            for job in use.peers:
                if job.is_computing or job.seconds >= least_seconds:  # a young job may not have reported its use yet
                    kinds, scopes = (job.owner, (schedd, job.cluster)), (pool.machine_of(job.slot), None)
                    counter = self._computing if job.is_computing else self._others
                    counter.update((kind, scope) for kind in kinds for scope in scopes)

    def mostly_compute(self, kind: object, machine: str) -> bool:
        """`kind` is an owner, or a schedd and a cluster."""
        computing = self._computing[kind, None] - self._computing[kind, machine]
        return computing > self._others[kind, None] - self._others[kind, machine]


class StalledJobs(Facts, frozen=True):
    machine: str
    result: _Result
    jobs: int
    users: int
    seconds: float  # the shortest of their rests
    most_cpu_seconds: float
    host_load: float
    schedd: str  # of the example
    example: str

    def wording(self) -> Wording:
        evidence = [self._use(), f"one is {self.example} of {self.schedd}"]
        if self.host_load >= self.jobs / 2:
            evidence.append(f"its load is {self.host_load:.3g}, as when processes wait for a disk or a mount")
        steps = [
            show_slots(self.machine, "GlobalJobId", "CpusUsage", "TotalLoadAvg"),
            "Look there for processes in state D, and for a mount that hangs. Its jobs may go on once that is mended.",
        ]
        if self.result == "note":
            whose = "one user" if self.users == 1 else f"{self.users:,} users"
            return Wording(
                f"No CPU is used on {self.machine} by {count(self.jobs, 'job')} of {whose}",
                evidence=[*evidence, "their owners' other jobs compute elsewhere, but these may be meant to sleep"],
                steps=steps,
            )
        return Wording(
            f"{counted(self.jobs, 'job')} of several users have stopped computing on {self.machine}",
            evidence=evidence,
            key_evidence=["their users' other jobs compute elsewhere"],
            steps=steps,
        )

    def _use(self) -> str:
        if not self.seconds:
            return "they used no CPU at their last sample; only a second reading can show that this lasts"
        most = humanize(self.most_cpu_seconds)
        return f"they have rested for at least {humanize(self.seconds)}, and have used at most {most} of CPU each"


def _remember(before: CpuCounts, pool: Pool, config: Config) -> CpuCounts:
    """A schedd that gives no reading keeps its counts, for as long as it is known."""
    known = {*pool.sources_of(SCHEDD), *(source.name for source in pool.awaited)}
    kept = {schedd: counts for schedd, counts in before.items() if schedd in known}
    for schedd, use in pool.answers(CPU_USE).items():
        earlier = before.get(schedd, {})
        kept[schedd] = {
            _run_of(job): _next_count(earlier.get(_run_of(job)), job, use) for job in use.jobs if job.may_be_resting
        }
    return kept


CPU_COUNTS = Remembered("cpu_counts", CpuCounts, _remember)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for stalled, _ in _stalled_machines(pool, config):
        if stalled.result != "unconfirmed":
            yield STALLED_JOBS(stalled.jobs, stalled.machine, pool.group_of(stalled.machine))


def find(pool: Pool, config: Config) -> Iterator[Finding | Note]:
    for stalled, schedds in _stalled_machines(pool, config):
        if stalled.result == "note":
            yield JOBS_USE_NO_CPU(stalled, **on(pool, stalled.machine))
        else:
            is_unconfirmed = stalled.result == "unconfirmed"
            yield STALLED(
                stalled.jobs, stalled, shown_by=schedds, unconfirmed=is_unconfirmed, **on(pool, stalled.machine)
            )


def _run_of(job: JobCpu) -> str:
    return f"{job.cluster}.{job.proc} {job.slot}"


def _next_count(earlier: CpuCount | None, job: JobCpu, use: CpuUse) -> CpuCount:
    if earlier is None or job.cpu_seconds < earlier.cpu_seconds:  # a count falls only when a new run begins
        return CpuCount(job.cpu_seconds, use.read)
    if job.cpu_seconds - earlier.cpu_seconds > _IDLING_CORES * (use.read - earlier.since):
        return CpuCount(job.cpu_seconds, use.read, has_risen=True)
    return earlier


def _stalled_machines(pool: Pool, config: Config) -> Iterator[tuple[StalledJobs, list[str]]]:
    """Each stalled machine, with the schedds of its resting jobs."""
    resting_jobs = dict(_resting_jobs(pool, config))
    if not resting_jobs:
        return
    peers, cores = _Peers(pool, LONGEST_REST(config)), defaultdict[str, float](float)
    for use in pool.answers(CPU_USE).values():
        for job in use.jobs:
            cores[pool.machine_of(job.slot)] += job.cores or 0
    for machine in resting_machines(pool):
        if machine.is_measured or cores[machine.name] < RESTING_SHARE * machine.claimed_cpus:
            jobs = [resting_jobs[name] for name in sorted(machine.jobs & resting_jobs.keys())]
            if stalled := _judge(machine, jobs, peers):
                yield stalled, sorted({resting.schedd for resting in jobs})


def _resting_jobs(pool: Pool, config: Config) -> Iterator[tuple[str, _RestingJob]]:
    """Each job that uses no CPU, under the name that `Slot.job` gives it."""
    for schedd, use in pool.answers(CPU_USE).items():
        counts = CPU_COUNTS(pool).get(schedd, {})
        for job in use.jobs:
            if (cpu_count := counts.get(_run_of(job))) is None:
                continue
            unchanged_for = use.read - cpu_count.since
            if (seconds := _rest_of(job, unchanged_for, cpu_count.has_risen, LONGEST_REST(config))) is not None:
                has_computed = job.cpu_seconds >= COMPUTING_CORES * (job.seconds - unchanged_for)
                yield f"{schedd}#{job.cluster}.{job.proc}", _RestingJob(schedd, job, seconds, has_computed)


def _rest_of(job: JobCpu, unchanged_for: float, has_risen: bool, least_seconds: float) -> float | None:
    """For how long the job is known to have rested. It is 0 if one reading only suggests so, and None if it has not."""
    if job.seconds >= 2 * least_seconds and job.cpu_seconds <= _IDLING_CORES * job.seconds and not has_risen:
        return job.seconds
    if unchanged_for >= least_seconds:
        return unchanged_for
    longest_possible = job.seconds - job.cpu_seconds / job.cpus
    return 0 if longest_possible >= least_seconds and job.cores is not None and not has_risen else None


def _judge(machine: RestingMachine, jobs: list[_RestingJob], peers: _Peers) -> StalledJobs | None:
    odd = [resting for resting in jobs if peers.mostly_compute(resting.job.owner, machine.name)]
    # A user may run a service here and a computation elsewhere, so a fault needs jobs of a kind that computes.
    stopped = [
        resting
        for resting in odd
        if resting.has_computed or peers.mostly_compute((resting.schedd, resting.job.cluster), machine.name)
    ]
    if _hold_most(_confirmed(stopped), machine) and _users(_confirmed(stopped)) >= _LEAST_USERS:
        return _facts("fault", _confirmed(stopped), machine)
    if _hold_most(stopped, machine) and _users(stopped) >= _LEAST_USERS:
        return _facts("unconfirmed", stopped, machine)
    return _facts("note", _confirmed(odd), machine) if _hold_most(_confirmed(odd), machine) else None


def _confirmed(jobs: list[_RestingJob]) -> list[_RestingJob]:
    return [resting for resting in jobs if resting.seconds]


def _hold_most(jobs: list[_RestingJob], machine: RestingMachine) -> bool:
    return 2 * sum(resting.job.cpus for resting in jobs) > machine.claimed_cpus


def _users(jobs: list[_RestingJob]) -> int:
    return len({resting.job.owner for resting in jobs})


def _facts(result: _Result, jobs: list[_RestingJob], machine: RestingMachine) -> StalledJobs:
    example = jobs[0]
    return StalledJobs(
        machine.name,
        result,
        jobs=len(jobs),
        users=_users(jobs),
        seconds=min(resting.seconds for resting in jobs),
        most_cpu_seconds=max(resting.job.cpu_seconds for resting in jobs),
        host_load=machine.host_load,
        schedd=example.schedd,
        example=f"{example.job.cluster}.{example.job.proc}",
    )
