"""Which machines a request asks for, and in what order."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import Any, NamedTuple

from htcondor_exporter.errors import InputError, quoted
from htcondor_exporter.web.catalog import FACETS, Catalog, words_of
from htcondor_exporter.web.rows import Row
from htcondor_exporter.web.search import Term, term_for, terms_of

ORDERS: dict[str, Callable[[Row], Any]] = {
    "machine": lambda row: re.sub("[0-9]+", lambda number: number[0].zfill(12), row.machine),
    "state": lambda row: row.state,
    "cause": lambda row: (row.cause is None, row.cause or "", row.alive is not True),
    "since": lambda row: (row.state == "present", row.state_since is None, row.state_since or 0),
    "group": lambda row: row.group,
}


class Selection(NamedTuple):
    filters: list[Term]  # from the query's parameters
    terms: list[Term]  # from the search box
    rows: list[Row]
    asks_for_state: bool  # which cannot be told of a machine that is out of sight
    unseen: int  # how many more might match, if their state could be told


def select(catalog: Catalog, query: Mapping[str, str], *, as_last_seen: bool = False) -> Selection:
    """A machine must match one term of each kind: one of the names, one of the groups, and so on.

    With `as_last_seen`, a machine that is out of sight also matches the status that it last had.
    """
    filters, terms = list(_filters(query, catalog)), terms_of(query.get("q", ""), catalog)
    every, everyone = [*filters, *terms], set(range(len(catalog.rows)))
    chosen = _matching(everyone, [_or_last_seen(term, catalog) for term in every] if as_last_seen else every)
    unseen = set[int]()
    asks_for_state = any(not (term.is_lasting or _asks_for_the_unseen(term)) for term in every)
    if asks_for_state:
        out_of_sight = set(catalog.having("status", ("unknown",)))
        unseen = _matching(out_of_sight, [term for term in every if term.is_lasting]) - chosen
    rows = [catalog.rows[position] for position in sorted(chosen)]
    if order := query.get("sort"):
        if order.lstrip("-") not in ORDERS:
            raise _not_one_of("sort", order, ORDERS)
        rows.sort(key=ORDERS[order.lstrip("-")], reverse=order.startswith("-"))
    return Selection(filters, terms, rows, asks_for_state, len(unseen))


def _filters(query: Mapping[str, str], catalog: Catalog) -> Iterator[Term]:
    """Each one's text is what to type into the search box for it."""
    for name, facet in FACETS.items():
        if not (text := query.get(name)):
            continue
        for value in dict.fromkeys(text.lower().split(",")) if facet.is_strict else [text]:
            if facet.is_strict and value not in facet.choices:
                raise _not_one_of(name, value, facet.choices)
            is_plain = facet.choices and value not in ("true", "false", "unknown")
            yield term_for(value if is_plain else f"{name}:{value}", [name], words_of(value), catalog)


def _matching(machines: Set[int], terms: Iterable[Term]) -> set[int]:
    kinds = defaultdict[str, set[int]](set)
    for term in terms:
        kinds["state" if term.facet == "status" else term.facet] |= term.machines  # the list has one column for both
    return set(machines).intersection(*kinds.values())


def _or_last_seen(term: Term, catalog: Catalog) -> Term:
    were_so = catalog.having("remark", ("was", *_value_of(term))) if term.facet == "status" else ()
    return term._replace(machines={*term.machines, *were_so})


def _asks_for_the_unseen(term: Term) -> bool:
    return term.facet in ("status", "state") and _value_of(term) in (("unknown",), ("cannot", "tell"))


def _value_of(term: Term) -> tuple[str, ...]:
    return words_of(term.text.lower().removeprefix("status:").removeprefix("state:"))


def _not_one_of(parameter: str, value: str, choices: Iterable[str]) -> InputError:
    return InputError(f"{parameter} cannot be {quoted(value)}; it is one of {', '.join(choices)}")
