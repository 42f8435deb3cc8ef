"""Everything that the server hands out, rendered once a poll so that a scrape only writes bytes."""

from pathlib import Path

import msgspec

from htcondor_exporter import clock
from htcondor_exporter.bugs import Bugs, Part, contained
from htcondor_exporter.config import Config
from htcondor_exporter.findings.gaps import Gap
from htcondor_exporter.model.findings import Finding, Tracked
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.wording import Wording
from htcondor_exporter.render.exposition import expose
from htcondor_exporter.render.own_metrics import OwnHealth, measure_own
from htcondor_exporter.render.packed_report import pack
from htcondor_exporter.render.report import Report, report_on, served_samples
from htcondor_exporter.signals.shared.answers import no_collector_answers
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.web.departures import departures_of
from htcondor_exporter.web.queues import Queues, queues_of
from htcondor_exporter.web.rows import Row, rows_of
from htcondor_exporter.web.snapshot import Body, Snapshot
from htcondor_exporter.web.status import status_page

_STALE = Finding(
    alert="HTCondorDataStale",
    severity="critical",
    facts=Wording(
        "The exporter has stopped polling",
        evidence=["no poll has ended for three intervals, so its figures are withdrawn"],
        steps=["Read the exporter's log, and restart it."],
    ),
)

MOST_FINDINGS_READY = 1000  # with more, the JSON is written only when it is asked for

_MACHINE_LIST = Part("machine_list", "cannot make its list of machines")
_JOB_LIST = Part("job_list", "cannot make its list of waiting and stuck jobs")
_JSON = Part("findings_json", "cannot write /api/findings")
_OVERVIEW = Part("overview_page", "cannot draw its overview page")


def render(
    memory: Memory,
    config: Config,
    health: OwnHealth,
    poll_started: float | None = None,
    history: Path | None = None,
    bugs: Bugs = None,
) -> Snapshot:
    """Render the pool into a snapshot. With `poll_started`, the poll's duration is noted in `health`.

    A part that fails on a bug is None in the snapshot. The exporter's own metrics come last, to report those bugs.
    """
    pool = memory.pool
    report = _report(memory, config, health, bugs)
    of_pool = expose(served_samples(pool, report, config, memory.tracked, bugs) if pool.sources else (), bugs)
    rows: list[Row] = []
    machines = jobs = packed = findings = page = None
    queues = Queues()
    with contained(_MACHINE_LIST, bugs):
        rows = list(rows_of(pool, memory.roster, report, config))
        machines = msgspec.msgpack.encode(rows)
    with contained(_JOB_LIST, bugs):
        queues = queues_of(pool, report, config)
        jobs = msgspec.msgpack.encode(queues)
    with contained(_JSON, bugs):
        packed = pack(report)
        if len(report.findings) <= MOST_FINDINGS_READY:
            findings = Body.of(b"".join(report.json_pieces()))
    with contained(_OVERVIEW, bugs):
        page = status_page(report, pool, rows, queues, config, history, bugs)
    if poll_started is not None:
        health.poll_seconds = clock.now() - poll_started
    text, openmetrics = expose(measure_own(health, config, pool, bugs or ())).then(of_pool)
    return Snapshot(
        text=Body.of(text),
        openmetrics=Body.of(openmetrics),
        report=packed,
        report_json=findings,
        page=page,
        machines=machines,
        jobs=jobs,
        history=str(history or ""),
        time=pool.now + pool.clock_step if pool.sources else 0,
        moment=pool.now if pool.sources else 0,
        departures=departures_of(memory.roster, pool.clock_step),
        simulated=config.demo,
        doubt=_doubt(pool, health),
        has_data=health.polls > 0 and not health.stale,
        ready=health.polls > 0,
        verdict=(report.verdict, report.headline),
    )


def _doubt(pool: Pool, health: OwnHealth) -> str:
    if health.stale:
        return "The exporter has stopped polling."
    if not health.polls:
        return "The exporter has just started, and its first poll has not ended."
    return "No collector answers, so the pool's present state is unknown." if no_collector_answers(pool) else ""


def _report(memory: Memory, config: Config, health: OwnHealth, bugs: Bugs) -> Report:
    if health.stale:
        gap = Gap("polling has stopped, so nothing is known of the pool", could_hide_faults=True)
        return report_on(memory.pool, config, [gap], tracked=Tracked(findings=(_STALE,)), bugs=bugs)
    gaps = [] if health.polls else [Gap("the first poll has not ended yet", could_hide_faults=True)]
    return report_on(memory.pool, config, gaps, tracked=memory.tracked, bugs=bugs)
