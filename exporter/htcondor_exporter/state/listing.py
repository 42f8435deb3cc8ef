"""The inventories' last good lists, and their hosts under the names that the pool knows them by."""

import hashlib
from collections.abc import Collection, Iterable, Sequence, Set
from typing import Any, NamedTuple

from msgspec.structs import replace

from htcondor_exporter.config import Config
from htcondor_exporter.config.inventory import InventorySettings
from htcondor_exporter.hostnames import match_names
from htcondor_exporter.model.answers import Answer
from htcondor_exporter.model.collector import CollectorAds
from htcondor_exporter.model.inventory import Host, Inventory
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.sources.kinds import FORGET, INVENTORY

ACCEPT = "accept:"  # `roster accept` stores its code among the names to forget, with this prefix
_FEW = 5  # a smaller drop is never held back, unless it leaves nothing

Lists = dict[str, tuple[Host, ...]]


class Listing(NamedTuple):
    hosts: dict[str, Host]
    ambiguous: dict[str, tuple[str, ...]]
    complete: bool  # every inventory has a list, so a host in none of them has left
    members: Set[str] = frozenset()  # named by a list that expects machines, and does not only mark some


def pool_names(roster: Roster, collectors: Iterable[CollectorAds] = ()) -> set[str]:
    """The machines that have been in the pool, and not only in a list."""
    names = {name for name, record in roster.machines.items() if record.heard or record.master_address}
    names.update(name for name, retirement in roster.retired.items() if retirement.record)
    for ads in collectors:
        names.update((startd.machine for startd in ads.startds), (master.machine for master in ads.masters))
    return names


def take_lists(
    roster: Roster, answers: Sequence[Answer[Any]], accepted: Set[str], config: Config
) -> tuple[Lists, list[Answer[Any]], frozenset[str]]:
    """Takes in the inventories' answers, except a list that drops too many machines and has not been accepted.

    Returns the last good lists; the answers, in which a list that is held back has become a failure; and the codes
    given to `roster accept` that no list has used yet.
    """
    requests = (name for answer in answers if answer.source.kind == FORGET for name in answer.body or ())
    codes = {*accepted, *(name.removeprefix(ACCEPT) for name in requests if name.startswith(ACCEPT))}
    configured = {settings.name: settings for settings in config.inventory_settings}
    new = {
        answer.source.name: answer.body
        for answer in answers
        if answer.source.kind == INVENTORY and answer.body is not None
    }
    lists = {name: hosts for name, hosts in roster.inventories.items() if name in configured}
    offered = lists | {name: inventory.hosts for name, inventory in new.items()}
    errors = {}
    for name in new.keys() & configured.keys():
        if why := why_held_back(new[name], configured[name], roster, offered):
            if _code(new[name]) not in codes:
                errors[name] = why
                continue
            codes.remove(_code(new[name]))
        lists[name] = new[name].hosts
    screened = [
        replace(answer, body=None, error=f"{answer.source.name}: {errors[answer.source.name]}")
        if answer.source.kind == INVENTORY and answer.source.name in errors
        else answer
        for answer in answers
    ]
    return {name: lists[name] for name in configured if name in lists}, screened, frozenset(codes)


def why_held_back(new: Inventory, settings: InventorySettings, roster: Roster, lists: Lists) -> str:
    """Empty for a list that may be used. A machine that has moved to another of `lists` is not dropped."""
    last = roster.inventories.get(settings.name)
    if last is None and not new.hosts:
        return "" if new.marks_only else "lists no machines"
    if last is None:  # it may take the place of a source with another name
        old = {name for name, record in roster.machines.items() if record.listed}
        others = [host.name for name, hosts in lists.items() if name != settings.name for host in hosts]
        old -= set(match_names(others, old)[0].values())
    elif last == new.hosts or not _expects_machines(last):
        return ""
    else:
        old = {host.name for host in last if host.status != "retired"}
    wanted = [host.name for hosts in (new.hosts, *lists.values()) for host in hosts if host.status != "retired"]
    matched, ambiguous = match_names(old, wanted)
    dropped = len(old) - len(matched) - len(ambiguous)
    if dropped <= settings.max_drop * len(old) or dropped < min(_FEW, len(old)):
        return ""
    if new.hosts and (known := pool_names(roster)) and not match_names(old, known)[0] and match_names(wanted, known)[0]:
        return ""  # the old list was the wrong one
    return (
        f"{'' if new.hosts else 'lists no machines, and '}is held back, since it drops {dropped:,} of {len(old):,} "
        f"machines at once ({new.summary}); if that is meant, run `htcondor-exporter roster accept {_code(new)}`"
    )


def _code(inventory: Inventory) -> str:
    """Identifies a list by its machines, so that accepting one list cannot let a later, faulty one through."""
    names = sorted(host.name for host in inventory.hosts if host.status != "retired")
    return hashlib.sha256(" ".join(names).encode()).hexdigest()[:6]


def _expects_machines(hosts: Iterable[Host]) -> bool:
    return any(host.status == "active" for host in hosts)


def match_lists(roster: Roster, known: Collection[str], config: Config) -> Listing:
    lists = roster.inventories
    names = [host.name for hosts in lists.values() for host in hosts]
    matched, ambiguous = match_names(names, known) if names else ({}, {})
    if retired := [name for name, retirement in roster.retired.items() if retirement.record]:
        matched |= match_names((name for name in names if name not in matched), retired)[0]
    hosts: dict[str, Host] = {}
    members = set()
    for listed in lists.values():
        expects = _expects_machines(listed)
        for host in listed:
            if host.name not in ambiguous:
                name = matched.get(host.name, host.name)
                hosts[name] = _combined(hosts[name], host) if name in hosts else host
                if expects:
                    members.add(name)
    return Listing(hosts, ambiguous, len(lists) == len(config.inventories), members)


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
