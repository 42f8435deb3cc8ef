"""What all of one user's jobs wait for."""

from collections import defaultdict
from collections.abc import Iterator

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.matching.ads import PoolAds, ScheddAds, job_id
from htcondor_exporter.matching.analysis import analyse
from htcondor_exporter.matching.explanation import Explanation, JobsAlike
from htcondor_exporter.matching.job_status import JobStatus, status_of
from htcondor_exporter.matching.priority import standing_of
from htcondor_exporter.matching.texts import number_of


def explain_user(ads: PoolAds, user: str, config: Config, deadline: float) -> Explanation:
    """`ads` hold that user's jobs alone. The commonest reason is given, and "running" only if there is no other."""
    idle = [
        JobsAlike(wait.reason, wait.jobs, wait.why, wait.advice, wait.example, wait.schedd, _age(wait.since, ads.now))
        for wait in analyse(ads, config, deadline).waits
    ]
    others = [alike for schedd in ads.schedds for alike in _not_idle(schedd, ads.now)]
    found = sorted([*idle, *others], key=lambda alike: (alike.reason == "running", -alike.jobs))
    if not found:
        advice = "Check the name. If the jobs have ended, try condor_history."
        return Explanation(user=user, reason="no_jobs", why="No queue has a job of that user.", advice=advice)
    by_reason = defaultdict[str, int](int)
    for alike in found:
        by_reason[alike.reason] += alike.jobs
    reasons = sorted(by_reason, key=lambda reason: (reason == "running", -by_reason[reason]))
    shares = ", ".join(f"{by_reason[reason]:,} {reason}" for reason in reasons)
    submitters = sorted({group.submitter for schedd in ads.schedds for group in schedd.groups})
    return Explanation(
        user=user,
        reason=reasons[0],
        why=f"{count(sum(by_reason.values()), 'job')}: {shares}.",
        jobs=found,
        priorities=[standing for submitter in submitters if (standing := standing_of(submitter, ads))],
    )


def _not_idle(schedd: ScheddAds, now: float) -> Iterator[JobsAlike]:
    """The jobs that are not idle, by kind. The oldest job of each kind is its example."""
    kinds = defaultdict[object, list[tuple[JobStatus, str]]](list)
    for job in schedd.not_idle:
        if status := status_of(job, schedd.own):
            hold_code = number_of(job, "holdreasoncode") if status.reason == "held" else 0
            is_queued = status.reason == "transferring" and job.get("transferqueued") == "true"
            kinds[status.reason, hold_code, is_queued, "remotehost" in job].append((status, job_id(job)))
    for jobs in kinds.values():
        status, example = min(jobs, key=lambda job: job[0].since or now)
        age = _age(status.since, now)
        yield JobsAlike(status.reason, len(jobs), status.why, status.advice, example, schedd.name, age)


def _age(since: float, now: float) -> int | None:
    return max(0, round(now - since)) if since else None
