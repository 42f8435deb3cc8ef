"""The time axis of the pictures. Days are the exporter's local ones, as in `report` and in the stored totals."""

import itertools
import math
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from typing import Literal, NamedTuple

from htcondor_exporter.model.history import Span
from htcondor_exporter.store.mode_history import HOURS_KEPT_SECONDS

Step = Literal["hour", "day", "week", "month", "year"]

_HOUR, _DAY = 3600, 86400
_LONGEST: dict[Step, float] = {"hour": 36 * _HOUR, "day": 62 * _DAY, "week": 60 * 7 * _DAY, "month": 5 * 366 * _DAY}
_DAYS_INTO_NEXT = {"day": 1.5, "week": 10, "month": 45, "year": 500}  # from the start of one
_MOST_LABELS = 8
_PIXELS = 400
# How a cell is written: in full, and as the two lines of its label.
_FORMATS: dict[Step, tuple[str, str, str]] = {
    "hour": ("%a %-d %b, %H:%M", "%H:%M", "%a"),
    "day": ("%a %-d %b %Y", "%a", "%-d %b"),
    "week": ("Week of %a %-d %b %Y", "%-d %b", "%Y"),
    "month": ("%B %Y", "%b", "%Y"),
    "year": ("%Y", "%Y", ""),
}


class Cell(NamedTuple):
    """One hour, day, week, month or year, cut to the range."""

    start: float
    end: float
    title: str
    label: tuple[str, ...]  # empty where there is no room for one
    is_part: bool
    is_weekend: bool
    dates: tuple[date, date]  # its first and last day


class Place(NamedTuple):
    """In percent of the axis."""

    left: float
    width: float


class Axis(NamedTuple):
    since: float
    until: float
    step: Step
    cells: list[Cell]

    def stretches(self, spans: Iterable[Span]) -> list[Place]:
        """Those that would be drawn within a pixel of each other are joined, so there are never many."""
        joined: list[Span] = []
        for span in sorted(spans):
            if joined and span.start - joined[-1].end < (self.until - self.since) / _PIXELS:
                joined[-1] = Span(joined[-1].start, max(joined[-1].end, span.end))
            else:
                joined.append(span)
        return [self.place(*span) for span in joined]

    def place(self, start: float, end: float | None) -> Place:
        left, right = (
            100 * (min(max(moment, self.since), self.until) - self.since) / (self.until - self.since)
            for moment in (start, end or self.until)
        )
        return Place(round(left, 2), round(right - left, 2))


def axis_of(since: float, until: float, now: float) -> Axis:
    step: Step = next((step for step, longest in _LONGEST.items() if until - since <= longest), "year")
    if step == "hour" and now - since > HOURS_KEPT_SECONDS:
        step = "day"
    edges = list(_edges(since, until, step))
    every = math.ceil((len(edges) - 1) / _MOST_LABELS)
    cells = []
    for number, (start, end) in enumerate(itertools.pairwise(edges)):
        begins = datetime.fromtimestamp(start)
        title, *label = map(begins.strftime, _FORMATS[step])
        is_part = start < since or end > until
        cells.append(
            Cell(
                start=max(start, since),
                end=min(end, until),
                title=title + (" (part)" if is_part else ""),
                label=() if number % every else tuple(label),
                is_part=is_part,
                is_weekend=step in ("hour", "day") and begins.weekday() >= 5,
                dates=(begins.date(), date.fromtimestamp(end - 1)),
            )
        )
    return Axis(since, until, step, cells)


def _edges(since: float, until: float, step: Step) -> Iterator[float]:
    """From the last one at or before `since`, to the first at or after `until`."""
    edge = _start_of(since, step)
    while edge < until:
        yield edge
        edge = edge + _HOUR if step == "hour" else _start_of(edge + _DAY * _DAYS_INTO_NEXT[step], step)
    yield edge


def _start_of(moment: float, step: Step) -> float:
    then = datetime.fromtimestamp(moment)
    day = then.date()
    if step == "hour":
        return then.replace(minute=0, second=0, microsecond=0).timestamp()
    first = {
        "day": day,
        "week": day - timedelta(day.weekday()),
        "month": day.replace(day=1),
        "year": date(day.year, 1, 1),
    }
    return datetime.combine(first[step], time()).timestamp()
