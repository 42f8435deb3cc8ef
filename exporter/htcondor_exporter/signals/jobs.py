"""Each schedd's jobs by status, its limits and its transfer queue."""

from htcondor_exporter.metrics import Metric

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
