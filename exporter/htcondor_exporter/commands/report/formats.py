"""A summary as text for a terminal, and its outages as CSV."""

import csv
import functools
from collections.abc import Iterator
from typing import TextIO

from htcondor_exporter.amounts import count
from htcondor_exporter.commands.report.cells import Row, hours_text, table
from htcondor_exporter.commands.report.modes import modes_as_text
from htcondor_exporter.durations import humanize
from htcondor_exporter.render.columns import csv_cell, written
from htcondor_exporter.render.history.summary import Cost, Event, GroupCost, Offender, Outage, Summary

_DAY = 86400
_COST = ("CPU-HOURS", "GPU-HOURS")
_UNREMARKABLE_SECONDS = 120  # the time since the last poll is always unwatched, and not worth a mention


def as_text(summary: Summary, whole: bool, only_modes: bool = False) -> Iterator[str]:
    if summary.simulated:
        yield "SIMULATED: this is the demo pool."
    yield f"From {written(summary.since)} to {written(summary.until)}"
    has_modes = bool(summary.modes and summary.modes.groups)
    if not (has_modes or summary.watched_seconds):
        yield "The pool was not watched in that time, so nothing is known of it."
        return
    if summary.modes:
        yield from modes_as_text(summary.modes, whole)
    if not only_modes:
        if has_modes:
            yield ""
        yield from _outages_as_text(summary, whole)


def _outages_as_text(summary: Summary, whole: bool) -> Iterator[str]:
    section = functools.partial(table, whole=whole)
    if not summary.watched_seconds:
        yield "Nothing is known of outages in that time: the pool was out of sight, or it is beyond history.keep."
        return
    if summary.unwatched_seconds > _UNREMARKABLE_SECONDS:
        known, unknown = humanize(summary.watched_seconds), humanize(summary.unwatched_seconds)
        if summary.modes and summary.modes.recorded_seconds > summary.watched_seconds + _DAY:
            yield f"Outages are known for {known}. The other {unknown} are beyond history.keep, or were not watched."
        else:
            yield f"The pool was watched for {known}. The other {unknown} are unknown, and count neither way."
    machines = count(len({outage.machine for outage in summary.outages}), "machine")
    yield f"{count(len(summary.outages), 'outage')} on {machines}, and {count(summary.restarts, 'restart')}."
    wasted = "" if summary.wasted_cpu_hours is None else f" Wasted: {hours_text(summary.wasted_cpu_hours)} CPU-hours."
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
        [(waste.schedd, waste.reason, hours_text(waste.cpu_hours)) for waste in summary.wasted],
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
        rows.writerow(
            (csv_cell(outage.machine), csv_cell(outage.group), *dates, round(outage.seconds), outage.cause, *hours)
        )


def _group_row(group: GroupCost) -> Row:
    return group.group, _percent(group.availability), hours_text(group.expected_cpu_hours), *_cost(group)


def _offender_row(offender: Offender) -> Row:
    times = f"{offender.outages:,}", f"{offender.restarts:,}"
    return offender.machine, offender.group, *times, humanize(offender.seconds), *_cost(offender)


def _outage_row(outage: Outage) -> Row:
    dates = written(outage.start), written(outage.end) or "ongoing"
    return outage.machine, outage.group, *dates, humanize(outage.seconds), outage.cause, *_cost(outage)


def _event_row(event: Event) -> Row:
    return event.machine, written(event.start), written(event.end) or "ongoing", event.alert or event.kind, event.text


def _cost(cost: Cost) -> tuple[str, str]:
    return hours_text(cost.lost_cpu_hours), hours_text(cost.lost_gpu_hours)


def _percent(share: float | None) -> str | None:
    """Never rounded up to a perfect record."""
    if share is None:
        return None
    return f"{min(share, 0.9999):.2%}" if share < 1 else "100.00%"
