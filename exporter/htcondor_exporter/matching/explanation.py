"""Why one job waits, clause by clause."""

from typing import Literal

import msgspec

from htcondor_exporter.config import Config
from htcondor_exporter.matching.ads import JobGroup, PoolAds, ScheddAds
from htcondor_exporter.matching.analysis import TOO_COSTLY, cpu_seconds
from htcondor_exporter.matching.bounded import bounded
from htcondor_exporter.matching.reasons import Matchmaker
from htcondor_exporter.matching.slots import Check
from htcondor_exporter.matching.texts import number_of, string_of

_NOT_IDLE = {2: "running", 3: "removed", 4: "completed", 5: "held", 6: "running", 7: "suspended"}

Whose = Literal["job", "machine"]


class Clause(msgspec.Struct, frozen=True):
    clause: str
    of: Whose
    passing: int
    among: int  # the machines, or the idle jobs, to which it applies


class Explanation(msgspec.Struct, frozen=True, kw_only=True):
    job: str | None = None
    schedd: str | None = None
    machine: str | None = None
    reason: str
    why: str
    advice: str = ""
    waited_seconds: int | None = None
    compared: int = 0  # machines for a job, and idle jobs for a machine, as are the next two
    fitting: int = 0  # if the machine were empty
    fitting_now: int = 0
    clauses: list[Clause] = []


def explain_job(ads: PoolAds, schedd: ScheddAds, group: JobGroup, config: Config, deadline: float) -> Explanation:
    if status := _NOT_IDLE.get(int(number_of(group.ad, "jobstatus"))):
        return _not_idle(group, schedd, status)
    matchmaker = Matchmaker(ads, config)
    machines = matchmaker.slots.machine_count

    def explain(group: JobGroup) -> Explanation:
        fit = matchmaker.fit(group.ad)
        why_idle = matchmaker.why_idle(schedd, group, fit)
        return Explanation(
            reason=why_idle.reason,
            why=why_idle.why,
            advice=why_idle.advice,
            compared=machines(matchmaker.slots.all),
            fitting=machines(fit.empty),
            fitting_now=machines(fit.now),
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


def _not_idle(group: JobGroup, schedd: ScheddAds, status: str) -> Explanation:
    why, advice = f"It is not idle, but {status}", ""
    if slot := string_of(group.ad, "remotehost"):
        why += f" on {slot}"
    if status == "held" and (hold_reason := string_of(group.ad, "holdreason")):
        why, advice = f"{why}: {hold_reason}", f"Mend that, then run condor_release {group.example} on its schedd."
    else:
        why += "."
    return Explanation(job=group.example, schedd=schedd.name, reason=status, why=why, advice=advice)


def whose(check: Check) -> Whose:
    return "job" if check.side == "job" else "machine"


def _is_worth_showing(check: Check) -> bool:
    """Machines have a dozen clauses on their own size, which say nothing while all pass."""
    return not check.inputs.opaque and (check.side == "job" or bool(check.holders & ~check.empty))
