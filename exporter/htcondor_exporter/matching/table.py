"""Evaluating one clause on many slots at once. A set of slots is an int, with a bit for each.

Slots that agree in all that a clause reads form a class, and the clause is evaluated once for the class. A number such
as free memory would give each slot a class of its own, so a comparison with one is looked up in sorted order.
"""

import bisect
import functools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from htcondor_exporter.matching.clauses import comparison
from htcondor_exporter.matching.texts import (
    Texts,
    evaluate,
    is_literal,
    is_true,
    number_in,
    opaque_part,
    reach,
    references,
    source_of,
)

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_STEP = 32  # a set is kept ready for this many rows and more; fewer are quick to put together
_EXACT = 2**53  # beyond it, a float and an int compare differently here and in HTCondor


def set_of(rows: Iterable[int]) -> int:
    rows = list(rows)
    if len(rows) < _STEP:
        return sum(1 << row for row in rows)
    digits = bytearray(b"0") * (max(rows) + 1)
    for row in rows:
        digits[row] = ord("1")
    return int(digits[::-1], 2)


def in_all(sets: Iterable[int], among: int) -> int:
    return functools.reduce(int.__and__, sets, among)


def in_any(sets: Iterable[int]) -> int:
    return functools.reduce(int.__or__, sets, 0)


def rows_in(members: int) -> Iterator[int]:
    digits, row = f"{members:b}"[::-1], -1
    while (row := digits.find("1", row + 1)) >= 0:
        yield row


class _Class(NamedTuple):
    source: str
    rows: list[int]
    ready: int  # `rows` as a set, if they are many; otherwise 0

    @property
    def members(self) -> int:
        return self.ready or set_of(self.rows)


class _Sorted:
    """The rows in which one attribute is a plain number, or else a plain string."""

    def __init__(self, values: Iterable[tuple[float, int]] | Iterable[tuple[str, int]]) -> None:
        self._pairs: list[tuple[float | str, int]] = sorted(values)
        self._firsts = [0]
        for start in range(0, len(self._pairs), _STEP):
            self._firsts.append(self._firsts[-1] | set_of(row for _, row in self._pairs[start : start + _STEP]))
        self.members = self._firsts[-1]

    def where(self, operator: str, value: float | str) -> int:
        below = self._first(bisect.bisect_left(self._pairs, value, key=lambda pair: pair[0]))
        up_to = self._first(bisect.bisect_right(self._pairs, value, key=lambda pair: pair[0]))
        chosen = {"<": below, "<=": up_to, "==": up_to ^ below, ">=": ~below, ">": ~up_to, "!=": ~(up_to ^ below)}
        return chosen[operator] & self.members

    def largest(self, among: int) -> float | str | None:
        return next((value for value, row in reversed(self._pairs) if among >> row & 1), None)

    def _first(self, count: int) -> int:
        steps = count // _STEP
        return self._firsts[steps] | set_of(row for _, row in self._pairs[steps * _STEP : count])


class Inputs(NamedTuple):
    """All that a clause reads, on any slot."""

    job: str  # from `source_of`
    of_job: frozenset[str]
    of_slot: frozenset[str]
    opaque: str  # as from `opaque_part`


class Table:
    def __init__(self, rows: Sequence[Texts], now: float, unread: Collection[str] = ()) -> None:
        """`unread` are attributes that jobs may have, and that were not asked for."""
        self._rows, self._now, self.unread = rows, now, unread
        self._passing: dict[tuple[str, bool, str, int], int] = {}
        self._classes = functools.cache(self._find_classes)
        self._asked_by = functools.cache(self._find_asked)
        self.numbers = functools.cache(self._sort_numbers)
        self._strings = functools.cache(self._sort_strings)

    def inputs(self, clause: str, job: Texts, *, of_slot: bool) -> Inputs:
        job_names: dict[str, None] = {}
        slot_names: set[str] = set()
        opaque = opaque_part(clause)
        left = _sought_by_slot(clause) if of_slot else _sought_by_job(clause, job)
        for name, on_slot in left:
            if on_slot and name not in slot_names:
                slot_names.add(name)
                asked, part = self._asked_by(name)
                left += [(of_job, False) for of_job in asked]
                opaque = opaque or part
            elif not on_slot and name not in job_names:
                job_names[name] = None
                text = job.get(name, "")
                left += _sought_by_job(text, job)
                opaque = opaque or opaque_part(text) or (name if name in self.unread and not text else "")
        return Inputs(source_of(job, job_names), frozenset(job_names), frozenset(slot_names), opaque)

    def passing(self, clause: str, job: Texts, inputs: Inputs, among: int, *, of_slot: bool) -> int:
        """The rows of `among` on which the clause is true."""
        key = (clause, of_slot, inputs.job, among)
        if key not in self._passing:
            passed, decided = self._compare(clause, job, among, of_slot)
            if rest := among & ~decided:
                classes = self._classes_among(inputs.of_slot, rest)
                good = [alike for alike in classes if is_true(self._evaluate(clause, alike, inputs, of_slot))]
                passed |= rest & set_of(row for alike in good if not alike.ready for row in alike.rows)
                passed |= rest & sum(alike.ready for alike in good)
            self._passing[key] = passed
        return self._passing[key]

    def sides(self, clause: str, job: Texts, *, of_slot: bool) -> tuple[str, str, str] | None:
        """A comparison turned so that the slot's attribute is first: `4 < Cpus` gives ("cpus", ">", "4"). Else None."""
        if not (found := comparison(clause)):
            return None
        left, operator, right = found
        for side, seen, other in ((left, operator, right), (right, _MIRRORED[operator], left)):
            scope, _, name = side.lower().rpartition(".")
            is_own = scope in ("my", "") if of_slot else scope == "target" or not (scope or name in job)
            if is_own and name.isidentifier() and (self.numbers(name).members or self._strings(name).members):
                return name, seen, other
        return None

    def _compare(self, clause: str, job: Texts, among: int, of_slot: bool) -> tuple[int, int]:
        """Settles a comparison from the sorted values. Gives the rows that pass, and all the rows that are settled."""
        passed = decided = 0
        if sides := self.sides(clause, job, of_slot=of_slot):
            name, operator, other = sides
            inputs = self.inputs(other, job, of_slot=of_slot)
            for alike in self._classes_among(inputs.of_slot, among):
                value = self._evaluate(other, alike, inputs, of_slot)
                if type(value) in (int, float) and abs(value) < _EXACT:
                    order = self.numbers(name)
                elif type(value) is str and value.isascii() and operator in ("==", "!="):
                    order, value = self._strings(name), value.lower()
                else:
                    decided |= alike.members & self.numbers(name).members if value is None else 0
                    continue
                passed |= alike.members & order.where(operator, value)
                decided |= alike.members & order.members
        return passed & among, decided

    def _evaluate(self, text: str, slots: _Class, inputs: Inputs, of_slot: bool) -> Any:
        own, other = (slots.source, inputs.job) if of_slot else (inputs.job, slots.source)
        return evaluate(text, own, other, self._now)

    def _classes_among(self, names: frozenset[str], among: int) -> list[_Class]:
        digits = f"{among:0{len(self._rows)}b}"[::-1] if len(self._classes(names)) > _STEP else ""
        if digits:
            return [alike for alike in self._classes(names) if any(digits[row] == "1" for row in alike.rows)]
        return [alike for alike in self._classes(names) if alike.members & among]

    def _find_classes(self, names: frozenset[str]) -> list[_Class]:
        ordered, rows = sorted(names), defaultdict(list)
        for number, row in enumerate(self._rows):
            deeper = [inner for name in ordered if references(row.get(name, "")) for inner in reach(row[name], row)[0]]
            rows[source_of(row, dict.fromkeys(ordered + deeper))].append(number)
        return [_Class(source, alike, set_of(alike) if len(alike) >= _STEP else 0) for source, alike in rows.items()]

    def _find_asked(self, name: str) -> tuple[frozenset[str], str]:
        """What this attribute of any slot asks of a job, and its opaque part."""
        asked, opaque = set[str](), ""
        for row in self._rows:
            if name in row and not is_literal(row[name]):
                own, other = reach(row[name], row)
                asked.update(other)
                opaque = opaque or next(filter(None, (opaque_part(row.get(read, "")) for read in (name, *own))), "")
        return frozenset(asked), opaque

    def _sort_numbers(self, name: str) -> _Sorted:
        values = ((number_in(row.get(name, "")), number) for number, row in enumerate(self._rows))
        return _Sorted((value, number) for value, number in values if value is not None and abs(value) < _EXACT)

    def _sort_strings(self, name: str) -> _Sorted:
        texts = ((row.get(name, ""), number) for number, row in enumerate(self._rows))
        return _Sorted((text[1:-1].lower(), number) for text, number in texts if _is_plain_string(text))


def _sought_by_job(text: str, job: Texts) -> list[tuple[str, bool]]:
    """Each name, and whether it is sought in the slot. A bare name that the job lacks falls through to it."""
    return [(name, scope == "target" or not (scope or name in job)) for name, scope, _ in references(text)]


def _sought_by_slot(text: str) -> list[tuple[str, bool]]:
    sides = {"my": (True,), "target": (False,), "": (True, False)}
    return [(name, on_slot) for name, scope, _ in references(text) for on_slot in sides[scope]]


def _is_plain_string(text: str) -> bool:
    return text.startswith('"') and text.isascii() and "\\" not in text and is_literal(text)
