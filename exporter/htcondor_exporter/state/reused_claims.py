"""Activations that are refused on a claim that has just run a job, and the dead shadows that some of them reveal.

A schedd gives a claim its next job as soon as the last job's shadow is gone. The startd refuses that job if the claim
has ended meanwhile, or if the last job still runs because its shadow was killed. Such a shadow writes no epoch record
and moves no counter, so the refusal is the only trace of it.
"""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from htcondor_exporter.model.schedd import HANDOVER_SECONDS, Job, Method, Run

_ROUNDING_SECONDS = 2


def departed_jobs(before: Iterable[Job], now: Iterable[Job]) -> list[Job]:
    """The runs that were executing at one poll, and are over at the next."""
    starts = {(job.cluster, job.proc): job.born for job in now}
    executing = (job for job in before if job.executing and not job.parallel)
    return [job for job in executing if abs(starts.get((job.cluster, job.proc), 0) - job.born) > _ROUNDING_SECONDS]


def explain_refusals(
    new: Sequence[Run], known: Sequence[Run], departed: Sequence[Job], running: Iterable[Job], method: Method
) -> Iterator[Run]:
    """The new runs, and one more for each run that died with its shadow."""
    slots = {run.slot for run in new if run.was_refused_at_once}
    if not slots:
        yield from new
        return
    executed = _executed_by_slot((*known, *new), slots)
    # The history may be newer than the queue, which then still shows the job as running.
    jobs = (job for job in (*running, *departed) if job.slot in slots and job.executing)
    unrecorded = {job.slot: job for job in jobs if not _has_record(job, executed[job.slot])}
    for run in new:
        if not run.was_refused_at_once or run.reused_claim:
            yield run
        elif any(-_ROUNDING_SECONDS <= run.began - last.ended <= HANDOVER_SECONDS for last in executed[run.slot]):
            yield replace(run, reused_claim=True)
        else:
            yield from _explain_by_occupant(run, unrecorded.get(run.slot), method)


def _explain_by_occupant(refusal: Run, job: Job | None, method: Method) -> Iterator[Run]:
    """Explain a refusal when no recorded run ended just before it.

    `job` was seen executing in the same slot and has no record, so it may still have occupied the claim.
    """
    occupant = job if job and job.born < refusal.began else None
    seconds = refusal.ran_before
    if occupant and (occupant.cluster, occupant.proc) == (refusal.cluster, refusal.proc) and method == "queue":
        seconds = refusal.began - occupant.born
    if seconds:
        yield _lost_with_its_shadow(replace(refusal, attempt=refusal.attempt - 1), seconds)
    # The queue shows no run that ended well, so there a job's first refusal gets the benefit of the doubt.
    is_doubtful = method == "queue" and refusal.attempt == 1
    yield replace(refusal, reused_claim=bool(seconds or occupant or is_doubtful))


def find_dead_shadows(runs: Sequence[Run], departed: Sequence[Job], running: Iterable[Job]) -> Iterator[Run]:
    """The runs that died with their shadows, where another job came next on the claim. This needs epoch history.

    condor_rm -forcex kills a shadow too, so the job must have been started again.
    """
    refusals = {run.slot: run for run in runs if run.reused_claim}
    executed = _executed_by_slot(runs, refusals.keys())
    suspects = [
        job
        for job in departed
        if job.slot in refusals and job.born < refusals[job.slot].began and not _has_record(job, executed[job.slot])
    ]
    if not suspects:
        return
    last_start = {(run.cluster, run.proc): run.began for run in sorted(runs, key=lambda run: run.ended)}
    last_start |= {(job.cluster, job.proc): job.born for job in running}
    for job in suspects:
        if last_start.get((job.cluster, job.proc), 0) > job.born + _ROUNDING_SECONDS:
            refusal = replace(refusals[job.slot], cluster=job.cluster, proc=job.proc, attempt=0)
            yield _lost_with_its_shadow(refusal, refusal.began - job.born)


def _lost_with_its_shadow(refusal: Run, seconds: float) -> Run:
    lost = replace(refusal, ended=refusal.began, seconds=seconds, ran_before=0, reused_claim=False)
    return replace(lost, outcome="evicted", reason="unknown", waste="shadow_died")


def _executed_by_slot(runs: Iterable[Run], slots: Iterable[str]) -> dict[str, list[Run]]:
    executed: dict[str, list[Run]] = {slot: [] for slot in slots}
    for run in runs:
        if run.slot in executed and run.outcome in ("finished", "errored", "evicted"):
            executed[run.slot].append(run)
    return executed


def _has_record(job: Job, runs: Iterable[Run]) -> bool:
    return any((run.cluster, run.proc) == (job.cluster, job.proc) and run.ended >= job.born for run in runs)
