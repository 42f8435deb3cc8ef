"""The machines of one poll, indexed by their names and by every word that the list prints of them."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, get_args

from htcondor_exporter.config.values import split_patterns
from htcondor_exporter.model.collector import Refusal
from htcondor_exporter.model.roster import Cause, Status
from htcondor_exporter.signals import ALERTS
from htcondor_exporter.web.rows import Row

Words = tuple[str, ...]

IN_GRACE = "within its grace period"
OUT_OF_SIGHT = "out of sight"

_ALIVE = {True: ("alive", "true"), False: ("off", "false"), None: ()}
_LEADING_ZEROS = re.compile("(?<![0-9])0+(?=[0-9])")


class Facet(NamedTuple):
    values: Callable[[Row], Iterable[str | None]]
    label: str
    choices: Sequence[str] = ()  # the values that it can have; none if the site names them
    is_strict: bool = False  # any other value is a mistake


# What machines can be filtered by. Each key is a query parameter, and its values can be typed into the search box.
FACETS = {
    "status": Facet(lambda row: (row.status,), "status", (*get_args(Status), "unknown"), is_strict=True),
    "cause": Facet(lambda row: (row.cause,), "cause", get_args(Cause), is_strict=True),
    "alive": Facet(lambda row: _ALIVE[row.alive], "host's state", ("true", "false", "alive", "off"), is_strict=True),
    "severity": Facet(lambda row: (row.severity,), "severity", ("critical", "warning"), is_strict=True),
    "alert": Facet(lambda row: row.alerts, "alert", [alert.name for alert in ALERTS]),
    "state": Facet(
        lambda row: (row.state,),
        "state",
        ["cannot tell", *filter(None, get_args(Refusal)), *(on.tile for on in ALERTS if "machine" in on.subject)],
    ),
    "remark": Facet(
        lambda row: (
            IN_GRACE if row.grace_until else None,
            OUT_OF_SIGHT if row.status == "unknown" else None,
            row.last_status and f"was {row.last_status}",
        ),
        "remark",
        [IN_GRACE, OUT_OF_SIGHT, *(f"was {status}" for status in get_args(Status))],
    ),
    "group": Facet(lambda row: (row.group,), "group"),
    "trait": Facet(lambda row: row.traits.values(), "trait"),
    "release": Facet(lambda row: _series_of(row.traits.get("release", "")), "release"),
}


class Catalog:
    """A machine is given as its position in `rows`."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows

    @functools.cached_property
    def by_name(self) -> dict[str, list[int]]:
        """By full and by short name."""
        return _index((row.machine, short(row.machine)) for row in self.rows)

    @functools.cached_property
    def by_unpadded_name(self) -> dict[str, list[int]]:
        names = (unpadded(row.machine) for row in self.rows)
        return _index((name, short(name)) for name in names)

    @functools.cached_property
    def by_words(self) -> dict[Words, dict[str, list[int]]]:
        """For each value, the facets that have it, and the machines of each."""
        found: defaultdict[Words, dict[str, list[int]]] = defaultdict(dict)
        for name, facet in FACETS.items():
            machines = {choice: list[int]() for choice in facet.choices} | _index(map(facet.values, self.rows))
            for value, positions in machines.items():
                found[words_of(value)].setdefault(name, []).extend(positions)
        return dict(found)

    def having(self, facet: str, words: Words) -> list[int]:
        return self.by_words.get(words, {}).get(facet, [])

    def named(self, name: str) -> list[int]:
        """Leading zeros count only if a machine has just that spelling."""
        return self.by_name.get(name) or self.by_unpadded_name.get(unpadded(name), [])


def words_of(text: str) -> Words:
    """The list prints `host_unreachable` as two words, and a colon after `critical`."""
    return tuple(word.rstrip(":") for word in split_patterns(text.lower().replace("_", " ")))


def short(name: str) -> str:
    return name.partition(".")[0]


def unpadded(name: str) -> str:
    return _LEADING_ZEROS.sub("", name)


def _series_of(release: str) -> list[str]:
    """24.0.12 belongs to 24 and to 24.0."""
    return [release[:end] for end, letter in enumerate(f"{release}.") if letter == "."]


def _index(keys_by_position: Iterable[Iterable[str | None]]) -> dict[str, list[int]]:
    index = defaultdict(list)
    for position, keys in enumerate(keys_by_position):
        for key in set(keys):
            if key:
                index[key].append(position)
    return dict(index)
