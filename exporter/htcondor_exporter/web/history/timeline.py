"""One machine's last week, for its page."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from htcondor_exporter.errors import InputError
from htcondor_exporter.model.history import Span
from htcondor_exporter.render.history.hours import remarkable_gaps
from htcondor_exporter.render.history.outages import Outage
from htcondor_exporter.render.history.summary import Event, Summary, summarize
from htcondor_exporter.store.history import History
from htcondor_exporter.web.history.axis import Axis, Place, axis_of
from htcondor_exporter.web.search import full_name
from htcondor_exporter.web.snapshot import Snapshot

_WEEK = 7 * 86400
_MOST_ROWS = 50
# From the lowest layer of the bar to the highest. Where there is none, the machine is not known to have been there.
_LAYERS = ("expected", "offline", "maintenance", "unwatched", "finding", "restart", "outage")


class Timeline(Struct):
    machine: str
    axis: Axis | None = None  # None if the history cannot be read
    layers: Mapping[str, list[Place]] = {}
    rows: Sequence[Outage | Event] = ()  # the latest first
    more: int = 0
    trouble: str = ""


def remembered_name(snapshot: Snapshot, name: str) -> str | None:
    """The full name, if the history has anything of that machine."""
    try:
        return full_name(name, History(Path(snapshot.history)).machines()) if snapshot.history else None
    except InputError:
        return None


def timeline_of(snapshot: Snapshot, machine: str) -> Timeline:
    if not (snapshot.history and snapshot.time):
        return Timeline(machine, trouble="no history can be shown at present")
    try:
        return _timeline(History(Path(snapshot.history)), machine, snapshot.time)
    except InputError as error:
        return Timeline(machine, trouble=str(error))


def _timeline(history: History, machine: str, now: float) -> Timeline:
    axis = axis_of(now - _WEEK, now, now)
    summary = summarize(history, axis.since, now, [machine])
    rows: list[Outage | Event] = [*summary.outages, *summary.events]
    rows.sort(key=lambda row: -row.start.timestamp() if row.start else 0)
    return Timeline(
        machine, axis, layers_of(history, machine, summary, axis), rows[:_MOST_ROWS], len(rows[_MOST_ROWS:])
    )


def layers_of(history: History, machine: str, summary: Summary, axis: Axis) -> dict[str, list[Place]]:
    spans = defaultdict[str, list[Span]](list)
    spans["unwatched"] = remarkable_gaps(history, axis.since, axis.until)
    for stay in history.stays([machine], axis.since, axis.until):
        spans[stay.standing].append(Span(stay.start, stay.end or axis.until))
    rows: list[Outage | Event] = [*summary.outages, *summary.events]
    for row in rows:
        if row.start:
            span = Span(row.start.timestamp(), row.end.timestamp() if row.end else axis.until)
            spans[row.kind if isinstance(row, Event) else "outage"].append(span)
    return {layer: axis.stretches(spans[layer]) for layer in _LAYERS if spans[layer]}
