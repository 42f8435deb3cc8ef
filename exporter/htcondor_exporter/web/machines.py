"""The list of machines and each machine's page. They are made when they are asked for."""

import functools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import msgspec

from htcondor_exporter.errors import InputError
from htcondor_exporter.hostnames import match_names, normalize
from htcondor_exporter.model.findings import WordedFinding
from htcondor_exporter.model.history import Episode
from htcondor_exporter.render.digest import section
from htcondor_exporter.render.report import SourceReport
from htcondor_exporter.signals.shared.causes import CAUSES, CURES
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.store.history import History
from htcondor_exporter.text import printable
from htcondor_exporter.web.pages import render_page
from htcondor_exporter.web.report import report_of
from htcondor_exporter.web.rows import Row
from htcondor_exporter.web.selection import FACETS, select, terms_of
from htcondor_exporter.web.snapshot import Snapshot

_ROWS_PER_PAGE = 100
_WEEK = 7 * 86400
_MOST_FINDINGS = 500
_MOST_EPISODES = 50
_MOST_DAEMONS = 20
# The CSS class for each kind of episode, in the order in which they are drawn.
_TONES = {"maintenance": "maintenance", "finding": "warning", "restart": "warning", "outage": "critical"}


class Stretch(NamedTuple):
    """A coloured piece of a machine's timeline. `left` and `width` are in percent of the timeline's length."""

    left: float
    width: float
    tone: str


def as_data(snapshot: Snapshot, query: Mapping[str, str]) -> bytes:
    """The answer to /api/machines: JSON, or one name on each line."""
    rows = select(_rows(snapshot.machines), query)
    if query.get("format") == "names":
        return "".join(f"{printable(row.machine)}\n" for row in rows).encode()
    if query.get("format", "json") not in ("json", ""):
        raise InputError("format is json or names")
    return msgspec.json.encode({"simulated": snapshot.simulated, "machines": rows})


def list_page(snapshot: Snapshot, query: Mapping[str, str], root: str) -> bytes:
    rows = select(_rows(snapshot.machines), query)
    asked = {name: query[name] for name in ("q", *FACETS, "sort") if query.get(name)}
    pages = max(1, math.ceil(len(rows) / _ROWS_PER_PAGE))
    digits = query.get("page", "")[:9]
    page = min(pages, max(1, int(digits))) if digits.isdecimal() else 1
    return _render(
        "machines.html",
        snapshot,
        root=root,
        rows=rows[(page - 1) * _ROWS_PER_PAGE : page * _ROWS_PER_PAGE],
        total=len(rows),
        has_machines=bool(_rows(snapshot.machines)),
        daemons=_daemons(snapshot, terms_of(query.get("q", ""))),
        asked=asked,
        page=page,
        pages=pages,
        link=lambda **changes: "?" + urlencode(asked | changes, errors="replace"),
    )


def machine_page(snapshot: Snapshot, name: str) -> bytes | None:
    """None if no machine has that name, in full or in short."""
    row = _row_named(name, _rows(snapshot.machines))
    if row is None:
        return None
    report = report_of(snapshot)
    findings = [report.findings[index] for index in row.findings[:_MOST_FINDINGS]]
    try:
        episodes, stretches = _timeline(snapshot, row.machine)
        trouble = ""
    except InputError as error:
        episodes, stretches, trouble = [], [], str(error)
    return _render(
        "machine.html",
        snapshot,
        root="../",
        row=row,
        items=section(findings).items,
        notes=[report.notes[index] for index in row.notes],
        cure=CURES[row.cause] if row.cause and not findings else "",
        commands=[command("htcondor-exporter", *words, row.machine) for words in (["why"], ["report"])],
        episodes=episodes[::-1][:_MOST_EPISODES],
        stretches=stretches,
        trouble=trouble,
    )


def _row_named(name: str, rows: Sequence[Row]) -> Row | None:
    by_machine = {row.machine: row for row in rows}
    if name in by_machine:
        return by_machine[name]
    full_names, _ = match_names([normalize(name)], by_machine)
    full_name = full_names.get(normalize(name))
    return by_machine[full_name] if full_name else None


def _render(template: str, snapshot: Snapshot, *, root: str, **values: object) -> bytes:
    return render_page(template, root=root, simulated=snapshot.simulated, now=snapshot.time, causes=CAUSES, **values)


@functools.lru_cache(maxsize=1)
def _rows(packed: bytes | None) -> list[Row]:
    return msgspec.msgpack.decode(packed, type=list[Row]) if packed else []


def _daemons(snapshot: Snapshot, terms: Sequence[str]) -> list[tuple[SourceReport, list[WordedFinding]]]:
    """The collectors and schedds that a search names, with the findings about them."""
    if not terms:
        return []
    report = report_of(snapshot)
    daemons = [source for source in report.sources if source.kind in ("collector", "schedd")]
    named = [daemon for daemon in daemons if any(term in daemon.name.lower() for term in terms)]
    if not named:
        return []
    findings = [
        finding for finding in report.findings.unworded if finding.schedd or finding.collector or finding.daemon_name
    ]

    def findings_about(name: str) -> list[WordedFinding]:
        return [
            report.findings.word(finding)
            for finding in findings
            if name in (finding.schedd, finding.collector, finding.daemon_name)
        ]

    return [(daemon, findings_about(daemon.name)) for daemon in named[:_MOST_DAEMONS]]


def _timeline(snapshot: Snapshot, machine: str) -> tuple[list[Episode], list[Stretch]]:
    """The machine's episodes of the last week, and the stretches that draw them.

    Later stretches are drawn over earlier ones. Where there is none, the exporter was not watching.
    """
    if not snapshot.history:
        return [], []
    history, start = History(Path(snapshot.history)), snapshot.time - _WEEK
    episodes = history.episodes(start, machines=[machine])

    def percent(moment: float) -> float:
        within_the_week = min(max(moment, start), snapshot.time)
        return 100 * (within_the_week - start) / _WEEK

    def stretch(begin: float, end: float | None, tone: str) -> Stretch:
        left, right = percent(begin), percent(end or snapshot.time)
        # A stretch is drawn at least 0.6% wide, and must still fit at the right end.
        return Stretch(round(min(left, 99.4), 2), round(right - left, 2), tone)

    stretches = [stretch(*span, "ok") for span in history.watched(start)]
    for kind, tone in _TONES.items():
        stretches += [stretch(episode.start, episode.end, tone) for episode in episodes if episode.kind == kind]
    return episodes, list(dict.fromkeys(stretches))
