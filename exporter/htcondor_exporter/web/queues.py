"""What /jobs shows. It is gathered once a poll, and drawn when it is asked for."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from htcondor_exporter.config import Config
from htcondor_exporter.hostnames.listing import naming
from htcondor_exporter.model.findings import Finding, WordedFinding, WordedNote
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.waiting import WaitReason
from htcondor_exporter.render.report import Report, WaitingJobs
from htcondor_exporter.signals.jobs.not_starting import NOT_STARTING
from htcondor_exporter.signals.jobs.stuck_jobs import TOPICS, StuckJob, stuck_by_kind
from htcondor_exporter.signals.shared.answers import no_collector_answers
from htcondor_exporter.signals.shared.idle_jobs import current_analysis
from htcondor_exporter.sources.kinds import ANALYSIS, IDLE_JOBS, PHASES, SCHEDD

_NOT_POLLED = "This cannot be told without a current poll."
_MOST_FINDINGS = 6
_MOST_STUCK = 20  # of one kind on one schedd

REASONS: dict[WaitReason, str] = {
    "busy": "every machine that would take them is busy",
    "no_machine": "no machine meets their requirements",
    "refused_by_machines": "the machines that fit refuse them",
    "refused_by_schedd": "their own schedd refuses to run them",
    "not_negotiated": "no negotiator reaches their schedd",
    "schedd_limit": "their schedd is at a limit",
    "user_limit": "their user is at a limit",
    "concurrency_limit": "a concurrency limit is reached",
    "quota": "their accounting group is at its quota",
    "no_common_protocol": "their schedd and the machines share no IP version",
    "claims_failing": "they are matched, and the claims fail",
    "set_aside": "they are deferred, or otherwise set aside",
    "not_routed": "the job router has not taken them",
    "unexplained": "they match a free slot, and have not started",
    "unknown": "the reason cannot be told",
}


class Stuck(msgspec.Struct):
    """One schedd's jobs that are stuck in the same way."""

    note: WordedNote
    jobs: int
    oldest: list[StuckJob]


class Queues(msgspec.Struct):
    totals: dict[str, float] = {}  # jobs by status, on the schedds that answer
    findings: list[WordedFinding] = []  # the worst of those about jobs or schedds
    more_findings: int = 0
    waiting: list[WaitingJobs] = []
    analysed: float = 0.0  # in Unix seconds; 0 while there is no current analysis
    waiting_caveats: list[str] = []
    stuck: list[Stuck] = []
    stuck_caveats: list[str] = []


def queues_of(pool: Pool, report: Report, config: Config) -> Queues:
    totals = Counter[str]()
    for queue in pool.answered(SCHEDD).values():
        totals.update(queue.body.load.jobs if queue.up else {})
    analysis = current_analysis(pool)
    about_jobs = [finding for finding in report.findings.unworded if _is_about_jobs(finding)]
    return Queues(
        totals=dict(totals),
        findings=[report.findings.word(finding) for finding in about_jobs[:_MOST_FINDINGS]],
        more_findings=len(about_jobs[_MOST_FINDINGS:]),
        waiting=report.waiting,
        analysed=analysis.answered + pool.clock_step if analysis else 0,
        waiting_caveats=list(_waiting_caveats(pool, config)),
        stuck=sorted(_stuck(pool, report, config), key=lambda stuck: -stuck.jobs),
        stuck_caveats=list(_stuck_caveats(pool, config)),
    )


def jobs_by_reason(waiting: list[WaitingJobs]) -> dict[WaitReason, int]:
    """Most first."""
    jobs = Counter[WaitReason]()
    for row in waiting:
        jobs[row.reason] += row.jobs
    return dict(jobs.most_common())


def _is_about_jobs(finding: Finding) -> bool:
    return finding.alert == NOT_STARTING.name or bool(finding.schedd and not finding.machine)


def _waiting_caveats(pool: Pool, config: Config) -> Iterator[str]:
    """Why jobs may wait that the report does not list."""
    analysis = pool.sources_of(ANALYSIS).get(IDLE_JOBS)
    if not config.overview.waiting:
        yield "The analysis of idle jobs is switched off, by `--no-collector.waiting` or `overview.waiting`."
    elif not pool.sources:
        yield _NOT_POLLED
    elif no_collector_answers(pool):
        yield "Why jobs wait cannot be told while no collector answers."
    elif analysis and not analysis.up:
        yield f"The analysis of idle jobs fails: {analysis.error}"
    elif not (analysis and analysis.body):
        yield "The idle jobs have not been analysed yet."
    elif unread := {*analysis.body.unread, *pool.down(SCHEDD)}:
        yield f"The idle jobs of {naming(unread, 'schedd')} cannot be seen."
    elif newcomers := pool.answers(SCHEDD).keys() - analysis.body.schedds:
        yield f"The idle jobs of {naming(newcomers, 'schedd')} have not been analysed yet."


def _stuck(pool: Pool, report: Report, config: Config) -> Iterator[Stuck]:
    notes = {(note.topic, note.schedd): note for note in report.notes if note.schedd}
    unseen = _without_phases(pool)
    for schedd, phases in pool.answers(PHASES).items():
        for kind, jobs in stuck_by_kind(phases, config).items():
            if jobs and schedd not in unseen and (note := notes.get((TOPICS[kind].name, schedd))):
                oldest = [StuckJob(job.id, job.slot, phases.seconds_of(job)) for job in jobs[:_MOST_STUCK]]
                yield Stuck(note, len(jobs), oldest)


def _stuck_caveats(pool: Pool, config: Config) -> Iterator[str]:
    if not config.overview.jobs:
        yield "Jobs are not read, because of `--no-collector.jobs`."
    elif not pool.sources:
        yield _NOT_POLLED
    elif unseen := _without_phases(pool):
        yield f"The stuck jobs of {naming(unseen, 'schedd')} cannot be seen."
    elif not pool.answers(SCHEDD):
        yield "No schedd is in sight."


def _without_phases(pool: Pool) -> set[str]:
    awaited = {source.name for source in pool.awaited if source.kind in (SCHEDD, PHASES)}
    return awaited | pool.down(SCHEDD) | pool.down(PHASES)
