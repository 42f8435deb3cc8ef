"""What a schedd knows: its running jobs, its counters, and the runs that have ended."""

from collections.abc import Sequence
from typing import Literal, Self

import msgspec
from msgspec.structs import replace

from htcondor_exporter.model.base import Packed, Value
from htcondor_exporter.model.carried import Lasting, Settling, carried
from htcondor_exporter.model.claim_hashes import hash_claims
from htcondor_exporter.model.daemons import DaemonStats, Load
from htcondor_exporter.model.queries import LesserQuery

Outcome = Literal[
    "finished",
    "errored",  # a non-zero exit, a signal, or a hold for not being able to run
    "evicted",  # or removed; neither says anything about the machine
    "start_failed",  # the startd accepted, and the starter never ran the job
    "activation_failed",
    "never_ran",  # one of the two above; the queue no longer says which
]
Reason = Literal[
    # Why an activation failed:
    "timed_out_or_refused",
    "requirements",
    "claim_gone",
    "slot_busy",
    "broken",
    "shutting_down",
    # Why a start failed:
    "no_scratch_dir",
    "not_prepared",  # by a hook, a container or the shadow: the job's fault or the machine's
    "unknown",
]
# Why a run that had begun was thrown away. "preempted" is by rank or priority, where HTCondor says so.
Waste = Literal["preempted", "evicted", "drained", "startd_stopped", "disconnected", "crashed", "shadow_died"]
Method = Literal["epoch_history", "queue"]

HANDOVER_SECONDS = 10  # at most, between the end of one run and the start of the next on its claim
_AT_ONCE_SECONDS = 10  # a shadow waits twice as long for the startd, so a quicker failure is no timeout


@carried
class Job(Value, frozen=True):
    """A job that its schedd calls running. Once it executes, it is carried over until it gets a new shadow or ends."""

    cluster: Lasting[int]
    proc: Lasting[int]
    slot: Lasting[str]
    host: Lasting[str]  # the IP address in its claim, which tells like-named slots apart
    claim: Lasting[str]  # as in `Slot.claim`
    born: Lasting[float]  # when this run began, however many shadows it has had; 0 when unknown
    executing: Settling[bool] = True
    flocked: Lasting[bool] = False
    parallel: Lasting[bool] = False

    @property
    def may_be_carried(self) -> bool:
        return self.executing


class Jobs(Packed[Job], frozen=True):
    decoder = msgspec.msgpack.Decoder(list[Job])

    claims: bytes = b""  # a hash of each job's claim, in the jobs' order

    @classmethod
    def of(cls, items: Sequence[Job]) -> Self:
        return replace(super().of(items), claims=hash_claims([(job.slot, job.claim) for job in items]))


class Activations(Value, frozen=True):
    attempts: int = 0
    failures: int = 0


class Changes(Value, frozen=True):
    """All that was read of a queue that was not read in full."""

    jobs: Jobs  # those that have a new shadow, and all on the slots in `reread`
    reread: frozenset[str]
    running: int  # the schedd's own count, a moment later


class Queue(Value, frozen=True):
    jobs: Jobs = Jobs()
    run: int = 0  # DaemonStartTime
    total: Activations | None = None  # since it started; None in a dump of jobs alone
    recent: Activations = Activations()  # over HTCondor's own window, 20 minutes by default
    offset: float = 0.0  # its clock, less our timeline
    unusable: int = 0
    stats: DaemonStats | None = None
    load: Load = Load()
    complete: bool = True  # False for a dump that may hold only some of its running jobs
    changes: Changes | None = None
    exits: int = 0  # how many of its shadows have exited since it started
    unread: tuple[LesserQuery, ...] = ()  # the queries that failed


class Run(Value, frozen=True):
    """One attempt to run a job, once it has ended."""

    cluster: int
    proc: int
    attempt: int  # 0 when unknown
    slot: str
    ended: float
    seconds: float
    outcome: Outcome
    reason: Reason = "unknown"
    owner: int = 0  # a digest: owners are only compared
    flocked: bool = False
    waste: Waste | None = None
    cpus: float = 1
    ran_before: float = 0  # for a refusal straight after the job's own run in the same slot, that run's seconds
    reused_claim: bool = False  # the activation was refused at once, on a claim that had just run a job

    @property
    def began(self) -> float:
        return self.ended - self.seconds

    @property
    def was_refused_at_once(self) -> bool:
        """The startd answered, and did not say that the slot is broken."""
        return self.outcome == "activation_failed" and self.seconds < _AT_ONCE_SECONDS and self.reason != "broken"

    @property
    def is_failed_activation(self) -> bool:
        """A refusal on a reused claim does not count: the claim had just ended, or was still busy with the last job."""
        return self.outcome == "activation_failed" and not self.reused_claim


class EndedRuns(Value, frozen=True):
    """The runs that have lately ended on one schedd, read from its epoch history or else inferred from its queue."""

    method: Method
    runs: tuple[Run, ...] = ()
    unusable: int = 0
    too_old: bool = False  # the schedd's release has no epoch history that we can use, so no setting would help
    newest: float = 0.0  # the stamp of its last epoch record, on the schedd's clock; 0 when there is none
    gap: tuple[float, float] | None = None  # from when to when records were rotated away unread
