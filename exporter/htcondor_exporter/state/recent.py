"""Each schedd's recent window: the runs that ended, and how its counters moved."""

from msgspec.structs import replace

from htcondor_exporter.model.pool import Pool, Recent
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.schedd import Activations, History, Queue, Run
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD


def slide_windows(before: Pool, pool: Pool, window: float) -> dict[str, Recent]:
    histories = pool.answers(HISTORY)
    return {
        name: _slide(before.recent.get(name, Recent()), source.body, histories.get(name), pool.now, window)
        for name, source in pool.sources_of(SCHEDD).items()
    }


def _slide(before: Recent, queue: Queue | None, history: History | None, now: float, window: float) -> Recent:
    """Take in whatever the answers hold that is new, and let go of what has left the window."""
    # Answers overlap, and the first word on a run is the best: the queue forgets why it failed.
    counters = queue if queue and LesserQuery.SCHEDD_STATISTICS not in queue.unread else None
    new = [_explained(each, counters) for each in history.runs] if history else []
    distinct = {(each.cluster, each.proc, each.attempt): each for each in (*new, *before.runs)}
    runs = tuple(each for each in distinct.values() if each.ended > now - window)

    steps = tuple((at, step) for at, step in before.steps if at > now - window)
    gaps = {*before.gaps, *([history.gap] if history and history.gap else [])}
    before = replace(before, runs=runs, gaps=tuple(sorted(gap for gap in gaps if gap[1] > now - window)))
    if not queue or not queue.total:
        return replace(before, steps=steps)
    if before.total is None:
        # We were not looking, so the schedd's own recent counts stand in, for as long as its last failure is recent.
        failed = [each.ended for each in runs if each.outcome == "activation_failed"]
        steps = ((max(failed), queue.recent),) if failed else ()
    else:
        restarted = queue.run != before.run or queue.total.attempts < before.total.attempts
        base = Activations() if restarted else before.total
        step = Activations(queue.total.attempts - base.attempts, max(0, queue.total.failures - base.failures))
        steps += ((now, step),) if step != Activations() else ()
    return replace(before, steps=steps, run=queue.run, total=queue.total)


def _explained(run: Run, queue: Queue | None) -> Run:
    if run.outcome != "never_ran":
        return run
    if queue and run.ended - run.seconds < queue.run - queue.offset:
        # The schedd has restarted since: its counters no longer tell, and the restart itself may have ended the run.
        return replace(run, outcome="evicted")
    return replace(run, outcome="activation_failed" if not queue or queue.recent.failures else "start_failed")
