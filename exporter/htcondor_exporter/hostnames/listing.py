"""Many host names in little room."""

import bisect
from collections.abc import Collection

from htcondor_exporter.amounts import count
from htcondor_exporter.hostnames.ranges import fold

_MOST_IN_A_PART = 1024  # bounds the search for how many fit
_NAMING_WIDTH = 60


def naming(names: Collection[str], noun: str) -> str:
    """As `3 machines (node[01-03])`."""
    return f"{count(len(names), noun)} ({brief(names, _NAMING_WIDTH)})"


def brief(names: Collection[str], width: int | None = None) -> str:
    """As ranges. Where those take more than `width`, as many names as fit (one at least), and a count of the rest."""
    whole = " ".join(fold(names))
    if width is None or len(whole) <= width or len(names) == 1:
        return whole
    ordered = sorted(names)

    def first(number: int) -> str:
        return f"{' '.join(fold(ordered[:number]))} and {len(ordered) - number:,} more"

    fitting = bisect.bisect(range(1, min(len(ordered), _MOST_IN_A_PART)), width, key=lambda number: len(first(number)))
    return first(max(1, fitting))
