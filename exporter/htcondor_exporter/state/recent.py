"""Each schedd's recent window: the runs that ended, and how its counters moved."""

from msgspec.structs import replace

from htcondor_exporter.model.pool import Pool, Recent
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.schedd import Activations, EndedRuns, Jobs, Queue, Run
from htcondor_exporter.sources.kinds import HISTORY, SCHEDD
from htcondor_exporter.state.reused_claims import departed_jobs, explain_refusals, find_dead_shadows

_DEPARTED_SECONDS = 300  # in which a job that lost its shadow is expected to start again


def slide_windows(before: Pool, pool: Pool, window: float) -> dict[str, Recent]:
    """Take in whatever the answers hold that is new, and let go of what has left the window."""
    last_queues, histories, oldest = before.answers(SCHEDD), pool.answers(HISTORY), pool.now - window
    windows = {}
    for name, source in pool.sources_of(SCHEDD).items():
        recent = _with_departed(before.recent.get(name, Recent()), last_queues.get(name), source.body, pool.now)
        recent = _with_runs(recent, source.body, histories.get(name), oldest)
        windows[name] = _with_counters(recent, source.body, pool.now, oldest)
    return windows


def _with_departed(before: Recent, last: Queue | None, queue: Queue | None, now: float) -> Recent:
    """Note the jobs that have left their slots, but only after a failed activation: comparing two polls is costly."""
    departed = [(seen, job) for seen, job in before.departed if seen > now - _DEPARTED_SECONDS]
    if last and last.total and queue and queue.total and queue.total.failures > last.total.failures:
        departed += [(now, job) for job in departed_jobs(last.jobs, queue.jobs)]
    return replace(before, departed=tuple(departed))


def _with_runs(before: Recent, queue: Queue | None, history: EndedRuns | None, oldest: float) -> Recent:
    runs, gaps = [run for run in before.runs if run.ended > oldest], set(before.gaps)
    if history:
        # Answers overlap. Keep the first report of a run, because the queue later forgets why it failed.
        known = {(run.cluster, run.proc, run.attempt) for run in before.runs}
        answered = {(run.cluster, run.proc, run.attempt): run for run in history.runs if run.ended > oldest}
        new = [_explained(run, queue) for key, run in answered.items() if key not in known]
        departed, running = [job for _, job in before.departed], queue.jobs if queue else Jobs()
        runs += explain_refusals(new, before.runs, departed, running, history.method)
        if departed and history.method == "epoch_history":
            runs += list(find_dead_shadows(runs, departed, running))
        gaps.update([history.gap] if history.gap else [])
    return replace(before, runs=tuple(runs), gaps=tuple(sorted(gap for gap in gaps if gap[1] > oldest)))


def _with_counters(before: Recent, queue: Queue | None, now: float, oldest: float) -> Recent:
    steps = tuple((at, step) for at, step in before.steps if at > oldest)
    if not queue or not queue.total:
        return replace(before, steps=steps)
    if before.total is None:
        # This is the first answer, so use the schedd's own recent counts. They are dated by its last failed activation,
        # and leave the window with it.
        failed = [run.ended for run in before.runs if run.outcome == "activation_failed"]
        steps = ((max(failed), queue.recent),) if failed else ()
    else:
        restarted = queue.run != before.run or queue.total.attempts < before.total.attempts
        base = Activations() if restarted else before.total
        step = Activations(queue.total.attempts - base.attempts, max(0, queue.total.failures - base.failures))
        steps += ((now, step),) if step != Activations() else ()
    return replace(before, steps=steps, run=queue.run, total=queue.total)


def _explained(run: Run, queue: Queue | None) -> Run:
    """The schedd's counters tell whether a run that never began failed in its activation or after it."""
    if run.outcome != "never_ran":
        return run
    if not queue or LesserQuery.SCHEDD_STATISTICS in queue.unread:
        return replace(run, outcome="activation_failed")
    if run.began < queue.run - queue.offset:
        # The schedd has restarted since: its counters no longer tell, and the restart itself may have ended the run.
        return replace(run, outcome="evicted")
    return replace(run, outcome="activation_failed" if queue.recent.failures else "start_failed")
