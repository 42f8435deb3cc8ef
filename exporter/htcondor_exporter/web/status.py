"""The overview, at /."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, get_args

from htcondor_exporter.bugs import Bugs
from htcondor_exporter.config import Config
from htcondor_exporter.durations import humanize
from htcondor_exporter.hostnames.listing import brief
from htcondor_exporter.model.pool import Pool, Source
from htcondor_exporter.model.roster import Cause, Status
from htcondor_exporter.render.digest import Fold, digest
from htcondor_exporter.render.notes import by_topic
from htcondor_exporter.render.report import Report
from htcondor_exporter.signals.shared.causes import CAUSES, CURES
from htcondor_exporter.sources.kinds import ANALYSIS, COLLECTOR, INVENTORY, LIVENESS, SCHEDD
from htcondor_exporter.web.cpus_now import cpus_now
from htcondor_exporter.web.history.last_day import last_day
from htcondor_exporter.web.pages import render_page
from htcondor_exporter.web.queues import REASONS, Queues, jobs_by_reason
from htcondor_exporter.web.rows import Row
from htcondor_exporter.web.snapshot import Body

_MAIN_KINDS = (COLLECTOR, SCHEDD, INVENTORY, LIVENESS, ANALYSIS)
_MOST_SOURCES = 40
_NAMES_WIDTH = 200


class _SourceRow(NamedTuple):
    """One daemon, inventory or liveness source, with all of its queries taken together."""

    name: str
    kind: str
    seconds: float
    failures: dict[str, Source[object]]  # by the kind of query


class Trouble(NamedTuple):
    """The machines that are stale or missing for one cause."""

    cause: Cause
    alive: Counter[bool | None]  # how many of their hosts are up (True), off (False) or unknown (None)


def status_page(
    report: Report,
    pool: Pool,
    rows: Sequence[Row],
    queues: Queues,
    config: Config,
    history: Path | None,
    bugs: Bugs = None,
) -> Body:
    """The page's size depends on how many kinds of fault there are, and not on the number of machines."""
    now, sources = pool.now + pool.clock_step, _sources(pool)
    statuses = Counter[str](row.status for row in rows)
    blocks = digest(report.findings)
    page = render_page(
        "status.html",
        root="./",
        simulated=report.simulated,
        now=now if pool.sources else 0,
        report=report,
        pool_name=", ".join(config.collectors),
        blocks=[(isinstance(block, Fold), block) for block in blocks],
        subjects_of=_subjects_of,
        statuses={status: statuses[status] for status in (*get_args(Status), "unknown") if statuses[status]},
        ailing=sum(row.status == "present" and row.severity is not None for row in rows),
        cpus=cpus_now(pool),
        queues=queues,
        by_reason=jobs_by_reason(queues.waiting),
        reasons=REASONS,
        notes=by_topic(report.notes),
        troubles=_troubles(rows),
        causes=CAUSES,
        cures=CURES,
        shared=report.findings.shared(),
        last_day=last_day(history, now, bugs) if pool.sources else None,
        sources=sources[:_MOST_SOURCES],
        source_count=len(sources),
        sources_up=sum(not row.failures for row in sources),
        since=lambda moment: humanize(pool.now - moment),
    )
    return Body.of(page)


def _subjects_of(fold: Fold) -> str:
    return brief([name for row in fold.rows for names in row.names.values() for name in names], _NAMES_WIDTH)


def _troubles(rows: Sequence[Row]) -> list[Trouble]:
    alive: defaultdict[Cause, Counter[bool | None]] = defaultdict(Counter)
    for row in rows:
        if row.status in ("stale", "missing"):
            alive[row.cause or "unknown"][row.alive] += 1
    troubles = [Trouble(cause, counts) for cause, counts in alive.items()]
    return sorted(troubles, key=lambda trouble: -trouble.alive.total())


def _sources(pool: Pool) -> list[_SourceRow]:
    """A row for each source, with the failing ones first."""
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
