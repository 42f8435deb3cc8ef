"""Why one machine gets no work, clause by clause."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from htcondor_exporter.config import Config
from htcondor_exporter.matching.ads import PoolAds
from htcondor_exporter.matching.analysis import Queued, cpu_seconds
from htcondor_exporter.matching.blame import describe_for_slot
from htcondor_exporter.matching.bounded import bounded
from htcondor_exporter.matching.explanation import Clause, Explanation, Whose, whose
from htcondor_exporter.matching.reasons import Matchmaker
from htcondor_exporter.matching.slots import PoolSlots
from htcondor_exporter.matching.table import rows_in, set_of
from htcondor_exporter.matching.why_idle import WhyIdle

_MOST_CLAUSES = 20
_TO_MEND = "Mend what that clause checks, or the clause. If it is on purpose, see expressions.out_of_service."


class _Answer(NamedTuple):
    reason: str
    why: str
    advice: str = ""


class _Trial(NamedTuple):
    """How one group of jobs fares on the machine."""

    jobs: int
    why_idle: WhyIdle
    fits: bool
    fits_now: bool
    passes: dict[tuple[str, Whose], bool]
    obstacle: str


def explain_machine(ads: PoolAds, machine: str, config: Config, deadline: float) -> Explanation:
    matchmaker = Matchmaker(ads, config)
    slots = matchmaker.slots
    its_slots = set_of(row for row, name in enumerate(slots.machines) if name == machine)
    queue = [Queued(schedd, group) for schedd in ads.schedds for group in schedd.groups]

    def attempt(queued: Queued) -> _Trial:
        return _trial(queued, matchmaker, its_slots)

    results = bounded(attempt, queue, cpu_seconds(ads), deadline, lambda queued: queued.group.submitter)
    trials = [trial for _, trial in results if trial and trial.why_idle.is_for_slots]
    answer = _by_its_state(slots, its_slots) or _by_trials(trials) or _without_jobs(slots, its_slots, bool(queue))
    return Explanation(
        machine=machine,
        reason=answer.reason,
        why=answer.why,
        advice=answer.advice,
        compared=sum(trial.jobs for trial in trials),
        fitting=sum(trial.jobs for trial in trials if trial.fits),
        fitting_now=sum(trial.jobs for trial in trials if trial.fits_now),
        clauses=_failing_clauses(trials),
    )


def _trial(queued: Queued, matchmaker: Matchmaker, its_slots: int) -> _Trial:
    job = queued.group.ad
    fit = matchmaker.fit_at(*queued)
    checks = [check for check in fit.checks if check.holders & its_slots & ~check.doubtful]
    failed_on_all = [check for check in checks if not check.empty & its_slots]
    failed_on_some = [check for check in checks if its_slots & ~check.empty]
    obstacle = ""
    if failed := failed_on_all or failed_on_some:
        row = next(rows_in(its_slots & ~failed[0].empty))
        obstacle = describe_for_slot(failed[0], job, matchmaker.slots.emptied[row])
    return _Trial(
        jobs=queued.group.jobs,
        why_idle=matchmaker.why_idle(*queued, fit),
        fits=bool(fit.empty & its_slots),
        fits_now=bool(fit.now & its_slots),
        passes={(check.clause, whose(check)): bool(check.empty & check.holders & its_slots) for check in checks},
        obstacle=obstacle,
    )


def _failing_clauses(trials: Sequence[_Trial]) -> list[Clause]:
    among, failing = Counter[tuple[str, Whose]](), Counter[tuple[str, Whose]]()
    for trial in trials:
        among.update(dict.fromkeys(trial.passes, trial.jobs))
        failing.update({clause: trial.jobs for clause, passes in trial.passes.items() if not passes})
    return [Clause(*clause, among[clause] - jobs, among[clause]) for clause, jobs in failing.most_common(_MOST_CLAUSES)]


def _by_its_state(slots: PoolSlots, its_slots: int) -> _Answer | None:
    """What keeps every job away, whatever it asks."""
    if not its_slots & ~slots.away:
        advice = "`htcondor-exporter check` looks for the cause."
        return _Answer("away", "It is asleep, or its ads have stopped coming.", advice)
    if not its_slots & ~set_of(slots.closures):
        closure = slots.closures[next(rows_in(its_slots & slots.faulty or its_slots))]
        match closure.kind:
            case "draining":
                return _Answer("draining", "It is draining.", "Wait for its jobs to end, or have the drain cancelled.")
            case "shutting_down":
                return _Answer("policy", "Its startd is shutting down.", "Wait for it to return.")
            case "policy" | "out_of_service":
                return _Answer("policy", f"It takes no job now, by the site's policy: {closure.sentence}.", "Wait.")
            case "broken" | "unhealthy":
                return _Answer("refusing", f"It refuses every job: {closure.sentence}.", _TO_MEND)
    if not its_slots & slots.with_room:
        return _Answer("full", "It does get work: all its CPUs are claimed.")
    return None


def _by_trials(trials: Sequence[_Trial]) -> _Answer | None:
    reasons, obstacles = Counter[WhyIdle](), Counter[str]()
    for trial in trials:
        obstacles[trial.obstacle] += trial.jobs
        if trial.fits_now:
            reasons[trial.why_idle] += trial.jobs
    if reasons:
        [(why_idle, _)] = reasons.most_common(1)
        why = f"Idle jobs fit it, and wait for another reason. Of most of them: {why_idle.why}"
        return _Answer(why_idle.reason, why, why_idle.advice)
    if any(trial.fits for trial in trials):
        return _Answer("full", "It does get work, and what is left of it is too small for the idle jobs that fit it.")
    if obstacles:
        [(obstacle, _)] = obstacles.most_common(1)
        advice = "If similar machines run these jobs, compare that attribute with theirs."
        return _Answer("no_job_fits", f"No idle job fits it. For most of them, {obstacle}.", advice)
    return None


def _without_jobs(slots: PoolSlots, its_slots: int, any_idle: bool) -> _Answer:
    why = "No idle job goes through ordinary matching, or could be matched here." if any_idle else "No job is idle."
    if closure := slots.closures.get(next(rows_in(its_slots))):
        why += f" It would refuse an ordinary one: {closure.sentence}."
    return _Answer("no_jobs", why)
