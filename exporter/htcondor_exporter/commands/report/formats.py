"""A summary as text for a terminal, and its outages as CSV."""

import csv
from collections.abc import Iterator, Sequence
from typing import TextIO

from htcondor_exporter.commands.report.cells import Row, table
from htcondor_exporter.commands.report.modes import modes_as_text
from htcondor_exporter.durations import humanize
from htcondor_exporter.render.columns import csv_cell, written
from htcondor_exporter.render.history.figures import availability_text, hours_text
from htcondor_exporter.render.history.outages import Cost, Outage
from htcondor_exporter.render.history.sentences import NOT_WATCHED, about_outages
from htcondor_exporter.render.history.summary import Event, GroupCost, Offender, Summary, Waste

_COST = ("CPU-HOURS", "GPU-HOURS")


def as_text(summary: Summary, whole: bool, only_modes: bool = False) -> Iterator[str]:
    if summary.simulated:
        yield "SIMULATED: this is the demo pool."
    yield f"From {written(summary.since)} to {written(summary.until)}"
    has_modes = bool(summary.modes and summary.modes.groups)
    if not (has_modes or summary.watched_seconds):
        yield NOT_WATCHED
        return
    if summary.modes:
        yield from modes_as_text(summary.modes, whole)
    if not only_modes:
        if has_modes:
            yield ""
        yield from _outages_as_text(summary, whole)


def _outages_as_text(summary: Summary, whole: bool) -> Iterator[str]:
    yield from about_outages(summary)
    if not summary.watched_seconds:
        return
    header: Sequence[str] = ("GROUP", "AVAILABLE", "CPU-HOURS EXPECTED", "LOST", "GPU-HOURS LOST")
    yield from table("Availability by group", header, summary.groups, _group_row, whole)
    yield from table(
        "Lost, by cause", ("CAUSE", *_COST), summary.causes, lambda cost: (cost.cause, *_cost(cost)), whole
    )
    header = ("SCHEDD", "REASON", "CPU-HOURS")
    yield from table("Wasted: job time that was thrown away", header, summary.wasted, _waste_row, whole)
    header = ("MACHINE", "GROUP", "OUTAGES", "RESTARTS", "OUT FOR", *_COST)
    yield from table("Repeat offenders", header, summary.repeat_offenders, _offender_row, whole)
    header = ("MACHINE", "GROUP", "FROM", "TO", "OUT FOR", "CAUSE", *_COST)
    costliest = sorted(summary.outages, key=lambda outage: -outage.lost_cpu_hours)
    yield from table("Outages, the costliest first", header, costliest, _outage_row, whole)
    header, latest = ("MACHINE", "FROM", "TO", "WHAT", "DETAIL"), summary.events[::-1]
    yield from table("Restarts, findings and maintenance, the latest first", header, latest, _event_row, whole)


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
    return group.group, availability_text(group.availability), hours_text(group.expected_cpu_hours), *_cost(group)


def _waste_row(waste: Waste) -> Row:
    return waste.schedd, waste.reason, hours_text(waste.cpu_hours)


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
