"""A summary as text for a terminal, and its outages as CSV."""

import csv
from collections.abc import Iterator, Sequence
from typing import TextIO

from htcondor_exporter.amounts import count
from htcondor_exporter.commands.report.summary import Cost, Summary
from htcondor_exporter.durations import humanize
from htcondor_exporter.render.columns import columns, written
from htcondor_exporter.text import printable

_MOST_ROWS = 15
_COST = ("CPU-HOURS", "GPU-HOURS")
_UNREMARKABLE_SECONDS = 120  # the time since the last poll


def as_text(summary: Summary, whole: bool) -> Iterator[str]:
    def section(title: str, header: Sequence[str], rows: Sequence[Sequence[str | None]]) -> Iterator[str]:
        shown = rows if whole else rows[:_MOST_ROWS]
        if rows:
            yield from ("", title, *(f"  {line}" for line in columns([header, *shown])))
        if len(shown) < len(rows):
            yield f"  and {len(rows) - len(shown):,} more; --all prints them"

    if summary.simulated:
        yield "SIMULATED: this is the demo pool."
    yield f"From {written(summary.since)} to {written(summary.until)}"
    if not summary.watched_seconds:
        yield "The pool was not watched in that time, so nothing is known of it."
        return
    if summary.unwatched_seconds > _UNREMARKABLE_SECONDS:
        known, unknown = humanize(summary.watched_seconds), humanize(summary.unwatched_seconds)
        yield f"The pool was watched for {known}. The other {unknown} are unknown, and count neither way."
    machines = count(len({outage.machine for outage in summary.outages}), "machine")
    yield f"{count(len(summary.outages), 'outage')} on {machines}, and {count(summary.restarts, 'restart')}."
    wasted = "" if summary.wasted_cpu_hours is None else f" Wasted: {_hours(summary.wasted_cpu_hours)} CPU-hours."
    yield "Lost: {} CPU-hours and {} GPU-hours.".format(*_cost(summary)) + wasted

    yield from section(
        "Availability by group",
        ("GROUP", "AVAILABLE", "CPU-HOURS EXPECTED", "LOST", "GPU-HOURS LOST"),
        [(g.group, _percent(g.availability), _hours(g.expected_cpu_hours), *_cost(g)) for g in summary.groups],
    )
    yield from section("Lost, by cause", ("CAUSE", *_COST), [(each.cause, *_cost(each)) for each in summary.causes])
    yield from section(
        "Wasted: job time that was thrown away",
        ("SCHEDD", "REASON", "CPU-HOURS"),
        [(each.schedd, each.reason, _hours(each.cpu_hours)) for each in summary.wasted],
    )
    yield from section(
        "Repeat offenders",
        ("MACHINE", "GROUP", "OUTAGES", "RESTARTS", "OUT FOR", *_COST),
        [
            (each.machine, each.group, f"{each.outages:,}", f"{each.restarts:,}", humanize(each.seconds), *_cost(each))
            for each in summary.repeat_offenders
        ],
    )
    costliest = sorted(summary.outages, key=lambda each: -each.lost_cpu_hours)
    yield from section(
        "Outages, the costliest first",
        ("MACHINE", "GROUP", "FROM", "TO", "OUT FOR", "CAUSE", *_COST),
        [
            (o.machine, o.group, written(o.start), written(o.end) or "ongoing", humanize(o.seconds), o.cause, *_cost(o))
            for o in costliest
        ],
    )
    yield from section(
        "Restarts, findings and maintenance, the latest first",
        ("MACHINE", "FROM", "TO", "WHAT", "DETAIL"),
        [
            (e.machine, written(e.start), written(e.end) or "ongoing", e.alert or e.kind, e.text)
            for e in reversed(summary.events)
        ],
    )


def write_csv(summary: Summary, file: TextIO) -> None:
    rows = csv.writer(file, lineterminator="\n")
    rows.writerow(("machine", "group", "start", "end", "seconds", "cause", "lost_cpu_hours", "lost_gpu_hours"))
    for each in summary.outages:
        dates = (date.strftime("%Y-%m-%dT%H:%M:%SZ") if date else "" for date in (each.start, each.end))
        hours = (round(each.lost_cpu_hours, 4), round(each.lost_gpu_hours, 4))
        rows.writerow((_cell(each.machine), _cell(each.group), *dates, round(each.seconds), each.cause, *hours))


def _cell(text: str) -> str:
    """A spreadsheet would run a name that starts like a formula."""
    return ("'" if text.lstrip().startswith(("=", "+", "-", "@")) else "") + printable(text)


def _cost(cost: Cost) -> tuple[str, str]:
    return _hours(cost.lost_cpu_hours), _hours(cost.lost_gpu_hours)


def _hours(hours: float) -> str:
    return f"{hours:,.{0 if hours >= 100 or not hours else 1 if hours >= 1 else 2}f}"


def _percent(share: float | None) -> str | None:
    """Never rounded up to a perfect record."""
    return None if share is None else f"{min(share, 0.9999) if share < 1 else 1:.2%}"
