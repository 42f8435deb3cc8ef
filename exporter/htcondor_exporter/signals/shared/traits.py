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

_CHANCE = 0.001  # the accepted chance of naming a trait although the failures are unrelated
_COMMONER = 3  # a trait must be this many times as common among the sick as among the healthy
_MOST_TRAITS = 5
_RANGES_PER_MACHINE = 20
_LAST_NUMBER = re.compile(r"([^.]*?)([0-9]{1,9})([^0-9.]*(?:\..*)?)")

# Where several traits fit equally well, the site's own are preferred, and then these in this order.
_WORDS = {
    "subnet": "on the subnet {}",
    "group": "in the group {}",
    "release": "with HTCondor {}",
    "operating system": "with {}",
    "kernel": "with the kernel {}",
}


class Trait(NamedTuple):
    name: str  # such as "subnet"
    value: str
    name_range: tuple[str, str] | None = None  # for machines that are numbered in a row, the first and the last

    @property
    def label(self) -> str:
        """It stays the same while machines fail and recover."""
        return f"{self.name} {self.value}"

    @property
    def words(self) -> str:
        if self.name_range:
            return "from {} to {}".format(*self.name_range)
        return _WORDS[self.name].format(self.value) if self.name in _WORDS else f"with {self.label}"


class Shared(NamedTuple):
    trait: Trait
    sick: frozenset[str]
    holders: int  # how many machines have the trait, sick or not


def shared_traits(machines: Sequence[Machine], sick: Set[str], least: int) -> Iterator[Shared]:
    """The most telling first. Each later one is sought among the machines that no earlier one covers."""
    holders = _holders(machines)
    sick, everyone = set(sick), {machine.name for machine in machines}
    named = set[str]()
    while len(sick) >= least and len(named) < _MOST_TRAITS:
        best, best_chance = None, math.log(_CHANCE)
        for trait, names in itertools.chain(holders.items(), _name_ranges(everyone, sick)):
            sick_holders = sick & names
            if len(sick_holders) < least or trait.label in named:
                continue
            shared = Shared(trait, frozenset(sick_holders), len(names & everyone))
            # The more traits are tried, the likelier one fits by chance. A range is chosen from very many.
            tries = _RANGES_PER_MACHINE * len(everyone) if trait.name_range else len(holders)
            chance = _log_chance(len(shared.sick), shared.holders, len(sick), len(everyone)) + math.log(tries)
            if chance < best_chance and _is_far_commoner(shared, len(sick), len(everyone) - len(sick)):
                best, best_chance = shared, chance
        if not best:
            return
        yield best
        named.add(best.trait.label)
        sick, everyone = sick - best.sick, everyone - best.sick


def _is_far_commoner(shared: Shared, sick: int, healthy: int) -> bool:
    """Whether the trait is far commoner among the sick than among the healthy."""
    healthy_holders = shared.holders - len(shared.sick)
    return healthy > 0 and len(shared.sick) / sick >= _COMMONER * healthy_holders / healthy


def _holders(machines: Sequence[Machine]) -> dict[Trait, set[str]]:
    holders = defaultdict(set)
    for machine in machines:
        for trait in (*machine.traits, ("group", machine.group), ("subnet", _subnet(machine.address))):
            holders[trait].add(machine.name)
    ranks = {name: rank for rank, name in enumerate(_WORDS)}
    in_order = sorted(holders, key=lambda trait: (ranks.get(trait[0], -1), trait))
    return {Trait(name, value): holders[name, value] for name, value in in_order if value}


def _subnet(address: str) -> str:
    host = address.partition("?")[0].strip("<>").rpartition(":")[0]
    if host.startswith("["):
        with contextlib.suppress(ValueError):
            return str(ipaddress.ip_network(f"{host.strip('[]')}/64", strict=False))
    return f"{host.rpartition('.')[0]}.0/24" if host[:1].isdigit() else ""


def _name_ranges(everyone: Set[str], sick: Set[str]) -> Iterator[tuple[Trait, set[str]]]:
    """Ranges of sick machines that are numbered in a row, with no two healthy ones side by side among them."""
    families = defaultdict(list)
    for name in everyone:
        if parts := _LAST_NUMBER.fullmatch(name):
            families[parts[1], parts[3]].append((int(parts[2]), name))
    for (prefix, suffix), numbered in sorted(families.items()):
        names = [name for _, name in sorted(numbered)]
        indexes = [index for index, name in enumerate(names) if name in sick]
        # A gap of more than 2 ends a range. The made-up indexes at both ends lie far enough out to make such a gap.
        starts = [index for before, index in itertools.pairwise([-3, *indexes]) if index - before > 2]
        ends = [index for index, after in itertools.pairwise([*indexes, len(names) + 2]) if after - index > 2]
        for start, end in zip(starts, ends, strict=True):
            yield Trait("names", f"{prefix}*{suffix}", (names[start], names[end])), set(names[start : end + 1])


def _log_chance(both: int, holders: int, sick: int, machines: int) -> float:
    """Fisher's exact test: the log of the chance that `both` or more of the sick have the trait by coincidence."""

    def ways(whole: int, part: int) -> float:
        return math.lgamma(whole + 1) - math.lgamma(part + 1) - math.lgamma(whole - part + 1)

    overlaps = range(both, min(holders, sick) + 1)
    terms = [ways(holders, overlap) + ways(machines - holders, sick - overlap) for overlap in overlaps]
    most = max(terms)
    return most + math.log(sum(math.exp(term - most) for term in terms)) - ways(machines, sick)
