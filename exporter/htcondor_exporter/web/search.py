"""The machine search: an index that is made once a poll, and the look-up in it."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from htcondor_exporter.hostnames import expand, normalize
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.render.digest import Item, section
from htcondor_exporter.render.names import brief
from htcondor_exporter.web.pages import render_page
from htcondor_exporter.web.snapshot import Body, Snapshot

_MOST_SHOWN = 50
_MOST_NAMED = 5000
_MOST_TERMS = 8
_MOST_IN_A_RANGE = 20_000
_MOST_FINDINGS = 500  # of one machine


class Entry(msgspec.Struct, array_like=True, gc=False):
    name: str
    group: str
    status: str
    slots: tuple[int, int]  # advertised and expected
    age: float | None
    findings: list[int]  # their places in the snapshot's list


class Hit(NamedTuple):
    entry: Entry
    items: list[Item]


class _Findings(msgspec.Struct):
    findings: list[msgspec.Raw]  # only those that are shown get decoded


def build_index(pool: Pool, findings: Sequence[Finding]) -> bytes:
    """A line for each machine, the sick ones first: its name and the other words that find it, a tab, and its entry."""
    places: defaultdict[str, list[int]] = defaultdict(list)
    for place, finding in enumerate(findings):
        if finding.machine:
            places[finding.machine].append(place)
    lines = []
    for name in {**places, **pool.machines}:
        machine, own = pool.machines.get(name) or Machine(name, pool.group_of(name), None), places.get(name, [])
        status, slots = machine.status or "unjudged", (machine.advertised.slots, machine.expected.slots)
        words = [name, machine.group, status, machine.cause or "", "alive" if machine.alive else ""]
        words += {findings[place].alert for place in own}
        entry = Entry(name, machine.group, status, slots, machine.age, own)
        lines.append(" ".join(" ".join(words).lower().split()).encode() + b"\t" + msgspec.json.encode(entry))
    return b"\n".join(lines)


def search_page(snapshot: Snapshot, query: str, age: str) -> Body:
    """Of the machines that match every word."""
    lines = snapshot.machines.split(b"\n") if snapshot.machines else []
    for term in query.lower().split()[:_MOST_TERMS]:
        lines = list(filter(_matcher(term), lines))
    names = [line[: line.find(b" ")].decode() for line in lines] if 1 < len(lines) <= _MOST_NAMED else []
    values = {"hits": _hits(snapshot, lines[:_MOST_SHOWN]), "total": len(lines), "age": age}
    values |= {"names": brief(names), "has_machines": bool(snapshot.machines)}
    return Body.of(render_page("search.html", root="./", query=query, simulated=snapshot.simulated, **values))


def _hits(snapshot: Snapshot, lines: Sequence[bytes]) -> list[Hit]:
    entries = [msgspec.json.decode(line.partition(b"\t")[2], type=Entry) for line in lines]
    is_any_sick = any(entry.findings for entry in entries)
    raw = msgspec.json.decode(snapshot.findings.plain, type=_Findings).findings if is_any_sick else []

    def findings_of(entry: Entry) -> list[Item]:
        places = entry.findings[:_MOST_FINDINGS]
        return section([msgspec.json.decode(raw[place], type=Finding) for place in places]).items

    return [Hit(entry, findings_of(entry)) for entry in entries]


def _matcher(term: str) -> Callable[[bytes], bool]:
    """A range matches whole names, short or full. Anything else matches a part of any word."""
    if "[" in term:
        with contextlib.suppress(ValueError):
            names = {name.encode(errors="replace") for name in expand(term, _MOST_IN_A_RANGE)}
            return lambda line: (name := line[: line.find(b" ")]) in names or name.partition(b".")[0] in names
    part = (normalize(term.rpartition("@")[2]) or term).encode(errors="replace")
    return lambda line: line.find(part, 0, line.find(b"\t")) >= 0
