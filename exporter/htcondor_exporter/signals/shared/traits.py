"""What sets the sick machines apart from the healthy ones."""

import contextlib
import ipaddress
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from htcondor_exporter.model.pool import Machine

_CHANCE = 0.001  # that any trait of a pool is named though the failures are unrelated
_COMMONER = 3  # times as common among the sick as among the healthy
_MOST_TRAITS = 5
_LAST_NUMBER = re.compile(r"([^.]*?)([0-9]{1,9})([^0-9.]*(?:\..*)?)")


class Shared(NamedTuple):
    trait: str  # stays the same while machines fail and recover
    words: str  # as in "on the subnet 10.0.4.0/24"
    sick: frozenset[str]
    holders: int  # sick or not


def shared_traits(machines: Sequence[Machine], sick: Set[str], least: int) -> Iterator[Shared]:
    """The most telling first. Each later one is sought among the machines that no earlier one covers."""
    holders = _holders(machines)
    sick, everyone = set(sick), {machine.name for machine in machines}
    named = set[str]()
    while len(sick) >= least and len(named) < _MOST_TRAITS:
        ranges = dict(_name_ranges(everyone, sick))
        found = []
        for place, ((trait, words), names) in enumerate(itertools.chain(holders.items(), ranges.items())):
            if len(own := sick & names) >= least and trait not in named:
                size, healthy = len(names & everyone), len(everyone) - len(sick)
                # A range is chosen to fit, out of all those that there could have been.
                tries = 20 * len(everyone) if place >= len(holders) else len(holders)
                surprise = -_log_chance(len(own), size, len(sick), len(everyone)) - math.log(tries)
                is_far_commoner = healthy and len(own) / len(sick) >= _COMMONER * (size - len(own)) / healthy
                if is_far_commoner and surprise > -math.log(_CHANCE):
                    found.append((-surprise, place, Shared(trait, words, frozenset(own), size)))
        if not found:
            return
        yield (best := min(found)[2])
        named.add(best.trait)
        sick, everyone = sick - best.sick, everyone - best.sick


def _holders(machines: Sequence[Machine]) -> dict[tuple[str, str], set[str]]:
    """Of traits that tell as much, the first is named: the site's own, then the place, then the software."""
    holders = defaultdict(set)
    for machine in machines:
        for trait in (*machine.traits, ("group", machine.group), ("subnet", _subnet(machine.address))):
            holders[trait].add(machine.name)
    wording = {"subnet": "on the subnet {}", "group": "in the group {}", "release": "with HTCondor {}"}
    wording |= {"operating system": "with {}", "kernel": "with the kernel {}"}
    places = {name: place for place, name in enumerate(wording)}
    return {
        (f"{name} {value}", wording[name].format(value) if name in wording else f"with {name} {value}"): names
        for (name, value), names in sorted(holders.items(), key=lambda each: (places.get(each[0][0], -1), each[0]))
        if value
    }


def _subnet(address: str) -> str:
    host = address.partition("?")[0].strip("<>").rpartition(":")[0]
    if host.startswith("["):
        with contextlib.suppress(ValueError):
            return str(ipaddress.ip_network(f"{host.strip('[]')}/64", strict=False))
    return f"{host.rpartition('.')[0]}.0/24" if host[:1].isdigit() else ""


def _name_ranges(everyone: Set[str], sick: Set[str]) -> Iterator[tuple[tuple[str, str], set[str]]]:
    """Runs of sick machines that are numbered in a row, with no two healthy ones side by side among them."""
    families = defaultdict(list)
    for name in everyone:
        if parts := _LAST_NUMBER.fullmatch(name):
            families[parts[1], parts[3]].append((int(parts[2]), name))
    for (prefix, suffix), numbered in sorted(families.items()):
        names = [name for _, name in sorted(numbered)]
        places = [place for place, name in enumerate(names) if name in sick]
        starts = [place for before, place in itertools.pairwise([-3, *places]) if place - before > 2]
        ends = [place for place, after in itertools.pairwise([*places, len(names) + 2]) if after - place > 2]
        for start, end in zip(starts, ends, strict=True):
            yield (f"names {prefix}*{suffix}", f"from {names[start]} to {names[end]}"), set(names[start : end + 1])


def _log_chance(both: int, holders: int, sick: int, machines: int) -> float:
    """That so many of the sick or more hold the trait, had they been drawn at random: Fisher's exact test."""

    def ways(whole: int, part: int) -> float:
        return math.lgamma(whole + 1) - math.lgamma(part + 1) - math.lgamma(whole - part + 1)

    terms = [ways(holders, n) + ways(machines - holders, sick - n) for n in range(both, min(holders, sick) + 1)]
    most = max(terms)
    return most + math.log(sum(math.exp(term - most) for term in terms)) - ways(machines, sick)
