"""The part of a roster that names, ranges, wildcards and filters stand for."""

import argparse
from collections.abc import Collection, Sequence
from typing import get_args

from htcondor_exporter.config.values import Pattern, has_wildcard, split_patterns
from htcondor_exporter.errors import InputError
from htcondor_exporter.hostnames import expand, match_names, normalize
from htcondor_exporter.model.roster import Cause, Roster, Status


def add_selection_flags(parser: argparse.ArgumentParser, what: str) -> None:
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"{what}, by its full or short name; or node[01-16], or 'gpu*'")
    add("--group", action="append", default=[], help="only machines of this group")
    add("--status", action="append", default=[], choices=get_args(Status), help="only with this status")
    add("--cause", action="append", default=[], choices=get_args(Cause), metavar="CAUSE", help="only with this cause")


def filters_of(arguments: argparse.Namespace) -> dict[str, list[str]]:
    return {"groups": arguments.group, "statuses": arguments.status, "causes": arguments.cause}


def select(
    roster: Roster, names: Sequence[str], groups: Collection[str], statuses: Collection[str], causes: Collection[str]
) -> Roster:
    wanted_groups = groups_named(groups, {record.group for record in roster.machines.values()})
    everything = {*roster.machines, *roster.schedds, *roster.collectors, *roster.negotiators}
    named = names_matching(names, everything) if names else everything
    machines = {
        name: record
        for name, record in sorted(roster.machines.items())
        if name in named
        and (not groups or record.group in wanted_groups)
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


def groups_named(groups: Collection[str], known: Collection[str]) -> set[str]:
    """A group that matches nothing is an error, since it is most likely mistyped. The same goes for a name."""
    spellings = {group.casefold() for group in known}
    if unknown := [group for group in groups if group.casefold() not in spellings]:
        raise InputError(f"the roster has no group {unknown[0]!r}; it has {', '.join(sorted(known)) or 'none'}")
    return {group for group in known if group.casefold() in map(str.casefold, groups)}


def names_matching(names: Sequence[str], known: Collection[str]) -> set[str]:
    found = set()
    for pattern in split_patterns(" ".join(names)):
        try:
            matches = _by_wildcard(pattern, known) if has_wildcard(pattern) else _by_name(pattern, known)
        except ValueError as error:
            raise InputError(str(error), pattern) from None
        if not matches:
            raise InputError("matches nothing in the roster; see `roster list`", pattern)
        found |= matches
    return found


def _by_wildcard(pattern: str, known: Collection[str]) -> set[str]:
    return set(filter(Pattern.parse(pattern).matches, known))


def _by_name(pattern: str, known: Collection[str]) -> set[str]:
    """A short name stands for one machine, so it is refused if two domains have it."""
    spellings = {name: normalize(name) for name in known}
    matched, ambiguous = match_names(map(normalize, expand(pattern)), spellings.values())
    for name, candidates in ambiguous.items():
        raise InputError(f"could be {' or '.join(candidates[:5])}; give the full name", name)
    found = set(matched.values())
    return {name for name, spelling in spellings.items() if spelling in found}
