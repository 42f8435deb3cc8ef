"""A pool that has stopped: jobs wait beside free slots, and none starts anywhere."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.model.findings import Finding, Note, Severity
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.waiting import IdleJobs, PassedOver, Stall
from htcondor_exporter.model.wording import Facts, Wording, counted
from htcondor_exporter.signals.shared.alert import GRADED, Alert
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.signals.shared.excuses import is_negotiation_excused
from htcondor_exporter.signals.shared.idle_jobs import (
    LET_THE_NEGOTIATOR_IN,
    LONGEST_WAIT,
    THREE_ANALYSES,
    OldestJob,
    analysis_of,
    is_unanalysed,
    not_negotiated,
    passed_over,
)
from htcondor_exporter.signals.shared.job_starts import LAST_ENDED_RUN, has_surely_started, last_start
from htcondor_exporter.signals.shared.notes import Topic
from htcondor_exporter.sources.kinds import SCHEDD

SHARE = Threshold(
    "jobs_not_starting", 0.8, "The pool counts as stopped when this share of its working machines refuses jobs"
)

NOT_STARTING = Alert(
    name="HTCondorJobsNotStarting",
    summary="HTCondor jobs wait beside free capacity, and none starts.",
    tile="Jobs not starting",
    when="Jobs have waited `waiting` although slots are free, and no job has started anywhere in the pool. It is"
    " critical if several users' jobs wait, if `jobs_not_starting` of the machines refuse work, or if negotiation"
    " fails. If only one user's jobs wait, for no known cause, it is a warning, and only while no job runs at all."
    " The wait is part of the time that the jobs have waited",
    rank=88,
    severities=GRADED,
    wait=THREE_ANALYSES,
    is_hidden=is_unanalysed,
    replaces_when_critical=(
        "HTCondorMachinesRefusingWork",
        "HTCondorMachineUnusable",
        "HTCondorMachineBroken",
        "HTCondorScheddNotNegotiated",
        "HTCondorClaimsFailing",
        "HTCondorMachineUnused",
        "HTCondorMachinesFailingTogether",
    ),
)
ONE_USER_WAITS = Topic(
    name="one_user_waits",
    when="One user's jobs have waited `waiting` beside free slots for no known cause, while other jobs run",
    runbook=NOT_STARTING.name,
)

# A finding is made after this part of `waiting`, so that its alert's own wait runs during the rest. The free slots
# must have stood free for as long, which gives the negotiator several cycles to fill them.
_EARLY_PART = 1 / 3
_MOST_CLAUSES = 2


class MachinesRefuse(Facts, frozen=True):
    jobs: int
    oldest: OldestJob
    refusing: int
    working: int
    refuse_claims: bool  # they accept the match and then refuse the claim
    clauses: tuple[tuple[str, int], ...]  # each with its number of machines
    machine: str  # one of the refusing machines

    def wording(self) -> Wording:
        if self.refuse_claims:
            what = "their claims"
            cure = "Read StartLog there for why it refuses the claim. Mend START, or ALLOW_DAEMON if it is denied."
        else:
            what = "every job"
            cure = (
                "So many at once have one cause. Undo the last change to START, or to the health check that it reads."
                " If it is on purpose, name the switch in expressions.out_of_service."
            )
        words = Wording(
            f"{_no_start_for(self.jobs)}: {self.refusing:,} of {count(self.working, 'machine')} refuse {what}",
            key_evidence=[f"on {count(machines, 'machine')}, {clause}" for clause, machines in self.clauses],
            steps=[command("htcondor-exporter", "why", self.machine), cure],
        )
        return self.oldest.added_to(words)


class NegotiationFails(Facts, frozen=True):
    jobs: int
    oldest: OldestJob
    cut_off: tuple[str, ...]  # the schedds that the negotiator does not reach; empty if there is no negotiator

    def wording(self) -> Wording:
        steps: Sequence[str] = ["Read MasterLog on the central manager, and start the negotiator."]
        cause = "the pool has no negotiator"
        if self.cut_off:
            whom = self.cut_off[0] if len(self.cut_off) == 1 else count(len(self.cut_off), "schedd")
            cause, steps = f"the negotiator does not get through to {whom}", LET_THE_NEGOTIATOR_IN
        words = Wording(f"{_no_start_for(self.jobs)}: {cause}", key_evidence=["they match free slots"], steps=steps)
        return self.oldest.added_to(words)


class NoKnownCause(Facts, frozen=True):
    jobs: int
    oldest: OldestJob
    free_machines: int
    of_several_users: bool
    claims_fail: bool
    negotiator_sees_no_slot: bool

    def wording(self) -> Wording:
        clues = ["they are the jobs of several users" if self.of_several_users else "nothing runs in the pool"]
        cure = "Read NegotiatorLog. Check NEGOTIATOR_SLOT_CONSTRAINT and NEGOTIATOR_JOB_CONSTRAINT."
        if self.negotiator_sees_no_slot:
            clues.append("the negotiator saw no slot in its last cycle")
            cure = "Check NEGOTIATOR_SLOT_CONSTRAINT on the central manager, and read NegotiatorLog."
        elif self.claims_fail:
            clues.append("they are matched, and their claims fail")
            cure = "Read SchedLog, and StartLog on a free machine. Check ALLOW_DAEMON there, and the network between."
        words = Wording(
            f"{_no_start_for(self.jobs)}: they match free slots, and no job has started anywhere",
            evidence=[f"they match free slots on {count(self.free_machines, 'machine')}"],
            key_evidence=clues,
            steps=[command("condor_status", "-negotiator", "-af:h", "Name", "LastNegotiationCycleTotalSlots0"), cure],
        )
        return self.oldest.added_to(words)


class OneUserWaits(Facts, frozen=True):
    jobs: int
    oldest: OldestJob

    def wording(self) -> Wording:
        words = Wording(
            f"One user has {count(self.jobs, 'job')} waiting beside free slots, and no job has started lately",
            evidence=["other jobs are running, so the cause may lie with this user's jobs"],
        )
        return self.oldest.added_to(words)


class _Suspicion(NamedTuple):
    """What would be reported, if it turns out that no job starts."""

    facts: MachinesRefuse | NegotiationFails | NoKnownCause
    schedds: Sequence[str]
    waited: float
    severity: Severity = "critical"


def find(pool: Pool, config: Config) -> Iterator[Finding | Note]:
    waiting, longest = analysis_of(pool), LONGEST_WAIT(config)
    refusing = _refusing_machines(pool, config)
    stall = waiting.stall or _stall_of_refused_claims(refusing)
    suspicion = _machines_refuse(refusing, pool) or _negotiation_fails(pool)
    if not suspicion and not stall:
        return
    lately = pool.now - _EARLY_PART * longest
    if has_surely_started(pool, LAST_ENDED_RUN(pool), since=lately):
        return
    started = last_start(pool, LAST_ENDED_RUN(pool))
    if started > lately:
        return
    if not suspicion and stall and _has_stood(stall, started, pool, config):
        suspicion = _no_known_cause(stall, pool, config)
    if not suspicion or _is_expected(suspicion, pool):
        return
    facts, schedds, waited, severity = suspicion
    is_young = min(waited, pool.now - started) < longest
    if severity == "critical" or not _runs_anything(pool):
        yield NOT_STARTING(facts.jobs, facts, severity=severity, shown_by=schedds, pending=is_young)
    elif not is_young:
        yield ONE_USER_WAITS(OneUserWaits(facts.jobs, facts.oldest))


def _is_expected(suspicion: _Suspicion, pool: Pool) -> bool:
    """Whether maintenance explains it. A negotiator's maintenance does not explain why machines refuse jobs."""
    if (excused := pool.excused_of(SCHEDD)) and excused.issuperset(pool.answers(SCHEDD)):
        return True
    return is_negotiation_excused(pool) and not isinstance(suspicion.facts, MachinesRefuse)


def _no_start_for(jobs: int) -> str:
    return f"No start for {counted(jobs, 'waiting job')}"


def _working_machines(pool: Pool) -> set[str]:
    """The present machines that should take work. Those that drain, or refuse by the site's wish, are left out."""
    return {
        name
        for name, machine in pool.machines.items()
        if machine.status == "present" and (not machine.refusal or machine.refusal.word in ("broken", "unhealthy"))
    }


def _refusing_machines(pool: Pool, config: Config) -> list[PassedOver]:
    """The machines that refuse work, if they are so many that they stop the pool and one has room. Otherwise empty."""
    refusing = {passed.machine: passed for passed in passed_over(pool, "closed", "claims_refused")}
    if not any(passed.has_room for passed in refusing.values()):
        return []
    working = _working_machines(pool)
    counting = [passed for machine, passed in refusing.items() if machine in working]
    return counting if len(counting) >= SHARE(config) * len(working) else []


def _machines_refuse(refusing: Sequence[PassedOver], pool: Pool) -> _Suspicion | None:
    """None unless a clause is known to be to blame, since otherwise the jobs themselves may be at fault."""
    clauses = Counter(passed.why for passed in refusing if passed.why)
    if not clauses:
        return None
    jobs = _jobs_of(refusing)
    facts = MachinesRefuse(
        jobs=jobs.count,
        oldest=OldestJob.of(jobs, pool),
        refusing=len(refusing),
        working=len(_working_machines(pool)),
        refuse_claims=2 * sum(passed.obstacle == "claims_refused" for passed in refusing) > len(refusing),
        clauses=tuple(clauses.most_common(_MOST_CLAUSES)),
        machine=min(passed.machine for passed in refusing),
    )
    return _Suspicion(facts, sorted({passed.jobs.schedd for passed in refusing}), facts.oldest.waited)


def _negotiation_fails(pool: Pool) -> _Suspicion | None:
    """None unless it fails for the whole pool. One schedd of several, or a known negotiator, has its own alert."""
    waiting, cut_off = analysis_of(pool), not_negotiated(pool)
    schedds = sorted({wait.schedd for wait in cut_off})
    if waiting.no_negotiator:
        is_whole_pool = not pool.negotiators and not pool.warming
    else:
        others_get_a_turn = any(wait.reason in ("busy", "unexplained") for wait in waiting.waits)
        is_whole_pool = not others_get_a_turn and len(schedds) >= min(2, len(pool.sources_of(SCHEDD)))
    if not cut_off or not is_whole_pool:
        return None
    oldest = OldestJob.of(min(cut_off, key=lambda wait: wait.since), pool)
    jobs = sum(wait.jobs for wait in cut_off)
    return _Suspicion(
        NegotiationFails(jobs, oldest, () if waiting.no_negotiator else (*schedds,)), schedds, oldest.waited
    )


def _stall_of_refused_claims(refusing: Sequence[PassedOver]) -> Stall | None:
    return Stall(_jobs_of(refusing), {passed.machine: 0 for passed in refusing}, True) if refusing else None


def _jobs_of(refusing: Sequence[PassedOver]) -> IdleJobs:
    """The machines keep much the same jobs waiting, so their numbers are not added up."""
    sums = [passed.jobs for passed in refusing]
    oldest = min(sums, key=lambda jobs: jobs.since)
    return replace(
        oldest, count=max(jobs.count for jobs in sums), second_user_since=min(jobs.second_user_since for jobs in sums)
    )


def _has_stood(stall: Stall, started: float, pool: Pool, config: Config) -> bool:
    """Whether the jobs and a free slot have both been there for a while. A job may have left that slot a moment ago."""
    first_ends: dict[str, float] = {}
    for run in (run for recent in pool.recent.values() for run in recent.runs if run.ended > started):
        machine = pool.machine_of(run.slot)
        first_ends[machine] = min(run.ended, first_ends.get(machine, run.ended))
    free_since = min(max(since, first_ends.get(machine, 0)) for machine, since in stall.free_since.items())
    return pool.now - max(free_since, stall.jobs.since) >= _EARLY_PART * LONGEST_WAIT(config)


def _no_known_cause(stall: Stall, pool: Pool, config: Config) -> _Suspicion:
    jobs = stall.jobs
    second_user_waited = pool.now - jobs.second_user_since
    facts = NoKnownCause(
        jobs=jobs.count,
        oldest=OldestJob.of(jobs, pool),
        free_machines=len(stall.free_since),
        of_several_users=second_user_waited >= _EARLY_PART * LONGEST_WAIT(config),
        claims_fail=stall.claims_fail,
        negotiator_sees_no_slot=analysis_of(pool).negotiator_sees_no_slot,
    )
    if facts.of_several_users:
        return _Suspicion(facts, [jobs.schedd], second_user_waited)
    return _Suspicion(facts, [jobs.schedd], facts.oldest.waited, "warning")


def _runs_anything(pool: Pool) -> bool:
    return any(startd.has_claims for startd in pool.startds)
