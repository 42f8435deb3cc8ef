"""Why one job waits, or one machine gets no work, clause by clause."""

from collections import Counter
from typing import Literal, NamedTuple

import msgspec

from htcondor_exporter.config import Config
from htcondor_exporter.matching.ads import JobGroup, PoolAds, ScheddAds
from htcondor_exporter.matching.analysis import TOO_COSTLY, Queued, cpu_seconds
from htcondor_exporter.matching.blame import describe_for_slot
from htcondor_exporter.matching.bounded import bounded
from htcondor_exporter.matching.reasons import Matchmaker
from htcondor_exporter.matching.slots import Check, PoolSlots
from htcondor_exporter.matching.table import rows_in, set_of
from htcondor_exporter.matching.texts import number_of, string_of
from htcondor_exporter.matching.why_idle import WhyIdle

_NOT_IDLE = {2: "running", 3: "removed", 4: "completed", 5: "held", 6: "running", 7: "suspended"}
_TO_MEND = "Mend what that clause checks, or the clause. If it is on purpose, see expressions.out_of_service."


class Clause(msgspec.Struct, frozen=True):
    clause: str
    of: Literal["job", "machine"]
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
    about = {"job": group.example, "schedd": schedd.name}
    if status := _NOT_IDLE.get(int(number_of(group.ad, "jobstatus"))):
        where, held = string_of(group.ad, "remotehost"), string_of(group.ad, "holdreason") * (status == "held")
        why = f"It is not idle, but {status}{f' on {where}' if where else ''}{f': {held}' if held else '.'}"
        return Explanation(**about, reason=status, why=why, advice="Mend that, then run condor_release." * bool(held))  # type: ignore[arg-type]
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
                Clause(check.clause, _whose(check), machines(check.empty & check.holders), machines(check.holders))
                for check in fit.checks
                if _is_worth_showing(check)
            ],
        )

    [(_, found)] = bounded(explain, [group], 10 * cpu_seconds(ads), deadline)
    found = found or Explanation(reason=TOO_COSTLY.reason, why=TOO_COSTLY.why, advice=TOO_COSTLY.advice)
    return msgspec.structs.replace(found, **about, waited_seconds=max(0, round(ads.now - group.since)))


def _whose(check: Check) -> Literal["job", "machine"]:
    return "job" if check.side == "job" else "machine"


def _is_worth_showing(check: Check) -> bool:
    """Machines have a dozen clauses on their own size, which say nothing while all pass."""
    return not check.inputs.opaque and (check.side == "job" or bool(check.holders & ~check.empty))


class _Trial(NamedTuple):
    """Of one group of jobs on one machine."""

    why_idle: WhyIdle
    fits: bool
    fits_now: bool
    passes: dict[tuple[str, Literal["job", "machine"]], bool]
    obstacle: str


def explain_machine(ads: PoolAds, machine: str, config: Config, deadline: float) -> Explanation:
    matchmaker = Matchmaker(ads, config)
    slots = matchmaker.slots
    its_slots = set_of(row for row, name in enumerate(slots.machines) if name == machine)

    def attempt(queued: Queued) -> _Trial:
        job, fit = queued.group.ad, matchmaker.fit(queued.group.ad)
        checks = [check for check in fit.checks if check.holders & its_slots and not check.inputs.opaque]
        passes = {(check.clause, _whose(check)): bool(check.empty & check.holders & its_slots) for check in checks}
        failed = [check for check in checks if not check.empty & its_slots] or [
            check for check in checks if its_slots & ~check.empty
        ]
        rows = (next(rows_in(its_slots & ~check.empty)) for check in failed)
        obstacle = describe_for_slot(failed[0], job, slots.emptied[next(rows)]) if failed else ""
        return _Trial(
            matchmaker.why_idle(*queued, fit), bool(fit.empty & its_slots), bool(fit.now & its_slots), passes, obstacle
        )

    queue = [Queued(schedd, group) for schedd in ads.schedds for group in schedd.groups]
    results = bounded(attempt, queue, cpu_seconds(ads), deadline, lambda queued: queued.group.submitter)
    trials = [(queued.group.jobs, trial) for queued, trial in results if trial and trial.why_idle.reason != "set_aside"]
    among, failing = Counter[tuple[str, Literal["job", "machine"]]](), Counter[tuple[str, Literal["job", "machine"]]]()
    for jobs, trial in trials:
        among.update(dict.fromkeys(trial.passes, jobs))
        failing.update({clause: jobs for clause, passes in trial.passes.items() if not passes})
    reason, why, advice = _own_state(slots, its_slots) or _with_jobs(
        trials, slots, its_slots, any(schedd.groups for schedd in ads.schedds)
    )
    return Explanation(
        machine=machine,
        reason=reason,
        why=why,
        advice=advice,
        compared=sum(jobs for jobs, _ in trials),
        fitting=sum(jobs for jobs, trial in trials if trial.fits),
        fitting_now=sum(jobs for jobs, trial in trials if trial.fits_now),
        clauses=[Clause(*clause, among[clause] - jobs, among[clause]) for clause, jobs in failing.most_common(20)],
    )


def _own_state(slots: PoolSlots, its_slots: int) -> tuple[str, str, str] | None:
    """What keeps every job away, whatever it asks."""
    if not its_slots & ~slots.away:
        return "away", "It is asleep, or its ads have stopped coming.", "`htcondor-exporter check` looks for the cause."
    if not its_slots & ~set_of(slots.closures):
        closure = slots.closures[next(rows_in(its_slots & slots.faulty or its_slots))]
        if closure.kind == "draining":
            return "draining", "It is draining.", "Wait for its jobs to end, or run condor_drain -cancel."
        if closure.kind == "shutting_down":
            return "policy", "Its startd is shutting down.", "Wait for it to return."
        if closure.kind in ("policy", "out_of_service"):
            return "policy", f"It takes no job now, by the site's policy: {closure.sentence}.", "Wait."
        if closure.is_fault:
            return "refusing", f"It refuses every job: {closure.sentence}.", _TO_MEND
    if not its_slots & slots.with_room:
        return "full", "It does get work: all its CPUs are claimed.", ""
    return None


def _with_jobs(
    trials: list[tuple[int, _Trial]], slots: PoolSlots, its_slots: int, any_idle: bool
) -> tuple[str, str, str]:
    if not trials:
        why = "No idle job goes through ordinary matching, or could be matched here." if any_idle else "No job is idle."
        closure = slots.closures.get(next(rows_in(its_slots)))
        return "no_jobs", why + (f" It would refuse an ordinary one: {closure.sentence}." if closure else ""), ""
    reasons, obstacles = Counter[WhyIdle](), Counter[str]()
    for jobs, trial in trials:
        reasons[trial.why_idle] += jobs * trial.fits_now
        obstacles[trial.obstacle] += jobs
    [(why_idle, jobs)] = reasons.most_common(1)
    if jobs:
        return (
            why_idle.reason,
            f"Idle jobs fit it, and wait for another reason. Of most of them: {why_idle.why}",
            why_idle.advice,
        )
    if any(trial.fits for _, trial in trials):
        return "full", "It does get work, and what is left of it is too small for the idle jobs that fit it.", ""
    [(obstacle, _)] = obstacles.most_common(1)
    advice = "If similar machines run these jobs, compare that attribute with theirs."
    return "no_job_fits", f"No idle job fits it. For most of them, {obstacle}.", advice
