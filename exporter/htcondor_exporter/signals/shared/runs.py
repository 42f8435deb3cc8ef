"""The runs that have ended within the recent window."""

from collections.abc import Iterator

from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.schedd import Job, Run
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD


def recent_runs(pool: Pool) -> Iterator[tuple[str, Run]]:
    """Each ended run with its schedd. Left out are schedds whose history is not current, and runs that flocked away."""
    for schedd in sorted(pool.answers(HISTORY).keys() & pool.recent.keys()):
        for run in pool.recent[schedd].runs:
            if not run.flocked or pool.machine_of(run.slot) in pool.machines:
                yield schedd, run


def running_jobs(pool: Pool) -> Iterator[tuple[str, Job]]:
    """Each running job with its schedd. The history knows nothing of these until they end."""
    for schedd, queue in pool.answers(SCHEDD).items():
        for job in queue.jobs:
            if job.born:
                yield schedd, job


def has_gaps(pool: Pool) -> bool:
    """Whether some recent runs were never read. Then a count of no failures would be a guess."""
    return any(recent.gaps for recent in pool.recent.values())
