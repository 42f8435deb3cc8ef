"""A summary as text for a terminal, and its outages as CSV."""

import csv
from collections.abc import Iterator, Sequence
from typing import TextIO

from htcondor_exporter.amounts import count
from htcondor_exporter.commands.report.summary import Cost, Event, GroupCost, Offender, Outage, Summary
from htcondor_exporter.durations import humanize
from htcondor_exporter.render.columns import columns, written
from htcondor_exporter.text import printable

_MOST_ROWS = 15
_COST = ("CPU-HOURS", "GPU-HOURS")
_UNREMARKABLE_SECONDS = 120  # the time since the last poll is always unwatched, and not worth a mention

Row = Sequence[str | None]


def as_text(summary: Summary, whole: bool) -> Iterator[str]:
    def section(title: str, header: Sequence[str], rows: Sequence[Row]) -> Iterator[str]:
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
        [_group_row(group) for group in summary.groups],
    )
    yield from section("Lost, by cause", ("CAUSE", *_COST), [(cost.cause, *_cost(cost)) for cost in summary.causes])
    yield from section(
        "Wasted: job time that was thrown away",
        ("SCHEDD", "REASON", "CPU-HOURS"),
        [(waste.schedd, waste.reason, _hours(waste.cpu_hours)) for waste in summary.wasted],
    )
    yield from section(
        "Repeat offenders",
        ("MACHINE", "GROUP", "OUTAGES", "RESTARTS", "OUT FOR", *_COST),
        [_offender_row(offender) for offender in summary.repeat_offenders],
    )
    costliest = sorted(summary.outages, key=lambda outage: -outage.lost_cpu_hours)
    yield from section(
        "Outages, the costliest first",
        ("MACHINE", "GROUP", "FROM", "TO", "OUT FOR", "CAUSE", *_COST),
        [_outage_row(outage) for outage in costliest],
    )
    yield from section(
        "Restarts, findings and maintenance, the latest first",
        ("MACHINE", "FROM", "TO", "WHAT", "DETAIL"),
        [_event_row(event) for event in reversed(summary.events)],
    )


def write_csv(summary: Summary, file: TextIO) -> None:
    rows = csv.writer(file, lineterminator="\n")
    rows.writerow(("machine", "group", "start", "end", "seconds", "cause", "lost_cpu_hours", "lost_gpu_hours"))
    for outage in summary.outages:
        dates = (date.strftime("%Y-%m-%dT%H:%M:%SZ") if date else "" for date in (outage.start, outage.end))
        hours = (round(outage.lost_cpu_hours, 4), round(outage.lost_gpu_hours, 4))
        rows.writerow((_cell(outage.machine), _cell(outage.group), *dates, round(outage.seconds), outage.cause, *hours))


def _group_row(group: GroupCost) -> Row:
    return group.group, _percent(group.availability), _hours(group.expected_cpu_hours), *_cost(group)


def _offender_row(offender: Offender) -> Row:
    times = f"{offender.outages:,}", f"{offender.restarts:,}"
    return offender.machine, offender.group, *times, humanize(offender.seconds), *_cost(offender)


def _outage_row(outage: Outage) -> Row:
    dates = written(outage.start), written(outage.end) or "ongoing"
    return outage.machine, outage.group, *dates, humanize(outage.seconds), outage.cause, *_cost(outage)


def _event_row(event: Event) -> Row:
    return event.machine, written(event.start), written(event.end) or "ongoing", event.alert or event.kind, event.text


def _cell(text: str) -> str:
    """A spreadsheet would run a name that starts like a formula."""
    return ("'" if text.lstrip().startswith(("=", "+", "-", "@")) else "") + printable(text)


def _cost(cost: Cost) -> tuple[str, str]:
    return _hours(cost.lost_cpu_hours), _hours(cost.lost_gpu_hours)


def _hours(hours: float) -> str:
    if hours >= 100 or not hours:
        return f"{hours:,.0f}"
    return f"{hours:.1f}" if hours >= 1 else f"{hours:.2f}"


def _percent(share: float | None) -> str | None:
    """Never rounded up to a perfect record."""
    if share is None:
        return None
    return f"{min(share, 0.9999):.2%}" if share < 1 else "100.00%"
