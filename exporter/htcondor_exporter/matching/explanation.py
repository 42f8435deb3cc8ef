"""Why one job waits, clause by clause."""

from typing import Literal

import msgspec

from htcondor_exporter.config import Config
from htcondor_exporter.matching.ads import JobGroup, PoolAds, ScheddAds, job_id
from htcondor_exporter.matching.analysis import TOO_COSTLY, cpu_seconds
from htcondor_exporter.matching.bounded import bounded
from htcondor_exporter.matching.job_status import JobStatus, status_of
from htcondor_exporter.matching.priority import Standing, standing_of
from htcondor_exporter.matching.reasons import Matchmaker
from htcondor_exporter.matching.slots import Check
from htcondor_exporter.matching.texts import Texts
from htcondor_exporter.matching.universes import runs_on_its_schedd
from htcondor_exporter.model.waiting import Shortage

Whose = Literal["job", "machine"]


class Clause(msgspec.Struct, frozen=True):
    clause: str
    of: Whose
    passing: int
    among: int  # the machines, or the idle jobs, to which it applies


class JobsAlike(msgspec.Struct, frozen=True):
    """Those of a user's jobs on one schedd that wait for the same thing."""

    reason: str
    jobs: int
    why: str
    advice: str
    example: str  # the oldest
    schedd: str
    longest_seconds: int | None


class Explanation(msgspec.Struct, frozen=True, kw_only=True):
    job: str | None = None
    schedd: str | None = None
    machine: str | None = None
    user: str | None = None
    reason: str
    why: str
    advice: str = ""
    waited_seconds: int | None = None  # of an idle job
    status_seconds: int | None = None  # of a job that is not idle: how long it has been in its status
    # These three count machines when a job is explained, and idle jobs when a machine is.
    compared: int = 0
    fitting: int = 0  # if the machine were empty
    fitting_now: int = 0
    clauses: list[Clause] = []
    shortage: Shortage | None = None
    priorities: list[Standing] = []  # of a busy job's submitter, or of each of a user's
    jobs: list[JobsAlike] = []  # of a user


def explain_job(ads: PoolAds, schedd: ScheddAds, group: JobGroup, config: Config, deadline: float) -> Explanation:
    matchmaker = Matchmaker(ads, config)
    machines = matchmaker.slots.machine_count

    def explain(group: JobGroup) -> Explanation:
        fit = matchmaker.fit_at(schedd, group)
        why_idle = matchmaker.why_idle(schedd, group, fit)
        if runs_on_its_schedd(group.ad):
            return Explanation(reason=why_idle.reason, why=why_idle.why, advice=why_idle.advice)
        in_reach = ~matchmaker.protocols.out_of_reach(schedd.own)
        standing = standing_of(group.submitter, ads) if why_idle.reason == "busy" else None
        return Explanation(
            reason=why_idle.reason,
            why=why_idle.why,
            advice=why_idle.advice,
            compared=machines(matchmaker.slots.all),
            fitting=machines(fit.empty & in_reach),
            fitting_now=machines(fit.now & in_reach),
            shortage=why_idle.shortage,
            priorities=[standing] if standing else [],
            clauses=[
                Clause(check.clause, whose(check), machines(check.empty & check.holders), machines(check.holders))
                for check in fit.checks
                if _is_worth_showing(check)
            ],
        )

    [(_, found)] = bounded(explain, [group], 10 * cpu_seconds(ads), deadline)
    found = found or Explanation(reason=TOO_COSTLY.reason, why=TOO_COSTLY.why, advice=TOO_COSTLY.advice)
    waited = max(0, round(ads.now - group.since))
    return msgspec.structs.replace(found, job=group.example, schedd=schedd.name, waited_seconds=waited)


def explain_not_idle(ads: PoolAds, schedd: ScheddAds, job: Texts) -> Explanation:
    unknown = JobStatus("unknown", "Its ad has no JobStatus that is known here.", "Save whole ads, with -long.", 0)
    reason, why, advice, since = status_of(job, schedd.own) or unknown
    lasted = max(0, round(ads.now - since)) if since else None
    return Explanation(
        job=job_id(job), schedd=schedd.name, reason=reason, why=why, advice=advice, status_seconds=lasted
    )


def whose(check: Check) -> Whose:
    return "job" if check.side == "job" else "machine"


def _is_worth_showing(check: Check) -> bool:
    """Machines have a dozen clauses on their own size, which say nothing while all pass."""
    return not check.doubtful and (check.side == "job" or bool(check.holders & ~check.empty))
