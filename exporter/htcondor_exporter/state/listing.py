"""The inventories' hosts, under the names that the pool knows them by."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.hostnames import match_names
from htcondor_exporter.model.answers import Answer
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.sources.kinds import INVENTORY

Lists = dict[str, tuple[Host, ...]]


class Listing(NamedTuple):
    hosts: dict[str, Host]
    ambiguous: dict[str, tuple[str, ...]]
    complete: bool  # every inventory has a list, so a host in none of them has left


def last_good_lists(before: Lists, answers: Iterable[Answer[Any]], config: Config) -> Lists:
    lists = before | {a.source.name: a.body for a in answers if a.source.kind == INVENTORY and a.body is not None}
    return {each.name: lists[each.name] for each in config.inventory_settings if each.name in lists}


def match_lists(lists: Mapping[str, tuple[Host, ...]], known: Collection[str], config: Config) -> Listing:
    listed = [host for hosts in lists.values() for host in hosts]
    matched, ambiguous = match_names((host.name for host in listed), known) if listed else ({}, {})
    hosts: dict[str, Host] = {}
    for host in listed:
        if host.name not in ambiguous:
            name = matched.get(host.name, host.name)
            hosts[name] = _combined(hosts[name], host) if name in hosts else host
    return Listing(hosts, ambiguous, complete=len(lists) == len(config.inventories))


def _combined(first: Host, second: Host) -> Host:
    """The earlier inventory wins, and a later one fills its gaps."""
    return replace(
        first,
        slots=second.slots if first.slots is None else first.slots,
        cpus=second.cpus if first.cpus is None else first.cpus,
        gpus=second.gpus if first.gpus is None else first.gpus,
        memory=first.memory or second.memory,
        until=second.until if first.status == "active" else first.until,
        traits=tuple((dict(second.traits) | dict(first.traits)).items()),
        group=first.group or second.group,
        status=second.status if first.status == "active" else first.status,
    )
