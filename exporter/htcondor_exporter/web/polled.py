"""What the pages about machines read from a snapshot."""

import functools
from collections import defaultdict
from collections.abc import Iterable

import msgspec

from htcondor_exporter.model.findings import WordedFinding, WordedNote
from htcondor_exporter.render.report import SourceReport
from htcondor_exporter.signals.shared.causes import CAUSES
from htcondor_exporter.web.catalog import Catalog
from htcondor_exporter.web.pages import render_page
from htcondor_exporter.web.report import report_of
from htcondor_exporter.web.rows import Row
from htcondor_exporter.web.snapshot import Snapshot


class Polled:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.catalog = _catalog(snapshot.machines)
        self.is_blind = bool(snapshot.doubt)

    def findings(self, indexes: Iterable[int]) -> list[WordedFinding]:
        return [report_of(self._snapshot).findings[index] for index in indexes]

    def notes(self, indexes: Iterable[int]) -> list[WordedNote]:
        return [report_of(self._snapshot).notes[index] for index in indexes]

    def daemons_named(self, part: str) -> list[SourceReport]:
        daemons = (source for source in report_of(self._snapshot).sources if source.kind in ("collector", "schedd"))
        return [daemon for daemon in daemons if part in daemon.name.lower()]

    @functools.cached_property
    def findings_by_daemon(self) -> defaultdict[str | None, list[int]]:
        indexes = defaultdict[str | None, list[int]](list)
        for index, finding in enumerate(report_of(self._snapshot).findings.unworded):
            for name in {finding.schedd, finding.collector, finding.daemon_name}:
                indexes[name].append(index)
        return indexes

    def render(self, template: str, *, root: str, **values: object) -> bytes:
        snapshot = self._snapshot
        shared = {"simulated": snapshot.simulated, "now": snapshot.time, "blind": self.is_blind, "causes": CAUSES}
        return render_page(template, root=root, **shared, **values)


@functools.lru_cache(maxsize=1)
def _catalog(packed: bytes | None) -> Catalog:
    return Catalog(msgspec.msgpack.decode(packed, type=list[Row]) if packed else [])
