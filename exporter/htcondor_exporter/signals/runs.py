"""The recent runs on this pool's machines."""

from collections.abc import Iterator

from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.schedd import Run
from htcondor_exporter.sources.kinds import HISTORY


def recent_runs(pool: Pool) -> Iterator[tuple[str, Run]]:
    """With their schedd. Left out are schedds whose history no longer stands, and runs that flocked away."""
    for schedd in pool.answers(HISTORY).keys() & pool.recent.keys():
        for run in pool.recent[schedd].runs:
            if not run.flocked or pool.machine_of(run.slot) in pool.machines:
                yield schedd, run
