"""Where the hours went, as text for a terminal and as CSV."""

import csv
from collections.abc import Iterator, Mapping
from typing import TextIO

from htcondor_exporter.commands.report.cells import Row, table
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.modes import MEANINGS
from htcondor_exporter.render.columns import csv_cell, written
from htcondor_exporter.render.history.figures import hours_text, share_text
from htcondor_exporter.render.history.hours import GroupHours, Hours, ModeHours
from htcondor_exporter.render.history.sentences import about_loss, about_thrown_away

_MOST_STRETCHES = 3
_MOST_OTHER_MODES = 4


def modes_as_text(modes: ModeHours, whole: bool) -> Iterator[str]:
    yield from without_modes_as_text(modes, whole)
    if not modes.groups:
        return
    has_gpus = any(modes.gpu_hours.values())
    header = ("MODE", "CPU-HOURS", "SHARE", *(("GPU-HOURS", "SHARE") if has_gpus else ()), "MEANING")
    yield from table(
        "Where the hours went. Use is an estimate.", header, list(_mode_rows(modes, has_gpus)), tuple, True
    )
    if modes.thrown_away_share is not None:
        yield f"  {about_thrown_away(modes)}"

    largest_first = sorted(modes.groups, key=lambda group: -sum(group.cpu_hours.values()))
    yield from table(
        "CPUs by group",
        ("GROUP", "CPU-HOURS", "COMPUTING", "THROWN AWAY", "OTHER MODES"),
        largest_first,
        lambda group: _cpu_row(group, whole),
        whole,
    )
    yield from table(
        "GPUs by group",
        ("GROUP", "GPU-HOURS", "COMPUTING", "OTHER MODES"),
        [group for group in largest_first if any(group.gpu_hours.values())],
        lambda group: (group.group, *_shares(group.gpu_hours, whole)),
        whole,
    )

    if modes.largest_losses:
        yield from ("", "The largest losses")
    for number, loss in enumerate(modes.largest_losses, 1):
        yield from (f"  {number}. {about_loss(loss, modes)}", f"     {loss.why}", f"     {loss.advice}")


def write_modes_csv(modes: ModeHours, file: TextIO) -> None:
    """Each group has a row for every mode, and all rows add up to the pool."""
    rows = csv.writer(file, lineterminator="\n")
    rows.writerow(("group", "mode", "cpu_hours", "gpu_hours"))
    for group in modes.groups:
        for mode, cpu_hours in group.cpu_hours.items():
            rows.writerow((csv_cell(group.group), mode, round(cpu_hours, 4), round(group.gpu_hours.get(mode, 0.0), 4)))


def without_modes_as_text(modes: ModeHours, whole: bool = True) -> Iterator[str]:
    shown = modes.without_modes if whole else modes.without_modes[:_MOST_STRETCHES]
    for stretch in shown:
        start, end = stretch.start, stretch.end
        length = f" ({humanize((end - start).total_seconds())})" if start and end else ""
        yield f"No modes were recorded from {written(start)} to {written(end)}{length}."
    if len(shown) < len(modes.without_modes):
        yield f"Nor were any in {len(modes.without_modes) - len(shown):,} more of its stretches; --all prints them."


def _mode_rows(hours: Hours, has_gpus: bool) -> Iterator[Row]:
    resources = (hours.cpu_hours, hours.gpu_hours) if has_gpus else (hours.cpu_hours,)
    for mode in hours.cpu_hours:
        if mode == "computing" or any(by_mode.get(mode) for by_mode in resources):
            cells = (cell for by_mode in resources for cell in _hours_and_share(by_mode.get(mode, 0), by_mode))
            yield mode, *cells, MEANINGS.get(mode)
    yield "all", *(cell for by_mode in resources for cell in _hours_and_share(sum(by_mode.values()), by_mode)), " "


def _cpu_row(group: GroupHours, whole: bool) -> Row:
    hours, computing, other_modes = _shares(group.cpu_hours, whole)
    return group.group, hours, computing, share_text(group.thrown_away_share), other_modes


def _hours_and_share(hours: float, by_mode: Mapping[str, float]) -> tuple[str, str | None]:
    total = sum(by_mode.values())
    return hours_text(hours), share_text(hours / total if total else None)


def _shares(by_mode: Mapping[str, float], whole: bool) -> tuple[str, str | None, str]:
    """All the hours, the share of them that is `computing`, and the largest other shares."""
    total = sum(by_mode.values())
    others = sorted(((hours, mode) for mode, hours in by_mode.items() if hours and mode != "computing"), reverse=True)
    shown = [f"{mode} {share_text(hours / total)}" for hours, mode in others]
    if not whole and len(shown) > _MOST_OTHER_MODES + 1:
        rest = sum(hours for hours, _ in others[_MOST_OTHER_MODES:])
        shown = [*shown[:_MOST_OTHER_MODES], f"others {share_text(rest / total)}"]
    return hours_text(total), _hours_and_share(by_mode["computing"], by_mode)[1], ", ".join(shown)
