"""How many idle jobs wait for each reason."""

from collections import Counter
from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.waiting import WAIT_REASONS
from htcondor_exporter.signals.shared.idle_jobs import analysis_of
from htcondor_exporter.sources.kinds import SCHEDD

_LABELS = ("schedd", "reason")

JOBS = Metric(
    "schedd_jobs_waiting", "Idle jobs by why they wait, as of the last analysis; each has one reason.", _LABELS
)
AGE = Metric(
    "schedd_oldest_waiting_job_age_seconds",
    "How long the oldest job that waits for this reason has been idle; only where some wait.",
    _LABELS,
)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    waiting = analysis_of(pool)
    jobs, oldest = Counter[tuple[str, str]](), dict[tuple[str, str], float]()
    for wait in waiting.waits:
        key: tuple[str, str] = wait.schedd, wait.reason
        jobs[key] += wait.jobs
        if wait.since:
            oldest[key] = min(wait.since, oldest.get(key, wait.since))
    for schedd in pool.answers(SCHEDD).keys() & waiting.schedds:
        for reason in WAIT_REASONS:
            yield JOBS(jobs[schedd, reason], schedd, reason)
            if (schedd, reason) in oldest:
                yield AGE(max(0, round(pool.now - oldest[schedd, reason])), schedd, reason)
