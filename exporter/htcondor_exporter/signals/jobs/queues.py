"""Each schedd's jobs by status, its limits and its transfer queue."""

from collections.abc import Iterator

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.model.daemons import Load
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.wording import VALUE, Wording
from htcondor_exporter.signals.shared.alert import MINUTE, Alert
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.sources.kinds import SCHEDD

_TRANSFERS = ("schedd", "direction")

JOBS = Metric(
    "schedd_jobs", "Jobs in the queue: idle, running, held, suspended, completed or removed.", ("schedd", "status")
)
LIMIT = Metric("schedd_running_jobs_limit", "The most jobs that it will run (MaxJobsRunning).", ("schedd",))
SHADOWS = Metric("schedd_shadows", "Running jobs that count against that limit (ShadowsRunning).", ("schedd",))
TRANSFERS = Metric("schedd_transfers_active", "Uploads or downloads under way (TransferQueueNum*loading).", _TRANSFERS)
WAITING = Metric("schedd_transfers_waiting", "Those that wait their turn (TransferQueueNumWaitingTo*).", _TRANSFERS)
TRANSFER_LIMIT = Metric("schedd_transfers_limit", "The most at once (TransferQueueMax*), if limited.", _TRANSFERS)
WAIT = Metric("schedd_transfer_wait_seconds", "The longest current wait (TransferQueue*WaitTime).", _TRANSFERS)

NEARLY = Threshold("schedd_limit", 0.95, "Share of MAX_JOBS_RUNNING at which a schedd is at its limit")

AT_LIMIT = Alert(
    name="HTCondorScheddAtLimit",
    summary="An HTCondor schedd is at its limit of running jobs.",
    tile="Schedd at its limit",
    when="A schedd runs `schedd_limit` of `MAX_JOBS_RUNNING`, and jobs wait",
    rank=26,
    subject=("schedd",),
    dashboard="htcondor-daemons",
    wait=15 * MINUTE,
    needs_pool=False,
    rests_on=(SCHEDD,),
    needs_queries=(LesserQuery.SCHEDD_STATISTICS, LesserQuery.JOB_TOTALS),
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
            yield WAIT(transfers.longest_wait, name, transfers.direction)
            if transfers.limit:
                yield TRANSFER_LIMIT(transfers.limit, name, transfers.direction)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    for name, load in _loads(pool, config).items():
        running, most, idle = load.shadows, load.most_shadows, load.jobs.get("idle")
        if idle and running is not None and most is not None and running >= NEARLY(config) * most:
            yield AT_LIMIT(
                running,
                Wording(
                    f"The schedd {name} runs {VALUE} of at most {count(most, 'job')}",
                    evidence=[f"{count(idle, 'job')} waiting"],
                    steps=[
                        command("condor_q", "-name", name, "-allusers", "-totals"),
                        "Raise MAX_JOBS_RUNNING there if its host has the memory for more shadows, or add a schedd.",
                    ],
                ),
                schedd=name,
            )


def _loads(pool: Pool, config: Config) -> dict[str, Load]:
    return {name: queue.load for name, queue in pool.answers(SCHEDD).items() if config.overview.jobs}
