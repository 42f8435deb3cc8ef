"""Which machines a request asks for, and in what order."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, get_args

from htcondor_exporter.config.values import LONGEST_WILD_RANGE, Pattern, any_matches, has_wildcard, split_patterns
from htcondor_exporter.errors import InputError, quoted
from htcondor_exporter.hostnames import count, expand, normalize
from htcondor_exporter.model.roster import Cause, Status
from htcondor_exporter.web.rows import Row

_ALIVE = {True: ("alive", "true"), False: ("off", "false"), None: ()}

# What machines can be filtered by. Each key is a query parameter, and each function gives a machine's values for it.
# The same values can be typed into the search box.
FACETS: dict[str, Callable[[Row], Iterable[str | None]]] = {
    "status": lambda row: (row.status,),
    "cause": lambda row: (row.cause,),
    "alive": lambda row: _ALIVE[row.alive],
    "severity": lambda row: (row.severity,),
    "alert": lambda row: row.alerts,
    "group": lambda row: (row.group,),
    "state": lambda row: (row.state,),
    "trait": lambda row: row.traits.values(),
}
# The facets that have a fixed set of values.
_CHOICES = {
    "status": (*get_args(Status), "unknown"),
    "cause": get_args(Cause),
    "alive": ("true", "false", "alive", "off"),
    "severity": ("critical", "warning"),
}
ORDERS: dict[str, Callable[[Row], Any]] = {
    "machine": lambda row: re.sub("[0-9]+", lambda number: number[0].zfill(12), row.machine),
    "state": lambda row: row.state,
    "cause": lambda row: (row.cause is None, row.cause or "", row.alive is not True),
    "since": lambda row: (row.since is None, row.since or 0),
    "group": lambda row: row.group,
}

_MOST_TERMS = 200
_MOST_NAMES = 50_000  # that ranges may expand to


def select(rows: Sequence[Row], query: Mapping[str, str]) -> list[Row]:
    """The rows that the query asks for, sorted as it asks.

    A search term that is a value of some facet filters by that facet, and any other term is taken as a name. A machine
    must have one of the wanted values of each facet, and match one of the names.
    """
    wanted = _from_parameters(query)
    names = []
    if terms := terms_of(query.get("q", "")):
        known = {facet: _known_words(rows, facet) for facet in FACETS}
        for term in terms:
            if facet := next((facet for facet, words in known.items() if term in words), ""):
                wanted[facet].add(term)
            else:
                names.append(term)
    chosen = list(filter(_matcher(names), rows)) if names else list(rows)
    for facet, words in wanted.items():
        chosen = [row for row in chosen if not words.isdisjoint(_words(row, facet))]
    order = query.get("sort", "")
    if key := ORDERS.get(order.lstrip("-")):
        chosen.sort(key=key, reverse=order.startswith("-"))
    return chosen


def terms_of(text: str) -> list[str]:
    return split_patterns(text.lower())[:_MOST_TERMS]


def _from_parameters(query: Mapping[str, str]) -> defaultdict[str, set[str]]:
    wanted = defaultdict[str, set[str]](set)
    for facet in FACETS.keys() & {name for name, text in query.items() if text}:
        wanted[facet] = set(query[facet].lower().split(",") if facet in _CHOICES else [query[facet].lower()])
        if facet in _CHOICES and (wrong := wanted[facet].difference(_CHOICES[facet])):
            raise InputError(f"{facet} cannot be {quoted(min(wrong))}; it is one of {', '.join(_CHOICES[facet])}")
    return wanted


def _known_words(rows: Sequence[Row], facet: str) -> set[str]:
    return {*_CHOICES.get(facet, ()), *(word for row in rows for word in _words(row, facet))}


def _words(row: Row, facet: str) -> list[str]:
    return [word.lower() for word in FACETS[facet](row) if word]


def _matcher(terms: Sequence[str]) -> Callable[[Row], bool]:
    """A range or a wildcard matches whole names, short or full. Any other word matches a part of a name, or a release.

    The limits are for all terms together, so that no request keeps the server busy.
    """
    whole: set[str] = set()
    wild: list[Pattern] = []
    parts: list[str] = []
    wild_name_count = 0
    for term in terms:
        name = term.rpartition("@")[2]
        with contextlib.suppress(ValueError):  # a range that is still being typed matches nothing
            if has_wildcard(name):
                wild_name_count += count(name)
                if wild_name_count <= LONGEST_WILD_RANGE:
                    wild.append(Pattern.parse(name))
            elif "[" in name:
                whole.update(expand(name, _MOST_NAMES - len(whole)))
            else:
                parts.append(normalize(name) or term)
    search = re.compile("|".join(map(re.escape, parts)) or "(?!)").search  # (?!) matches nothing
    releases = tuple(f"{part}." for part in parts)
    return lambda row: bool(
        row.machine in whole
        or row.machine.partition(".")[0] in whole
        or any_matches(wild, row.machine)
        or search(row.machine)
        or row.traits.get("release", "").startswith(releases)
    )
