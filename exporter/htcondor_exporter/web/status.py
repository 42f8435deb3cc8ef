"""The status page."""

from collections import Counter, defaultdict
from datetime import UTC, datetime
from typing import NamedTuple, get_args

from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.pool import Pool, Source
from htcondor_exporter.model.roster import Status
from htcondor_exporter.render.digest import Fold, digest
from htcondor_exporter.render.names import brief
from htcondor_exporter.render.report import Report
from htcondor_exporter.sources.kinds import COLLECTOR, INVENTORY, LIVENESS, SCHEDD
from htcondor_exporter.web.pages import render_page
from htcondor_exporter.web.snapshot import AGE_MARK, Body

_MAIN_KINDS = (COLLECTOR, SCHEDD, INVENTORY, LIVENESS)
_MOST_SOURCES = 40
_NAMES_WIDTH = 300


class _SourceRow(NamedTuple):
    """One daemon or list, however many questions it is asked."""

    name: str
    kind: str
    seconds: float
    failures: dict[str, Source[object]]  # by the kind of question


def status_page(report: Report, pool: Pool, config: Config) -> Body:
    """Its size is bounded by the kinds of fault, not by the number of machines."""
    statuses = Counter(machine.status for machine in pool.machines.values())
    sources = _sources(pool)
    page = render_page(
        "status.html",
        root="./",
        report=report,
        simulated=report.simulated,
        pool_name=", ".join(config.collectors),
        blocks=[(isinstance(block, Fold), block) for block in digest(report.findings)],
        statuses={status or "unjudged": statuses[status] for status in (*get_args(Status), None) if statuses[status]},
        sources=sources[:_MOST_SOURCES],
        source_count=len(sources),
        sources_up=sum(not row.failures for row in sources),
        moment=datetime.fromtimestamp(pool.now + pool.clock_step, UTC) if pool.sources else None,
        age=AGE_MARK.decode(),
        since=lambda moment: humanize(pool.now - moment),
        brief=lambda names: brief(names, _NAMES_WIDTH),
        query="",
    )
    return Body.of(page)


def _sources(pool: Pool) -> list[_SourceRow]:
    """Those that fail come first."""
    asked: defaultdict[str, dict[str, Source[object]]] = defaultdict(dict)
    for (kind, name), source in pool.sources.items():
        asked[name][kind] = source
    rows = (
        _SourceRow(
            name,
            " and ".join(kind for kind in _MAIN_KINDS if kind in kinds),
            sum(source.seconds for source in kinds.values()),
            {kind: source for kind, source in kinds.items() if not source.up},
        )
        for name, kinds in asked.items()
    )
    return sorted(rows, key=lambda row: (not row.failures, row.kind, row.name))
