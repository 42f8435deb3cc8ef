"""Each schedd's recent window: the runs that ended, and how its counters moved."""

from msgspec.structs import replace

from htcondor_exporter.model.pool import Recent
from htcondor_exporter.model.schedd import Activations, History, Queue, Run


def slide(before: Recent, queue: Queue | None, history: History | None, now: float, window: float) -> Recent:
    """Take in whatever the answers hold that is new, and let go of what has left the window."""
    steps = [(at, step) for at, step in before.steps if at > now - window]
    run, total = before.run, before.total
    if queue and queue.total:
        if total is not None:
            base = total if queue.run == run and queue.total.attempts >= total.attempts else Activations()
            step = Activations(queue.total.attempts - base.attempts, max(0, queue.total.failures - base.failures))
            steps += [(now, step)] if step != Activations() else []
        run, total = queue.run, queue.total

    # Answers overlap, and the first word on a run is the best: the queue forgets why it failed.
    new = [_explained(each, queue) for each in history.runs] if history else []
    runs = {(each.cluster, each.proc, each.attempt): each for each in (*new, *before.runs)}
    return Recent(tuple(each for each in runs.values() if each.ended > now - window), tuple(steps), run, total)


def from_one_answer(queue: Queue, now: float) -> Recent:
    """`check` has no past, so it takes the schedd's own recent counts."""
    return Recent(steps=((now, queue.recent),), run=queue.run, total=queue.total)


def _explained(run: Run, queue: Queue | None) -> Run:
    if run.outcome != "never_ran":
        return run
    return replace(run, outcome="activation_failed" if not queue or queue.recent.failures else "start_failed")
