"""Which machines a request asks for, and in what order."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, get_args

from htcondor_exporter.errors import InputError, quoted
from htcondor_exporter.hostnames import expand, normalize
from htcondor_exporter.model.roster import Cause, Status
from htcondor_exporter.web.rows import Row

_ALIVE = {True: ("alive", "true"), False: ("off", "false"), None: ()}

# Each is a parameter of the request, and its values are words that the search knows.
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

_TERM = re.compile(r"(?:\[[^\]]*\]|[^\s,])+")
_MOST_TERMS, _MOST_NAMES = 200, 50_000


def select(rows: Sequence[Row], query: Mapping[str, str]) -> list[Row]:
    """A machine must have one of the wanted values of each facet, and one of the wanted names."""
    wanted = defaultdict(set)
    for facet in FACETS.keys() & {name for name, text in query.items() if text}:
        wanted[facet] = set(query[facet].lower().split(",") if facet in _CHOICES else [query[facet].lower()])
        if facet in _CHOICES and (wrong := wanted[facet].difference(_CHOICES[facet])):
            raise InputError(f"{facet} cannot be {quoted(min(wrong))}; it is one of {', '.join(_CHOICES[facet])}")
    names = []
    if terms := terms_of(query.get("q", "")):
        known = {
            facet: {*_CHOICES.get(facet, ()), *(w for row in rows for w in _words(row, facet))} for facet in FACETS
        }
        for term in terms:
            if facet := next((facet for facet, words in known.items() if term in words), ""):
                wanted[facet].add(term)
            else:
                names.append(term)
    is_named = _matcher(names)
    chosen = [row for row in rows if all(not own.isdisjoint(_words(row, f)) for f, own in wanted.items())]
    chosen = [row for row in chosen if is_named(row)] if names else chosen
    order = query.get("sort", "")
    return (
        sorted(chosen, key=ORDERS[order.lstrip("-")], reverse=order[0] == "-")
        if order.lstrip("-") in ORDERS
        else chosen
    )


def terms_of(text: str) -> list[str]:
    return _TERM.findall(text.lower())[:_MOST_TERMS]


def _words(row: Row, facet: str) -> list[str]:
    return [word.lower() for word in FACETS[facet](row) if word]


def _matcher(terms: Sequence[str]) -> Callable[[Row], bool]:
    """A range matches whole names, short or full. Any other word matches a part of a name, or of a release."""
    whole, parts = set[str](), []
    for term in terms:
        if "[" in term:
            with contextlib.suppress(ValueError):
                whole.update(expand(term, _MOST_NAMES - len(whole)))
        else:
            parts.append(normalize(term.rpartition("@")[2]) or term)
    search = re.compile("|".join(map(re.escape, parts)) or "(?!)").search
    releases = tuple(f"{part}." for part in parts)
    return lambda row: bool(
        row.machine in whole
        or row.machine.partition(".")[0] in whole
        or search(row.machine)
        or row.traits.get("release", "").startswith(releases)
    )
