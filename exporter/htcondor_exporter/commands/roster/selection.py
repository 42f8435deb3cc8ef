"""The part of a roster that names, ranges and filters stand for."""

import re
from collections.abc import Collection, Sequence

from htcondor_exporter.errors import InputError
from htcondor_exporter.hostnames import expand, match_names, normalize
from htcondor_exporter.model.roster import Roster

_PATTERN = re.compile(r"(?:\[[^\]]*\]|[^\s,])+")  # commas and spaces part them, but not within brackets


def select(
    roster: Roster, names: Sequence[str], groups: Collection[str], statuses: Collection[str], causes: Collection[str]
) -> Roster:
    """A name, range or group that matches nothing is an error, since it is most likely mistyped."""
    known_groups = {record.group.casefold(): record.group for record in roster.machines.values()}
    if unknown := [group for group in groups if group.casefold() not in known_groups]:
        choice = ", ".join(sorted(known_groups.values())) or "none"
        raise InputError(f"the roster has no group {unknown[0]!r}; it has {choice}")
    everything = {*roster.machines, *roster.schedds, *roster.collectors, *roster.negotiators}
    patterns = _PATTERN.findall(" ".join(names))
    named = {name for pattern in patterns for name in _named(pattern, everything)} if names else everything
    wanted_groups = {group.casefold() for group in groups}
    machines = {
        name: record
        for name, record in sorted(roster.machines.items())
        if name in named
        and (not groups or record.group.casefold() in wanted_groups)
        and (not statuses or record.status in statuses)
        and (not causes or record.cause in causes)
    }
    if groups or statuses or causes:
        return Roster(machines)
    return Roster(
        machines,
        schedds={name: schedd for name, schedd in sorted(roster.schedds.items()) if name in named},
        collectors={name: answered for name, answered in sorted(roster.collectors.items()) if name in named},
        negotiators={name: heard for name, heard in sorted(roster.negotiators.items()) if name in named},
    )


def _named(pattern: str, known: Collection[str]) -> set[str]:
    try:
        wanted = [normalize(name) for name in expand(pattern)]
    except ValueError as error:
        raise InputError(str(error), pattern) from None
    spellings = {name: normalize(name) for name in known}
    matched, ambiguous = match_names(wanted, spellings.values())
    for name, candidates in ambiguous.items():
        raise InputError(f"could be {' or '.join(candidates[:5])}; give the full name", name)
    if not matched:
        raise InputError("matches nothing in the roster; see `roster list`", pattern)
    found = set(matched.values())
    return {name for name, spelling in spellings.items() if spelling in found}
