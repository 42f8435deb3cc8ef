"""Jobs that have long been in one transfer, or suspended, or that have ended and do not leave the queue."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.durations import Duration, humanize
from htcondor_exporter.model.findings import Note
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.phases import JobInPhase, Phases
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.wording import Facts, Wording
from htcondor_exporter.signals.shared.alert import MINUTE
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.signals.shared.notes import Topic
from htcondor_exporter.sources.kinds import PHASES

StuckKind = Literal["transferring", "suspended", "suspended_on_no_slot", "removed", "completed"]

JOBS = Metric(
    "schedd_stuck_jobs",
    "Jobs that have been too long in a state: transferring, suspended, suspended_on_no_slot, removed or completed.",
    ("schedd", "kind"),
)

LONG_TRANSFER = Threshold(
    "long_transfer", Duration(120 * MINUTE), "A job counts as stuck after this long in one transfer"
)
LONG_SUSPENSION = Threshold(
    "long_suspension", Duration(120 * MINUTE), "A job counts as stuck after being suspended for this long"
)

TOPICS: dict[StuckKind, Topic] = {
    "transferring": Topic(name="jobs_long_in_transfer", when="Jobs have been in one transfer for `long_transfer`"),
    "suspended": Topic(name="jobs_long_suspended", when="Jobs have been suspended for `long_suspension`"),
    "suspended_on_no_slot": Topic(
        name="jobs_suspended_on_no_slot", when="Jobs have been suspended for `leaving`, and have no slot"
    ),
    "removed": Topic(name="removed_jobs_stay", when="Jobs are still in the queue `leaving` after they were removed"),
    "completed": Topic(
        name="completed_jobs_stay",
        when="Jobs are still in the queue `leaving` after completing, without asking to stay",
    ),
}

_MOST_NAMED = 3


class _Words(NamedTuple):
    state: str  # follows "have been"
    look: str
    cure: tuple[str, ...] = ()  # a tool and its flags, for the oldest job
    effect: str = ""


_WORDS: dict[StuckKind, _Words] = {
    "transferring": _Words(
        "in one transfer",
        "A large transfer may rightly take so long. Otherwise look for a hung mount or plugin at either end.",
        ("condor_vacate_job", "-fast"),
        "That ends this one job's run and its transfer. The job then starts again.",
    ),
    "suspended": _Words(
        "suspended",
        "A suspended job keeps its slot. Its user, or the machine's SUSPEND policy, has stopped it.",
        ("condor_continue",),
        "That lets this one job go on, if condor_suspend stopped it.",
    ),
    "suspended_on_no_slot": _Words(
        "suspended on no slot",
        "Such a job has lost its slot, and is not matched again while it counts as suspended.",
        ("condor_hold",),
        "Then release it with condor_release, and it waits for a new slot.",
    ),
    "removed": _Words(
        "removed and still in the queue",
        "Look for the job's processes on its machine, or at its grid site, and for its shadow on the schedd's host.",
        ("condor_rm", "-forcex"),
        "That only drops this one job from the queue: whatever it still runs goes on running.",
    ),
    "completed": _Words(
        "completed and still in the queue",
        "LeaveJobInQueue does not keep them. Look in the schedd's log for why it cannot clean up after them.",
    ),
}


class StuckJob(NamedTuple):
    job: str
    slot: str
    seconds: float


class StuckJobs(Facts, frozen=True):
    schedd: str
    kind: StuckKind
    jobs: int
    cpus: float
    gpus: float
    oldest: tuple[StuckJob, ...]

    def wording(self) -> Wording:
        words, first = _WORDS[self.kind], self.oldest[0]
        verb, at_most = ("has", "") if self.jobs == 1 else ("have", "up to ")
        headline = f"{count(self.jobs, 'job')} of {self.schedd} {verb} been {words.state}"
        evidence = [
            f"job {job} for {humanize(seconds)}" + (f", on {slot}" if slot else "")
            for job, slot, seconds in self.oldest
        ]
        if self.jobs > len(self.oldest):
            evidence.append(f"and {count(self.jobs - len(self.oldest), 'more job')}")
        if self.cpus:
            gpus = f" and {count(self.gpus, 'GPU')}" if self.gpus else ""
            evidence.append(f"that keeps {count(self.cpus, 'CPU')}{gpus} claimed")
        steps = [words.look]
        if words.cure:
            steps += [command(*words.cure, "-name", self.schedd, first.job), words.effect]
        return Wording(f"{headline} for {at_most}{humanize(first.seconds)}", steps, evidence)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for schedd, phases in pool.answers(PHASES).items():
        yield from (JOBS(len(jobs), schedd, kind) for kind, jobs in stuck_by_kind(phases, config).items())


def find(pool: Pool, config: Config) -> Iterator[Note]:
    for schedd, phases in pool.answers(PHASES).items():
        for kind, jobs in stuck_by_kind(phases, config).items():
            if jobs:
                oldest = tuple(StuckJob(job.id, job.slot, phases.seconds_of(job)) for job in jobs[:_MOST_NAMED])
                cpus, gpus = sum(job.cpus for job in jobs), sum(job.gpus for job in jobs)
                yield TOPICS[kind](StuckJobs(schedd, kind, len(jobs), cpus, gpus, oldest), schedd=schedd)


def stuck_by_kind(phases: Phases, config: Config) -> dict[StuckKind, list[JobInPhase]]:
    """Oldest first. A job that waits in the transfer queue is not stuck by itself: that queue is judged as a whole."""
    limits: dict[StuckKind, float] = {"transferring": LONG_TRANSFER(config), "suspended": LONG_SUSPENSION(config)}
    stuck: dict[StuckKind, list[JobInPhase]] = {kind: [] for kind in get_args(StuckKind)}
    for job in phases.jobs:
        kind = _kind_of(job)
        if job.since and not job.queued and phases.seconds_of(job) >= limits.get(kind, config.thresholds.leaving):
            stuck[kind].append(job)
    return stuck


def _kind_of(job: JobInPhase) -> StuckKind:
    match job.phase:
        case "upload" | "download":
            return "transferring"
        case "suspended" if job.needs_slot and not job.slot:
            return "suspended_on_no_slot"
    return job.phase
