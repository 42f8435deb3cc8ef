"""Cutting `Requirements` into the clauses that must all be true. The bindings cannot walk an expression."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from htcondor_exporter.matching.texts import QUOTED_NAME, STRING, Texts, is_literal

_TOKEN = re.compile(
    rf"{STRING}|{QUOTED_NAME}|[(\[{{}}\])]|&&|\|\||=[?!]=|\?:|<<|>>>?|[<>=!]=|[?:<>&|^,]|\bis(?:nt)?\b", re.IGNORECASE
)
_OWN_ATTRIBUTE = re.compile(r"(?:my\.)?([a-z_]\w*)(?:\s*(?:==|=\?=| is )\s*true)?", re.IGNORECASE)
_FUNCTION = re.compile(r"\b(\w+)\s*\($")
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


class Clause(NamedTuple):
    text: str
    origin: str  # the attribute whose expression has this clause, in lower case


def clauses_of(ad: Texts, name: str = "requirements") -> list[Clause]:
    """A clause that only names another expression of the ad, as `START` does, is replaced by its clauses."""
    clauses: dict[str, Clause] = {}
    opened = {name}
    left = [Clause(text, name) for text in reversed(conjuncts(ad.get(name, "undefined")))]
    while left:
        clause = left.pop()
        inner = _named(clause.text)
        if inner in ad and inner not in opened and _can_open(clause.text, ad[inner]):
            opened.add(inner)
            left += [Clause(text, inner) for text in reversed(conjuncts(ad[inner]))]
        else:
            clauses.setdefault(clause.text, clause)
    return list(clauses.values())


@functools.lru_cache(maxsize=4096)
def conjuncts(text: str) -> tuple[str, ...]:
    """Splits at `&&`: `a && (b && c)` gives three parts, and `a && b || c` stays whole."""
    found, left = [], [text]
    while left:
        text = bare(left.pop())
        operators = [token[0] for token in _outermost(text)]
        if "&&" in operators and {"||", "?"}.isdisjoint(operators):
            left += reversed(cut(text, "&&"))
        else:
            found.append(text)
    return tuple(found)


def disjuncts(text: str) -> list[str]:
    """Splits at `||`: `a || (b || c)` gives three parts, and `a ? b : c || d` stays whole."""
    found, left = [], [text]
    while left:
        text = bare(left.pop())
        operators = [token[0] for token in _outermost(text)]
        if "||" in operators and "?" not in operators:
            left += reversed(cut(text, "||"))
        else:
            found.append(text)
    return found


@functools.lru_cache(maxsize=4096)
def comparison(text: str) -> tuple[str, str, str] | None:
    """The two sides and the operator between them, if the text is one plain comparison."""
    operators = [token[0] for token in _outermost(text)]
    if len(operators) != 1 or operators[0] not in _COMPARISONS:
        return None
    left, right = cut(text, operators[0])
    return bare(left), operators[0], bare(right)


def conditional(text: str) -> list[str] | None:
    """The three parts of `a ? b : c` or `ifThenElse(a, b, c)`, if the whole text is one of these."""
    outside, brackets = brackets_of(text)
    if outside.lower().replace(" ", "") == "ifthenelse()":
        parts = cut(brackets[0][1], ",")
        return parts if len(parts) == 3 else None
    marks = [token for token in _outermost(text) if token[0] in ("?", ":")]
    unclosed = 0
    for mark in marks:
        unclosed += 1 if mark[0] == "?" else -1
        if not unclosed:
            return [text[: marks[0].start()], text[marks[0].end() : mark.start()], text[mark.end() :]]
    return None


def brackets_of(text: str) -> tuple[str, list[tuple[str, str]]]:
    """`f(a) + (b)` gives `f() + ()`, and each outermost pair's function and contents: ("f", "a") and ("", "b")."""
    outside, brackets, start, opened = "", [], 0, 0
    for token, depth in _depths(text):
        if token[0] == "(" and depth == 1:
            opened = token.end()
            outside += text[start:opened]
        elif token[0] == ")" and depth == 0:
            function = _FUNCTION.search(outside)
            brackets.append((function[1].lower() if function else "", text[opened : token.start()]))
            start = token.start()
    return outside + text[start:], brackets


def cut(text: str, operator: str) -> list[str]:
    """Splits the text at each such operator that is outside all brackets and quotes."""
    ends = [token.start() for token in _outermost(text) if token[0] == operator]
    starts = [0, *(end + len(operator) for end in ends)]
    return [text[start:end].strip() for start, end in zip(starts, [*ends, len(text)], strict=True)]


def bare(text: str) -> str:
    """The text without parentheses around the whole."""
    text = text.strip()
    while text.startswith("(") and _first_closing(text) == len(text):
        text = text[1:-1].strip()
    return text


@functools.lru_cache(maxsize=4096)
def _named(text: str) -> str:
    found = _OWN_ATTRIBUTE.fullmatch(text)
    return found[1].lower() if found else ""


def _can_open(clause: str, inner: str) -> bool:
    """Whether a clause that names an attribute means the same as that attribute's own clauses.

    A bare `X` does. `X is true` is false if X is a number, so it does only if X is an `&&`, which gives no number.
    """
    return not is_literal(inner) and (clause.replace(".", "_").isidentifier() or len(conjuncts(inner)) > 1)


def _depths(text: str) -> Iterator[tuple[re.Match[str], int]]:
    depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        yield token, depth


def _outermost(text: str) -> Iterator[re.Match[str]]:
    return (token for token, depth in _depths(text) if depth == 0 and token[0][0] not in "\"')]}")


def _first_closing(text: str) -> int:
    return next((token.end() for token, depth in _depths(text) if depth == 0), 0)
