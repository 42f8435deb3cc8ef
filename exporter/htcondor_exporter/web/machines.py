"""The list of machines and each machine's page. They are made when they are asked for."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import msgspec

from htcondor_exporter.errors import InputError
from htcondor_exporter.hostnames import match_names, normalize
from htcondor_exporter.model.findings import WordedFinding, WordedNote
from htcondor_exporter.model.history import Episode
from htcondor_exporter.render.digest import section
from htcondor_exporter.render.report import SourceReport
from htcondor_exporter.signals.shared.causes import CAUSES, CURES
from htcondor_exporter.signals.shared.commands import command
from htcondor_exporter.store.history import History
from htcondor_exporter.text import printable
from htcondor_exporter.web.pages import render_page
from htcondor_exporter.web.rows import Row
from htcondor_exporter.web.selection import FACETS, select, terms_of
from htcondor_exporter.web.snapshot import Snapshot

_A_PAGE = 100
_WEEK = 7 * 86400
_MOST_FINDINGS, _MOST_EPISODES, _MOST_DAEMONS = 500, 50, 20


class _Report(msgspec.Struct):
    findings: list[msgspec.Raw]  # only those that are shown get decoded
    notes: list[WordedNote] = []
    sources: list[SourceReport] = []


class Stretch(NamedTuple):
    """Of the timeline, in percent of its length."""

    left: float
    width: float
    tone: str


def as_data(snapshot: Snapshot, query: Mapping[str, str]) -> bytes:
    rows = select(_rows(snapshot.machines), query)
    if query.get("format") == "names":
        return "".join(f"{printable(row.machine)}\n" for row in rows).encode()
    if query.get("format", "json") not in ("json", ""):
        raise InputError("format is json or names")
    return msgspec.json.encode({"simulated": snapshot.simulated, "machines": rows})


def list_page(snapshot: Snapshot, query: Mapping[str, str], root: str) -> bytes:
    rows = select(_rows(snapshot.machines), query)
    asked = {name: query[name] for name in ("q", *FACETS, "sort") if query.get(name)}
    pages = max(1, -(-len(rows) // _A_PAGE))
    page = min(pages, max(1, int(number) if (number := query.get("page", "")[:9]).isdecimal() else 1))
    return _render(
        "machines.html",
        snapshot,
        root=root,
        rows=rows[(page - 1) * _A_PAGE : page * _A_PAGE],
        total=len(rows),
        has_machines=bool(_rows(snapshot.machines)),
        daemons=_daemons(snapshot, terms_of(query.get("q", ""))),
        asked=asked,
        page=page,
        pages=pages,
        link=lambda **changes: "?" + urlencode(asked | changes, errors="replace"),
    )


def machine_page(snapshot: Snapshot, name: str) -> bytes | None:
    rows = {row.machine: row for row in _rows(snapshot.machines)}
    row = rows.get(name) or rows.get(match_names([normalize(name)], rows)[0].get(normalize(name), ""))
    if row is None:
        return None
    report = _report(snapshot) if row.findings or row.notes else _Report([])
    raw = report.findings
    findings = [msgspec.json.decode(raw[place], type=WordedFinding) for place in row.findings[:_MOST_FINDINGS]]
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
        notes=[report.notes[place] for place in row.notes],
        cure=CURES[row.cause] if row.cause and not findings else "",
        commands=[command("htcondor-exporter", *words, row.machine) for words in (["why"], ["report"])],
        episodes=episodes[::-1][:_MOST_EPISODES],
        stretches=stretches,
        trouble=trouble,
    )


def _render(template: str, snapshot: Snapshot, *, root: str, **values: object) -> bytes:
    return render_page(template, root=root, simulated=snapshot.simulated, now=snapshot.time, causes=CAUSES, **values)


@functools.lru_cache(maxsize=1)
def _rows(packed: bytes | None) -> list[Row]:
    return msgspec.msgpack.decode(packed, type=list[Row]) if packed else []


def _report(snapshot: Snapshot) -> _Report:
    return msgspec.json.decode(snapshot.findings.plain, type=_Report) if snapshot.findings else _Report([])


def _daemons(snapshot: Snapshot, terms: Sequence[str]) -> list[tuple[SourceReport, list[WordedFinding]]]:
    """The collectors and schedds that a search names, with the findings about them."""
    if not terms:
        return []
    report = _report(snapshot)
    named = [s for s in report.sources if s.kind in ("collector", "schedd") and any(t in s.name.lower() for t in terms)]
    findings = [msgspec.json.decode(each, type=WordedFinding) for each in report.findings] if named else []
    return [
        (source, [each for each in findings if source.name in (each.schedd, each.collector, each.daemon_name)])
        for source in named[:_MOST_DAEMONS]
    ]


def _timeline(snapshot: Snapshot, machine: str) -> tuple[list[Episode], list[Stretch]]:
    """Later stretches are drawn over earlier ones. What none covers was not watched."""
    if not snapshot.history:
        return [], []
    history, start = History(Path(snapshot.history)), snapshot.time - _WEEK
    episodes = history.episodes(start, machines=[machine])

    def stretch(begin: float, end: float | None, tone: str) -> Stretch:
        left, right = (
            100 * (min(max(each, start), snapshot.time) - start) / _WEEK for each in (begin, end or snapshot.time)
        )
        return Stretch(round(min(left, 99.4), 2), round(right - left, 2), tone)

    tones = {"maintenance": "maintenance", "finding": "warning", "restart": "warning", "outage": "critical"}
    stretches = [stretch(*span, "ok") for span in history.watched(start)]
    stretches += (stretch(e.start, e.end, tone) for kind, tone in tones.items() for e in episodes if e.kind == kind)
    return episodes, list(dict.fromkeys(stretches))
