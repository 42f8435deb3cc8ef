"""Host ranges such as `node[001-128]`: expanding them, and folding names back into them."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

MACHINE_LIMIT = 1_000_000

_BRACKET = re.compile(r"\[([^\[\]]*)\]")
_IPV6 = re.compile(r"(?:\w+://)?\[(?=[^\]]*::|(?:[^\]:]*:){6})[^\[\]]*\][^\[\]]*")
_SPAN = re.compile(r"([0-9]{1,18}|[A-Za-z])(?:[-:]([0-9]{1,18}|[A-Za-z])(?:[:/]([0-9]{1,9}))?)?")
_NUMBER = re.compile(r"([0-9]{1,18})")


class _Span(NamedTuple):
    values: range
    spelling: str  # a format specification: zero-padded numbers, or letters


def expand(pattern: str, limit: int = MACHINE_LIMIT) -> Iterator[str]:
    """The names of a pattern, spelled as given. Raises ValueError at once for nonsense or more than `limit` names."""
    texts, brackets = _parse(pattern)
    if _size(brackets) > limit:
        raise ValueError(f"the range stands for more than {limit:,} machines")
    choices = [texts[:1]]
    for spans, text in zip(brackets, texts[1:], strict=True):
        choices += [format(value, span.spelling) for span in spans for value in span.values], [text]
    return map("".join, itertools.product(*choices))


def count(pattern: str) -> int:
    """How many names `expand` would give."""
    return _size(_parse(pattern)[1])


def fold(names: Iterable[str]) -> list[str]:
    """Patterns that expand to exactly these names, in natural order."""
    patterns = []
    shapes: defaultdict[tuple[str, ...], list[tuple[str, ...]]] = defaultdict(list)
    for name in set(names):
        parts = [name] if ":" in name else _NUMBER.split(name)
        shapes[tuple(parts[::2])].append(tuple(parts[1::2]))
    for texts, rows in shapes.items():
        for row in _merge_columns(rows):
            patterns.append("".join(itertools.chain(*zip(texts, (*row, ""), strict=True))))
    return sorted(patterns, key=_natural_order)


def _parse(pattern: str) -> tuple[list[str], list[list[_Span]]]:
    """The plain texts, and the brackets between them."""
    if not pattern:
        raise ValueError("the name is empty")
    if _IPV6.fullmatch(pattern):
        return [pattern], []
    parts = _BRACKET.split(pattern)
    if any("[" in text or "]" in text for text in parts[::2]):
        raise ValueError("the brackets do not pair up")
    return parts[::2], [[_span(item.strip()) for item in inside.split(",")] for inside in parts[1::2]]


def _span(item: str) -> _Span:
    match = _SPAN.fullmatch(item)
    if not match:
        raise ValueError("a range is written like [001-128], [1,3,7-9], [01:50:2] or [a:f]")
    first, last, stride = match[1], match[2] or match[1], int(match[3] or 1)
    if first.isdigit() and last.isdigit():
        start, end, spelling = int(first), int(last), f"0{len(first)}d"
        if start <= end and format(end, spelling) != last:
            raise ValueError(f"the ends of [{item}] are padded differently")
    elif first.isalpha() and last.isalpha() and first.islower() == last.islower():
        start, end, spelling = ord(first), ord(last), "c"
    else:
        raise ValueError(f"the ends of [{item}] are not of one kind")
    if start > end or not stride:
        raise ValueError(f"[{item}] does not count upwards")
    return _Span(range(start, end + 1, stride), spelling)


def _size(brackets: list[list[_Span]]) -> int:
    return math.prod(sum(len(span.values) for span in spans) for spans in brackets)


def _merge_columns(rows: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Join rows of numbers that differ in one column only, starting with the column that varies most."""
    variety = sorted(((len(set(cells)), column) for column, cells in enumerate(zip(*rows, strict=True))), reverse=True)
    for distinct, column in variety:
        if distinct == 1:
            break
        alike = defaultdict(list)
        for row in rows:
            alike[row[:column], row[column + 1 :]].append(row[column])
        rows = [(*before, _bracket(numbers), *after) for (before, after), numbers in alike.items()]
    return rows


def _bracket(numbers: list[str]) -> str:
    if len(numbers) == 1:
        return numbers[0]
    runs: list[list[str]] = []
    for number in sorted(numbers, key=lambda digits: (len(digits), digits)):
        if runs and number == str(int(runs[-1][1]) + 1).zfill(len(runs[-1][0])):
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return "[" + ",".join(first if first == last else f"{first}-{last}" for first, last in runs) + "]"


def _natural_order(pattern: str) -> tuple[str, str]:
    return _NUMBER.sub(lambda number: number[0].zfill(18), pattern.replace("[", "")), pattern
