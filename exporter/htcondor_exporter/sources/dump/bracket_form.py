"""`-long:new`: `[ Name = value; ... ]`."""

import re

from htcondor_exporter.sources.dump.document import Document, RawAd
from htcondor_exporter.sources.dump.expressions import NAME, checked, unwrapped

# A mail program may have wrapped a string over several lines. But a line that ends in `;` or `,` ends an attribute,
# so a string that is still open there has lost its closing quote.
_STRING = r'"[^"\\\n]*(?:(?:\\.|(?<![;,])(?<![;,] )\n)[^"\\\n]*)*"'
# A member with no brackets or escapes, which can be skipped in one step.
_FLAT_MEMBER = re.compile(r'[^"\[\]{};,]*(?:"[^"\\\n]*"[^"\[\]{};,]*)?(?=[;,])')
_TOKEN = re.compile(rf"{_STRING}|[\[\]{{}};,]")
_ATTRIBUTE = re.compile(rf"\s*(?:({NAME})|'([^'\\]+)')\s*=(.*)", re.DOTALL)
_DEPTH_CHANGE = {"[": 1, "{": 1, "]": -1, "}": -1}


def source_of(value: str) -> str | None:
    return checked(unwrapped(value.strip()))


def read_ad(document: Document, start: int) -> tuple[RawAd[str], int]:
    members, end = split_members(document, start, ";")
    values = {}
    for offset, member in members:
        if attribute := _ATTRIBUTE.match(member):
            values[attribute[1] or attribute[2]] = attribute[3]
        else:
            warn_of_member(document, offset, member)
    return RawAd(start, values), end


def split_members(document: Document, start: int, separator: str) -> tuple[list[tuple[int, str]], int]:
    """Split the bracket that opens at `start` at each `separator` that is not nested or in a string.

    Returns each member with its offset, and the offset after the closing bracket.
    """
    text = document.text
    members = []
    depth, first = 1, start + 1
    position = first
    while True:
        if position == first and (flat := _FLAT_MEMBER.match(text, position)):
            position = flat.end()
        if not (token := _TOKEN.search(text, position)):
            raise document.cut_off(start, "the ad that starts here never ends")
        position = token.end()
        depth += _DEPTH_CHANGE.get(token[0], 0)
        if depth == 0 or (depth == 1 and token[0] == separator):
            members.append((first, text[first : token.start()]))
            first = position
        if depth == 0:
            return members, position


def warn_of_member(document: Document, offset: int, member: str) -> None:
    """Warn that a member cannot be read, unless it is only white space."""
    if stripped := member.lstrip():
        document.warn(offset + len(member) - len(stripped), "an attribute cannot be read, and was left out")
