"""Everything that the server hands out, rendered once a poll so that a scrape only writes bytes."""

import msgspec

from htcondor_exporter import clock
from htcondor_exporter.config import Config
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.output.exposition import expose
from htcondor_exporter.output.own_metrics import OwnHealth, measure_own
from htcondor_exporter.output.report import report_on, served_samples
from htcondor_exporter.snapshot import Body, Snapshot
from htcondor_exporter.web.pages import render_page


def render(pool: Pool, config: Config, health: OwnHealth, poll_started: float | None = None) -> Snapshot:
    """With `poll_started`, the poll's duration is noted in `health` once its metrics are ready."""
    report = report_on(pool, config)
    of_pool = expose(served_samples(pool, report, config) if pool.sources else ())
    findings, page = Body.of(msgspec.json.encode(report)), Body.of(render_page("base.html", root="./"))
    if poll_started is not None:
        health.poll_seconds = clock.now() - poll_started
    text, openmetrics = expose(measure_own(health, config)).then(of_pool)
    return Snapshot(
        text=Body.of(text), openmetrics=Body.of(openmetrics), findings=findings, page=page, ready=health.polls > 0
    )
