"""How the words in the search box are read.

The longest run of words that is a value comes first, such as `black hole` or `Rack A`. A single word is, in this order:
a machine's whole name; one of our own words, such as `off`; a part of a name; a group, trait or release; a part of a
domain; one word of a value. `group:gpu` or `name:off` settles it.
"""

from collections.abc import Collection, Iterator, Sequence, Set
from typing import NamedTuple

from htcondor_exporter.config.values import LONGEST_WILD_RANGE, Pattern, has_wildcard, split_patterns
from htcondor_exporter.errors import InputError
from htcondor_exporter.hostnames import count, expand, match_names, normalize
from htcondor_exporter.hostnames.listing import brief
from htcondor_exporter.web.catalog import FACETS, Catalog, Words, short, unpadded, words_of

NAME = "name"

_MOST_WORDS = 200
_MOST_NAMES = 50_000  # that all ranges together may stand for
_LONGEST_VALUE = 16  # in words
_REMARK_WIDTH = 80


class Term(NamedTuple):
    """One or more words, and what they were taken for."""

    text: str  # as it was typed
    facet: str  # or NAME
    reading: str  # such as "a part of a name"
    machines: Set[int] = frozenset()
    remark: str = ""
    otherwise: str = ""  # what to type for another reading that finds other machines

    @property
    def is_lasting(self) -> bool:
        """Whether it can be told of a machine that is out of sight."""
        return self.facet in (NAME, "group", "trait", "release", "remark")


def terms_of(text: str, catalog: Catalog) -> list[Term]:
    typed = split_patterns(text)
    if len(typed) > _MOST_WORDS:
        raise InputError(f"a search takes at most {_MOST_WORDS} words; write many names as a range, like node[001-500]")
    return list(_Reader(catalog).read(typed))


def term_for(text: str, facets: Sequence[str], words: Words, catalog: Catalog) -> Term:
    """The machines that have that value in any of these facets."""
    machines, used = set[int](), []
    for facet in facets:
        if more := set(catalog.having(facet, words)) - machines:
            machines |= more
            used.append(facet)
    used = used or [facets[0]]
    return Term(text, used[0], " or ".join(_with_article(FACETS[facet].label) for facet in used), machines)


def name_in(text: str) -> str:
    """Of a slot's name, an address with a port, or a URL."""
    name = text.lower().removeprefix(f"{NAME}:").rpartition("@")[2]
    return name.rstrip(".") if "[" in name and "::" not in name else normalize(name) or text.lower()


def full_name(name: str, known: Collection[str]) -> str | None:
    """The one known machine that has this full or short name."""
    return name if name in known else match_names([name_in(name)], known)[0].get(name_in(name))


class _Reader:
    """The limits on ranges are for all words together, so that no request keeps the server busy."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._names_left = {False: _MOST_NAMES, True: LONGEST_WILD_RANGE}  # by whether there is a wildcard

    def read(self, typed: Sequence[str]) -> Iterator[Term]:
        while typed:
            for length in range(min(len(typed), _LONGEST_VALUE), 0, -1):
                if value := self._value(" ".join(typed[:length])):
                    break
            yield value if value and length > 1 else self._single(typed[0], value)
            typed = typed[length:]

    def _value(self, text: str) -> Term | None:
        facet, colon, rest = text.lower().partition(":")
        if colon and facet in FACETS and facet in self._catalog.by_words.get(words_of(rest), ()):
            return term_for(text, [facet], words_of(rest), self._catalog)
        facets = [*self._catalog.by_words.get(words_of(text), ())]
        return term_for(text, facets, words_of(text), self._catalog) if facets else None

    def _single(self, word: str, value: Term | None) -> Term:
        name = name_in(word)
        if not value and (has_wildcard(name) or "[" in name):
            return self._pattern(word, name)
        catalog = self._catalog
        part = {position for position, row in enumerate(catalog.rows) if name in row.machine}
        in_short_name = "." in name or any(name in short(catalog.rows[position].machine) for position in part)
        machines = part.union(catalog.named(name))
        is_whole = machines == set(catalog.by_unpadded_name.get(unpadded(name), ()))
        named = Term(word, NAME, "a name" if is_whole else "a part of a name", machines)
        if not value:
            return named if machines or name != word.lower() else self._word_of_a_value(word) or named
        is_ours = bool(FACETS[value.facet].choices)
        if name in catalog.by_name or (machines and in_short_name and not is_ours):
            return named._replace(otherwise=f"{value.facet}:{word}" if value.machines - machines else "")
        return value._replace(otherwise=f"{NAME}:{word}" if in_short_name and machines - value.machines else "")

    def _word_of_a_value(self, word: str) -> Term | None:
        """As `unreachable` is."""
        by_words = self._catalog.by_words
        values = [words for words in by_words if word.lower() in words]
        for name, facet in FACETS.items():
            if machines := {position for words in values for position in self._catalog.having(name, words)}:
                return Term(word, name, f"a part of {_with_article(facet.label)}", machines)
        return None

    def _pattern(self, word: str, pattern: str) -> Term:
        """It matches whole names, short or full."""
        is_wild = has_wildcard(pattern)
        term = Term(word, NAME, "a pattern of names" if is_wild else "a range of names")
        try:
            size = count(pattern)
        except ValueError as error:
            return term._replace(remark=str(error))
        if size > self._names_left[is_wild]:
            most = f"{_MOST_NAMES:,} names in all, or {LONGEST_WILD_RANGE:,} with wildcards"
            return term._replace(remark=f"the ranges of a search may stand for {most}")
        self._names_left[is_wild] -= size
        if is_wild:
            matches = Pattern(pattern).matches
            return term._replace(machines={at for at, row in enumerate(self._catalog.rows) if matches(row.machine)})
        found = {name: self._catalog.named(name) for name in expand(pattern)}
        machines = {position for positions in found.values() for position in positions}
        unknown = [name for name, positions in found.items() if not positions] if machines else []
        return term._replace(machines=machines, remark=f"none is named {brief(unknown, _REMARK_WIDTH)}" * bool(unknown))


def _with_article(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"
