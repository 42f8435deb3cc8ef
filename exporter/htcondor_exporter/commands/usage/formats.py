"""The usage as text for a terminal, and its holders as CSV."""

import csv
from collections.abc import Iterator
from typing import TextIO

from msgspec.structs import astuple

from htcondor_exporter.amounts import byte_size, count
from htcondor_exporter.commands.usage.advice import Advice
from htcondor_exporter.commands.usage.room import LeftOverCpus, Room
from htcondor_exporter.commands.usage.summary import Holder, Holding, InMode, Usage
from htcondor_exporter.hostnames.listing import naming
from htcondor_exporter.model.modes import MEANINGS, MODES
from htcondor_exporter.render.columns import columns, csv_cell

_MOST_ROWS = 10
_NOUNS = {"cpus": "CPUs", "gpus": "GPUs"}


def text_lines(usage: Usage) -> Iterator[str]:
    cpus = sum(amounts.cpus for amounts in usage.modes.values())
    gpus = sum(amounts.gpus for amounts in usage.modes.values())
    size = count(round(cpus), "CPU") + (f" and {count(round(gpus), 'GPU')}" if gpus else "")
    simulated = " (simulated)" if usage.simulated else ""
    yield f"{size} on {count(usage.machines, 'machine')}{simulated}. Use is an estimate."
    sections = {
        "What they are doing": _modes(usage, cpus, gpus),
        "Who holds most without using it": _holders(usage),
        "What to ask for instead": [*map(_advice, usage.advice[:_MOST_ROWS]), *_how_many_more(len(usage.advice))],
        "CPUs left over": map(_leftover, usage.leftovers),
        "The largest job that could start now": _largest(usage.largest_jobs),
        "Caveats": (f"- {gap}" for gap in usage.gaps),
    }
    for title, section in sections.items():
        if lines := [f"  {line}" for line in section]:
            yield from ("", title, *lines)


def write_csv(usage: Usage, file: TextIO) -> None:
    resources, rows = ("cpus", "memory_bytes", "gpus"), csv.writer(file, lineterminator="\n")
    holdings = [f"{resource}_{part}" for resource in resources for part in Holding.__struct_fields__]
    modes = [f"{mode}_{resource}" for mode in MODES for resource in InMode.__struct_fields__]
    rows.writerow((usage.by, "jobs", *holdings, *(() if usage.by == "user" else modes)))
    for holder in usage.holders:
        parts = (holder.cpus, holder.memory_bytes, holder.gpus, *holder.modes.values())
        amounts = (f"{amount:.18g}" if amount % 1 == 0 else amount for part in parts for amount in astuple(part))
        rows.writerow((csv_cell(holder.name), holder.jobs, *amounts))


def _modes(usage: Usage, cpus: float, gpus: float) -> Iterator[str]:
    rows = [["MODE", "CPUS", *(["GPUS"] if gpus else []), "MEANING"]]
    for mode, amounts in usage.modes.items():
        if amounts.cpus or amounts.gpus:
            of_gpus = [_with_share(amounts.gpus, gpus)] if gpus else []
            rows.append([mode, _with_share(amounts.cpus, cpus), *of_gpus, MEANINGS[mode]])
    return columns(rows if len(rows) > 1 else ())


def _holders(usage: Usage) -> Iterator[str]:
    holders = [holder for holder in usage.holders if holder.jobs]
    if not holders:
        return
    with_gpus = any(holder.gpus.held for holder in holders)
    nouns = ("CPUS", "MEMORY", "GPUS") if with_gpus else ("CPUS", "MEMORY")
    heading = [usage.by.upper(), "JOBS", *(title for noun in nouns for title in (noun, "USED", "UNUSED"))]
    rows = [_row(holder)[: len(heading)] for holder in holders]
    yield from columns([heading, *rows[:_MOST_ROWS]])
    yield from _how_many_more(len(rows))
    yield "Memory used is the peak so far. What is neither used nor unused could not be judged."


def _row(holder: Holder) -> list[str]:
    row = [holder.name, f"{holder.jobs:,}"]
    for holding, write in ((holder.cpus, _number), (holder.memory_bytes, _size), (holder.gpus, _number)):
        parts = [write(part) if part or not holding.not_judged else "?" for part in (holding.used, holding.unused)]
        row += [write(holding.held), *parts] if holding.held else ["", "", ""]
    return row


def _how_many_more(rows: int) -> list[str]:
    return [f"and {rows - _MOST_ROWS:,} more, which --format json lists"] if rows > _MOST_ROWS else []


def _advice(advice: Advice) -> str:
    whose = f"{advice.user or 'A user with no name'}, {count(advice.jobs, 'job')}"
    if advice.resource == "memory":
        amounts = f"each asks for {byte_size(advice.asked)} of memory, and uses at most {byte_size(advice.used)}"
        megabytes = round(advice.ask_instead / 2**20)
        exact_size = f"{megabytes} MB" if megabytes % 1024 else f"{megabytes // 1024} GB"
        return f"{whose}: {amounts}. Try request_memory = {exact_size}"
    asked = f"each asks for {count(advice.asked, advice.resource[:3].upper())}"
    if not advice.ask_instead:
        return f"{whose}: {asked}, and uses next to none. Find out what they wait for"
    request = f"request_{advice.resource} = {advice.ask_instead:g}"
    return f"{whose}: {asked}, and uses at most {_number(advice.used)}. Try {request}"


def _leftover(left: LeftOverCpus) -> str:
    lack = f"too few {_NOUNS[left.resource]}" if left.resource in _NOUNS else f"too little {left.resource}"
    return f"{count(left.cpus, 'CPU')} on {naming(left.machines, 'machine')}: {lack} left there for the waiting jobs"


def _largest(rooms: dict[str, Room]) -> Iterator[str]:
    if not rooms:
        yield "None: no open slot has both a CPU and memory free."
    for room in dict.fromkeys(rooms.values()):
        most = " and ".join(_NOUNS.get(resource, resource) for resource in rooms if rooms[resource] == room)
        gpus = f", {count(room.gpus, 'GPU')}" if room.gpus else ""
        size = f"{count(room.cpus, 'CPU')}{gpus} and {byte_size(room.memory_bytes)} of memory"
        yield f"By {most}: {size}, on {room.machine}"


def _with_share(amount: float, whole: float) -> str:
    return f"{_number(amount)} ({amount / whole:.0%})" if amount else ""


def _number(amount: float) -> str:
    return f"{round(amount, 1 if amount < 100 else None):,.10g}"


def _size(size: float) -> str:
    return byte_size(size) if size else "0"
