"""Why idle jobs wait, and when that is a fault of the pool or of a schedd."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from htcondor_exporter.amounts import count
from htcondor_exporter.config import Config
from htcondor_exporter.config.thresholds import minutes
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.waiting import WAIT_REASONS, Shunned, Wait, Waiting
from htcondor_exporter.model.wording import Wording, counted
from htcondor_exporter.signals.shared.alert import MINUTE, Alert
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.signals.shared.declaring import Threshold
from htcondor_exporter.sources.kinds import ANALYSIS, IDLE_JOBS, SCHEDD

_LABELS = ("schedd", "reason")

JOBS = Metric(
    "schedd_jobs_waiting", "Idle jobs by why they wait, as of the last analysis; each has one reason.", _LABELS
)
AGE = Metric(
    "schedd_oldest_waiting_job_age_seconds", "How long the oldest of them has been idle; only where some wait.", _LABELS
)

PATIENCE = Threshold("waiting", minutes(15), "How long jobs wait beside free capacity before that is a fault")
SHARE = Threshold("jobs_not_starting", 0.8, "Share of the working machines that stops the pool when it starts no job")

THREE_ANALYSES = 10 * MINUTE
_MOST_CLAUSES = 2


def analysis_of(pool: Pool) -> Waiting | None:
    return pool.answers(ANALYSIS).get(IDLE_JOBS)


def is_unanalysed(pool: Pool, config: Config, finding: Finding) -> bool:
    waiting = analysis_of(pool)
    schedds = {*finding.shown_by} & pool.sources_of(SCHEDD).keys()
    return config.overview.waiting and (waiting is None or not schedds.issubset(waiting.schedds))


NOT_STARTING = Alert(
    name="HTCondorJobsNotStarting",
    summary="HTCondor jobs wait beside free capacity, and none starts.",
    tile="Jobs not starting",
    when="Jobs have waited `waiting` beside free slots and none starts, because `jobs_not_starting` of the machines"
    " refuse every job or claim, or negotiation fails",
    rank=88,
    severities=("critical",),
    wait=THREE_ANALYSES,
    is_hidden=is_unanalysed,
    replaces=(
        *("HTCondorMachinesRefusingWork", "HTCondorMachineUnusable", "HTCondorMachineBroken"),
        *(
            "HTCondorScheddNotNegotiated",
            "HTCondorClaimsFailing",
            "HTCondorMachineUnused",
            "HTCondorMachinesFailingTogether",
        ),
    ),
)
NOT_NEGOTIATED = Alert(
    name="HTCondorScheddNotNegotiated",
    summary="The HTCondor negotiator does not get through to a schedd.",
    tile="Schedd not negotiated",
    when="A schedd's jobs have waited `waiting` and match free slots, and the negotiator does not get through to it",
    rank=76,
    subject=("schedd",),
    dashboard="htcondor-daemons",
    wait=THREE_ANALYSES,
    is_hidden=is_unanalysed,
)

_SHOW_FAILED = command("condor_status", "-negotiator", "-af", "Name", "LastNegotiationCycleSubmittersFailed0")
_LET_IT_IN = "Look for PERMISSION DENIED in SchedLog, and mend ALLOW_NEGOTIATOR. Else check the firewall on the way."


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    waiting = analysis_of(pool) or Waiting()
    jobs, oldest = Counter[tuple[str, str]](), dict[tuple[str, str], float]()
    for wait in waiting.waits:
        jobs[key := (wait.schedd, wait.reason)] += wait.jobs
        if wait.since:
            oldest[key] = min(wait.since, oldest.get(key, wait.since))
    for schedd in pool.answers(SCHEDD).keys() & waiting.schedds:
        for key in ((schedd, reason) for reason in WAIT_REASONS):
            yield JOBS(jobs[key], *key)
            if key in oldest:
                yield AGE(max(0, round(pool.now - oldest[key])), *key)


def find(pool: Pool, config: Config) -> Iterator[Finding]:
    waiting = analysis_of(pool) or Waiting()
    cut_off = [wait for wait in waiting.waits if wait.reason == "not_negotiated" and wait.fault]
    if stopped := _machines_stop_it(waiting, pool, config) or _negotiation_stops_it(waiting, cut_off, pool, config):
        yield stopped
    for schedd in () if waiting.no_negotiator else sorted({wait.schedd for wait in cut_off}):
        waits = [wait for wait in cut_off if wait.schedd == schedd]
        jobs = sum(wait.jobs for wait in waits)
        finding = NOT_NEGOTIATED(
            jobs,
            Wording(
                f"The negotiator does not get through to {schedd}, with {counted(jobs, 'job')} waiting",
                key_evidence=["they match free slots, and the negotiator lists their submitters as failed"],
                steps=[_SHOW_FAILED, _LET_IT_IN],
            ),
            shown_by=[schedd],
            schedd=schedd,
        )
        yield with_oldest(finding, waits, pool, config)


def with_oldest(finding: Finding, jobs: Iterable[Wait | Shunned], pool: Pool, config: Config) -> Finding:
    """It names the job that has waited longest, and does not alert before that has waited for long enough."""
    oldest = min(jobs, key=lambda each: each.since)
    waited = max(0, pool.now - oldest.since)
    ask = command("htcondor-exporter", "why", oldest.example, "--schedd", oldest.schedd)
    words = finding.facts.wording()
    evidence = (
        *words.evidence,
        *words.key_evidence,
        f"the job {oldest.example} of {oldest.schedd} has waited {humanize(waited)}",
    )
    facts = Wording(words.headline, (*words.steps, ask), evidence, notification=words.lines)
    return replace(finding, facts=facts, pending=waited < PATIENCE(config))


def _machines_stop_it(waiting: Waiting, pool: Pool, config: Config) -> Finding | None:
    """Machines that rest as the site wants do not count, for the pool or against it."""
    working = {
        name
        for name, machine in pool.machines.items()
        if machine.status == "present" and (not machine.refusal or machine.refusal.word in ("broken", "unhealthy"))
    }
    shunned = {each.machine: each for each in waiting.shunned if each.trouble != "unused" and each.machine in working}
    if not any(each.has_room for each in shunned.values()) or len(shunned) < SHARE(config) * len(working):
        return None
    for machine in _starting_jobs(pool, config):
        shunned.pop(machine, None)
    if not shunned or len(shunned) < SHARE(config) * len(working):
        return None
    refusing = 2 * sum(each.trouble in ("refusing", "undefined") for each in shunned.values()) >= len(shunned)
    clauses = Counter(each.why for each in shunned.values() if each.why).most_common(_MOST_CLAUSES)
    jobs, how_many = (
        max(each.jobs for each in shunned.values()),
        f"{len(shunned):,} of {count(len(working), 'machine')}",
    )
    finding = NOT_STARTING(
        jobs,
        Wording(
            f"No start for {counted(jobs, 'waiting job')}: {how_many}"
            f" refuse {'every job' if refusing else 'their claims'}",
            key_evidence=[f"on {count(machines, 'machine')}, {why}" for why, machines in clauses],
            steps=[
                command("htcondor-exporter", "why", min(shunned)),
                "So many at once have one cause. Undo the last change to START, or to the health check that it reads."
                " If it is on purpose, name the switch in expressions.out_of_service."
                if refusing
                else "Read StartLog there for why it refuses the claim. Mend START, or ALLOW_DAEMON if it is denied.",
            ],
        ),
        shown_by=sorted({each.schedd for each in shunned.values()}),
    )
    return with_oldest(finding, shunned.values(), pool, config)


def _negotiation_stops_it(waiting: Waiting, cut_off: Sequence[Wait], pool: Pool, config: Config) -> Finding | None:
    """One schedd of several is not the pool, and a negotiator that was once known has an alert of its own."""
    schedds = sorted({wait.schedd for wait in cut_off})
    if not cut_off or _starting_jobs(pool, config):
        return None
    if waiting.no_negotiator:
        if pool.negotiators or pool.warming:
            return None
        cause, steps = (
            "the pool has no negotiator",
            ["Read MasterLog on the central manager, and start the negotiator."],
        )
    else:
        others_get_a_turn = any(wait.reason in ("busy", "unexplained") for wait in waiting.waits)
        if others_get_a_turn or len(schedds) < min(2, len(pool.sources_of(SCHEDD))):
            return None
        whom = schedds[0] if len(schedds) == 1 else count(len(schedds), "schedd")
        cause, steps = f"the negotiator does not get through to {whom}", [_SHOW_FAILED, _LET_IT_IN]
    jobs = sum(wait.jobs for wait in cut_off)
    headline = f"No start for {counted(jobs, 'waiting job')}: {cause}"
    finding = NOT_STARTING(
        jobs, Wording(headline, key_evidence=["they match free slots"], steps=steps), shown_by=schedds
    )
    return with_oldest(finding, cut_off, pool, config)


def _starting_jobs(pool: Pool, config: Config) -> set[str]:
    """The machines on which a job has begun since the analysis."""
    since = pool.sources_of(ANALYSIS)[IDLE_JOBS].answered
    jobs = (job for queue in pool.answers(SCHEDD).values() for job in queue.jobs)
    return {pool.machine_of(job.slot) for job in jobs if job.born > since and not job.flocked}
