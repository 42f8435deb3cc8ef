"""The status page."""

from collections import Counter
from datetime import UTC, datetime
from typing import get_args

from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.roster import Status
from htcondor_exporter.output.digest import Fold, digest
from htcondor_exporter.output.names import brief
from htcondor_exporter.output.report import Report
from htcondor_exporter.snapshot import AGE_MARK, Body
from htcondor_exporter.web.pages import render_page

_MOST_SOURCES = 40
_NAMES_WIDTH = 300


def status_page(report: Report, pool: Pool, config: Config) -> Body:
    """Its size is bounded by the kinds of fault, not by the number of machines."""
    statuses = Counter(machine.status for machine in pool.machines.values())
    sources = sorted(pool.sources.items(), key=lambda item: (item[1].up, item[0]))
    page = render_page(
        "status.html",
        root="./",
        report=report,
        simulated=report.simulated,
        pool_name=", ".join(config.collectors),
        blocks=[(isinstance(block, Fold), block) for block in digest(report.findings, pool)],
        statuses={status or "unjudged": statuses[status] for status in (*get_args(Status), None) if statuses[status]},
        sources=sources[:_MOST_SOURCES],
        source_count=len(sources),
        sources_down=sum(not source.up for _, source in sources),
        moment=datetime.fromtimestamp(pool.now + pool.clock_step, UTC) if pool.sources else None,
        age=AGE_MARK.decode(),
        since=lambda moment: humanize(pool.now - moment),
        brief=lambda names: brief(names, _NAMES_WIDTH),
        query="",
    )
    return Body.of(page)
