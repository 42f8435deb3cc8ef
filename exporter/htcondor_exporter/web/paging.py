"""Long lists, a page at a time."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from htcondor_exporter.errors import InputError, quoted


class Listing(NamedTuple):
    """The part of a list that is shown."""

    rows: Sequence[Any]
    total: int
    page: int = 1
    pages: int = 1


def page_asked_for(query: Mapping[str, str]) -> int:
    digits = query.get("page") or "1"
    if not (digits.isdecimal() and len(digits) < 10 and int(digits)):
        raise InputError(f"page cannot be {quoted(digits)}; it is a whole number, from 1 up")
    return int(digits)


def paged(page: int, *lists: tuple[Sequence[object], int]) -> list[Listing]:
    """That page of each list, given with its rows per page. The lists are turned together."""
    pages = max(1, *(math.ceil(len(rows) / size) for rows, size in lists))
    page = min(page, pages)  # a list may shrink under an open page
    return [Listing(rows[(page - 1) * size : page * size], len(rows), page, pages) for rows, size in lists]
