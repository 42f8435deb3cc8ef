"""/history: what `report` prints, as a page."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import urlencode

from htcondor_exporter.errors import InputError
from htcondor_exporter.model.history import Span
from htcondor_exporter.model.modes import MEANINGS
from htcondor_exporter.render.history import sentences
from htcondor_exporter.render.history.hours import mode_hours, remarkable_gaps
from htcondor_exporter.render.history.incidents import incidents_of
from htcondor_exporter.render.history.summary import Summary, event_of, summarize
from htcondor_exporter.store.history import History
from htcondor_exporter.web.history.asked import DEFAULT_SINCE, FILTERS, Asked, BadQuery, read_query
from htcondor_exporter.web.history.axis import Axis, axis_of
from htcondor_exporter.web.history.bars import Bars, bars_of
from htcondor_exporter.web.history.timeline import layers_of
from htcondor_exporter.web.pages import render_page
from htcondor_exporter.web.paging import Listing, paged
from htcondor_exporter.web.snapshot import Snapshot

_ROWS_AT_FIRST = 10
_ROWS_PER_PAGE = 100
_NO_HISTORY = "the history is shown while the exporter is polling and keeps one; the overview says what is wrong"


def history_page(snapshot: Snapshot, query: Mapping[str, str]) -> tuple[bytes, int]:
    """The page and its status."""
    given = tuple((name, text.strip()) for name, text in query.items() if text.strip())
    return _page(snapshot.history, snapshot.time, snapshot.simulated, given)


@functools.lru_cache(maxsize=8)  # an open page asks again and again, and the history changes only with a poll
def _page(path: str, now: float, simulated: bool, given: tuple[tuple[str, str], ...]) -> tuple[bytes, int]:
    query = dict(given)
    filters = {name: query[name] for name in FILTERS if name in query}

    def link(**changes: object) -> str:
        return "history?" + urlencode(
            {name: text for name, text in (filters | changes).items() if text}, errors="replace"
        )

    def render(template: str, **values: object) -> bytes:
        typed = {"since": DEFAULT_SINCE} | filters
        return render_page(template, root="./", now=now, simulated=simulated, typed=typed, link=link, **values)

    if not (path and now):
        return render("history/problem.html", problem=_NO_HISTORY), 503
    history = History(Path(path))
    try:
        return render("history/page.html", **_values(history, read_query(query, history, now), now)), 200
    except InputError as error:
        return render("history/problem.html", problem=str(error)), 400 if isinstance(error, BadQuery) else 503


def _values(history: History, asked: Asked, now: float) -> dict[str, object]:
    machines, groups = [asked.machine] if asked.machine else None, [asked.group] if asked.group else []
    summary = summarize(history, asked.since, asked.until, machines, groups)
    findings = history.episodes(asked.since, asked.until, machines, ["finding"])
    incidents = incidents_of(summary.outages, (each for each in findings if not groups or each.group in groups), now)
    axis = axis_of(asked.since, asked.until, now)
    unknown = remarkable_gaps(history, asked.since, asked.until)
    outages, events = summary.outages, summary.events
    incident = next((each for kind in incidents for each in kind if each.key == asked.incident), None)
    if incident:
        outages, events = [*incident.outages], [*map(event_of, incident.findings)]
    elif asked.incident:
        raise BadQuery("that incident is not in this range")
    lists: dict[str, Sequence[object]] = {
        "incidents": incidents.of_outages,
        "findings": incidents.of_findings,
        "outages": sorted(outages, key=lambda outage: -outage.lost_cpu_hours),
        "events": events[::-1],
        "offenders": summary.repeat_offenders,
        "groups": sorted(summary.modes.groups if summary.modes else (), key=lambda each: -sum(each.cpu_hours.values())),
        "availability": sorted(summary.groups, key=lambda group: (group.availability or 0, group.group)),
        "causes": summary.causes,
        "wasted": summary.wasted,
        "unknown": sorted(unknown, key=lambda span: span.start - span.end),
    }
    return {
        "asked": asked,
        "summary": summary,
        "incident": incident,
        "lists": {name: _listing(name, rows, asked) for name, rows in lists.items()},
        "axis": axis,
        "unwatched": axis.stretches(unknown),
        "out": axis.stretches(Span(each.start, each.end or now) for each in incidents.of_outages),
        "charts": [] if asked.list else _charts(history, summary, axis, groups),
        "layers": layers_of(history, asked.machine, summary, axis) if asked.machine else {},
        "sentences": sentences,
        "meanings": MEANINGS,
    }


def _listing(name: str, rows: Sequence[object], asked: Asked) -> Listing:
    if name != asked.list:
        return Listing(rows[:_ROWS_AT_FIRST], len(rows))
    return paged(asked.page, (rows, _ROWS_PER_PAGE))[0]


def _charts(history: History, summary: Summary, axis: Axis, groups: Sequence[str]) -> list[Bars]:
    if not summary.modes:
        return []
    by_cell = [mode_hours(history, cell.start, cell.end, groups) for cell in axis.cells]
    cpus = bars_of("CPU", axis.cells, [hours.cpu_hours for hours in by_cell], summary.modes.cpu_hours)
    gpus = bars_of("GPU", axis.cells, [hours.gpu_hours for hours in by_cell], summary.modes.gpu_hours)
    return [bars for bars in (cpus, gpus) if bars]
