"""How much of what each job holds is unused. What cannot be told is left unjudged, and never counts as unused."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from htcondor_exporter.model.base import Value
from htcondor_exporter.model.job_use import JobUse
from htcondor_exporter.model.modes import Share
from htcondor_exporter.model.pool import Pool

# A job's ad can lag 20 minutes behind the job, and its first figures are of its first seconds.
LEAST_AGE_SECONDS = 30 * 60


class Split(Value, frozen=True):
    """One resource of one job. What is neither used nor unused is not judged."""

    held: float
    used: float
    unused: float


class JudgedJob(Value, frozen=True):
    job: JobUse
    machine: str
    cpus: Split
    memory: Split
    gpus: Split
    most_cpus: float  # the most that it could be using: as if all unexplained load on its machine were its own


def judge_jobs(jobs: Iterable[JobUse], pool: Pool, shares: Mapping[str, Sequence[Share]]) -> Iterator[JudgedJob]:
    """Jobs that run in other pools, or on machines that have gone, are left out."""
    by_machine = defaultdict(list)
    for job in jobs:
        by_machine[pool.machine_of(job.slot)].append(job)
    for machine, its_jobs in by_machine.items():
        if machine in shares and pool.machines[machine].startds:
            unused_cpus = sum(share.cpus for share in shares[machine] if share.mode == "claimed_unused")
            yield from _of_one_machine(machine, its_jobs, unused_cpus)


def can_be_judged(job: JobUse) -> bool:
    return job.seconds >= LEAST_AGE_SECONDS and not job.paused and not job.parallel


def _of_one_machine(machine: str, jobs: list[JobUse], unused_cpus: float) -> Iterator[JudgedJob]:
    """A forking script looks asleep in its own ad. So the jobs' unused CPUs add up to at most their machine's."""
    seemingly_unused = sum([max(0, job.held.cpus - (job.cpus_used or 0)) for job in jobs if not job.paused])
    unexplained = max(0, seemingly_unused - unused_cpus)
    confirmed = 1 - unexplained / seemingly_unused if seemingly_unused else 0
    for job in jobs:
        certainty = 1 if can_be_judged(job) else 0
        yield JudgedJob(
            job,
            machine,
            cpus=_split(job.held.cpus, 0 if job.paused else job.cpus_used, certainty * confirmed),
            memory=_split(job.held.memory_bytes, job.peak_memory_bytes, certainty),
            gpus=_split(job.held.gpus, 0 if job.paused else job.gpus_used, certainty),
            most_cpus=min(job.held.cpus, (job.cpus_used or 0) + unexplained),
        )


def _split(held: float, measured: float | None, unused_share_of_the_rest: float) -> Split:
    if measured is None:
        return Split(held, 0, 0)
    used = min(held, measured)
    return Split(held, used, (held - used) * unused_share_of_the_rest)
