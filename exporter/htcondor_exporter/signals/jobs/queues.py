"""Each schedd's jobs by status, its limits and its transfer queue."""

from collections.abc import Iterator

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.model.daemons import Load
from htcondor_exporter.model.findings import Finding, Note
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.wording import VALUE, Facts, Wording
from htcondor_exporter.signals.shared.alert import MINUTE, Alert
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.signals.shared.notes import Topic
from htcondor_exporter.sources.kinds import SCHEDD

_TRANSFERS = ("schedd", "direction")

JOBS = Metric(
    "schedd_jobs", "Jobs in the queue: idle, running, held, suspended, completed or removed.", ("schedd", "status")
)
LIMIT = Metric("schedd_running_jobs_limit", "The most jobs that the schedd will run (MaxJobsRunning).", ("schedd",))
SHADOWS = Metric(
    "schedd_shadows", "Running jobs that count against the schedd's MAX_JOBS_RUNNING (ShadowsRunning).", ("schedd",)
)
TRANSFERS = Metric("schedd_transfers_active", "Uploads or downloads under way (TransferQueueNum*loading).", _TRANSFERS)
WAITING = Metric(
    "schedd_transfers_waiting",
    "Uploads or downloads that wait in the transfer queue (TransferQueueNumWaitingTo*).",
    _TRANSFERS,
)
TRANSFER_LIMIT = Metric(
    "schedd_transfers_limit",
    "The most uploads or downloads that the schedd allows at once (TransferQueueMax*), if limited.",
    _TRANSFERS,
)

SHARE_OF_LIMIT = Threshold("schedd_limit", 0.95, "A schedd is at its limit when it runs this share of MAX_JOBS_RUNNING")

AT_LIMIT = Alert(
    name="HTCondorScheddAtLimit",
    summary="An HTCondor schedd is at its limit of running jobs.",
    tile="Schedd at its limit",
    when="A schedd runs `schedd_limit` of `MAX_JOBS_RUNNING`, and its jobs wait while CPUs are free",
    rank=26,
    subject=("schedd",),
    dashboard="htcondor-daemons",
    wait=15 * MINUTE,
    needs_pool=False,
    rests_on=(SCHEDD,),
    needs_queries=(LesserQuery.SCHEDD_STATISTICS, LesserQuery.JOB_TOTALS),
)
HARMLESS_LIMIT = Topic(
    name="schedd_at_limit",
    when="A schedd is at its limit of running jobs, but the pool is full anyway, or that limit is 0",
    runbook=AT_LIMIT.name,
)


class AtLimit(Facts, frozen=True):
    schedd: str
    limit: int
    idle: int

    def wording(self) -> Wording:
        return Wording(
            f"The schedd {self.schedd} runs {VALUE} of at most {count(self.limit, 'job')}",
            evidence=[f"it has {count(self.idle, 'idle job')}; at its limit it starts none, even where CPUs are free"],
            steps=[
                command("condor_q", "-name", self.schedd, "-allusers", "-totals"),
                "Raise MAX_JOBS_RUNNING there if its host has the memory for more shadows, or add a schedd.",
            ],
        )


class HarmlessLimit(AtLimit, frozen=True):
    def wording(self) -> Wording:
        waiting = f"it has {count(self.idle, 'idle job')}"
        if not self.limit:
            headline = f"The schedd {self.schedd} starts no job, since its MAX_JOBS_RUNNING is 0"
            return Wording(headline, evidence=[waiting], steps=["Raise that limit when the schedd is to work again."])
        return Wording(
            f"The schedd {self.schedd} is at its limit of {count(self.limit, 'running job')}",
            evidence=[f"{waiting}, but the pool has no free CPU for them anyway"],
            steps=["Raise MAX_JOBS_RUNNING there if its users should get a larger share."],
        )


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for name, load in _loads(pool, config).items():
        yield from (JOBS(number, name, status) for status, number in load.jobs.items())
        if load.shadows is not None:
            yield SHADOWS(load.shadows, name)
        if load.most_shadows is not None:
            yield LIMIT(load.most_shadows, name)
        for transfers in load.transfers:
            yield TRANSFERS(transfers.active, name, transfers.direction)
            yield WAITING(transfers.waiting, name, transfers.direction)
            if transfers.limit:
                yield TRANSFER_LIMIT(transfers.limit, name, transfers.direction)


def find(pool: Pool, config: Config) -> Iterator[Finding | Note]:
    for name, load in _loads(pool, config).items():
        running, limit, idle = load.shadows, load.most_shadows, load.jobs.get("idle")
        if not idle or running is None or limit is None or running < SHARE_OF_LIMIT(config) * limit:
            continue
        if limit == 0 or _is_full(pool):
            yield HARMLESS_LIMIT(HarmlessLimit(name, limit, idle), schedd=name)
        else:
            yield AT_LIMIT(running, AtLimit(name, limit, idle), schedd=name)


def _is_full(pool: Pool) -> bool:
    """Whether the pool is in sight, and no slot that takes jobs has a CPU to spare."""
    unclaimed = (slot for startd in pool.startds for slot in startd.slots if slot.state == "Unclaimed")
    return pool.visible and not any(
        not slot.refusal and (not slot.partitionable or slot.free.cpus >= 1) for slot in unclaimed
    )


def _loads(pool: Pool, config: Config) -> dict[str, Load]:
    return {name: queue.load for name, queue in pool.answers(SCHEDD).items() if config.overview.jobs}
