"""A roster's entries, as records and as a table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

import msgspec

from htcondor_exporter.amounts import count
from htcondor_exporter.durations import humanize
from htcondor_exporter.model.roster import Record, Roster
from htcondor_exporter.render.columns import columns, date_of

_HEADER = ("NAME", "KIND", "GROUP", "STATUS", "CAUSE", "SLOTS", "CPUS", "LAST HEARD", "FROM")


class Entry(msgspec.Struct, frozen=True):
    name: str
    kind: str
    last_heard: datetime | None
    group: str | None = None
    status: str | None = None
    cause: str | None = None
    slots: int | None = None
    cpus: float | None = None
    in_inventory: bool = False


def entries_of(roster: Roster) -> list[Entry]:
    machines = (_machine(name, record) for name, record in roster.machines.items())
    schedds = (Entry(name, "schedd", date_of(schedd.heard)) for name, schedd in roster.schedds.items())
    collectors = (Entry(name, "collector", date_of(answered)) for name, answered in roster.collectors.items())
    negotiators = (Entry(name, "negotiator", date_of(heard)) for name, heard in roster.negotiators.items())
    return [*machines, *schedds, *negotiators, *collectors]


def _machine(name: str, record: Record) -> Entry:
    return Entry(
        name=name,
        kind="machine",
        last_heard=date_of(record.heard),
        group=record.group,
        status=record.status,
        cause=record.cause,
        slots=record.slots or None,
        cpus=record.cpus or None,
        in_inventory=record.listed,
    )


def table(entries: Sequence[Entry], now: float) -> Iterator[str]:
    yield from columns([_HEADER, *(_cells(entry, now) for entry in entries)])
    kinds = Counter(entry.kind for entry in entries)
    by_status = Counter(entry.status for entry in entries if entry.status)
    statuses = ", ".join(f"{number:,} {status}" for status, number in by_status.most_common())
    machines = count(kinds.pop("machine", 0), "machine") + (f" ({statuses})" if statuses else "")
    yield ""
    yield ", ".join([machines, *(count(number, kind) for kind, number in kinds.items())])


def _cells(entry: Entry, now: float) -> tuple[str | None, ...]:
    heard = f"{humanize(now - entry.last_heard.timestamp())} ago" if entry.last_heard else "never"
    sizes = (f"{size:.10g}" if size else None for size in (entry.slots, entry.cpus))
    origin = "inventory" if entry.in_inventory else "pool"
    return entry.name, entry.kind, entry.group, entry.status, entry.cause, *sizes, heard, origin
