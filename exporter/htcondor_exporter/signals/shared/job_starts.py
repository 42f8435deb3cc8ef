"""When a job last started anywhere in the pool."""

from collections.abc import Iterator

import msgspec

from htcondor_exporter.config import Config
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals.shared.declaring import Remembered
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD


class LastEndedRun(msgspec.Struct, frozen=True):
    """When the latest of the ended runs began. It is remembered, since runs are forgotten after the recent window."""

    began: Moment = 0


def _remember(last: LastEndedRun, pool: Pool, config: Config) -> LastEndedRun:
    return LastEndedRun(max([last.began, *_starts_of_ended_runs(pool)]))


LAST_ENDED_RUN = Remembered("last_ended_run", LastEndedRun, _remember)


def has_surely_started(pool: Pool, last_ended_run: LastEndedRun, since: float) -> bool:
    """A quick test, among the runs that have ended and the jobs that have changed. If it fails, ask `last_start`."""
    changed = (job for queue in pool.answers(SCHEDD).values() if queue.changes for job in queue.changes.jobs)
    return last_ended_run.began > since or any(job.born > since and not job.flocked for job in changed)


def last_start(pool: Pool, last_ended_run: LastEndedRun) -> float:
    """When a job last started, or 0 if unknown. This goes through every running job, so ask only when it matters."""
    running = (job.born for queue in pool.answers(SCHEDD).values() for job in queue.jobs if not job.flocked)
    return max([last_ended_run.began, *running, *_starts_by_slots(pool)])


def _starts_of_ended_runs(pool: Pool) -> Iterator[float]:
    histories = pool.answers(HISTORY)
    for schedd, recent in pool.recent.items():
        yield from (run.ended - run.seconds for run in recent.runs if not run.flocked)
        if schedd not in histories or histories[schedd].method != "epoch_history":
            # A short job leaves no record there, but it moves the schedd's counters.
            yield from (moment for moment, step in recent.steps if step.attempts)


def _starts_by_slots(pool: Pool) -> Iterator[float]:
    """When jobs started, by the slots' ads. These also show the jobs of schedds that are not read."""
    offset = next((collector.offset for collector in pool.collectors.values()), 0)
    for startd in pool.startds:
        for slot in startd.slots:
            yield slot.busy_since if slot.activity == "Busy" else 0
            yield from (claimed - startd.skew - offset for _, claimed in slot.children or () if claimed)
