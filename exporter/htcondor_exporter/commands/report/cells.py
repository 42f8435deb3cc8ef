"""How the report writes its tables."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from htcondor_exporter.render.columns import columns

_MOST_ROWS = 15

Row = Sequence[str | None]
Item = TypeVar("Item")


def table(
    title: str, header: Sequence[str], items: Sequence[Item], row_of: Callable[[Item], Row], whole: bool
) -> Iterator[str]:
    shown = items if whole else items[:_MOST_ROWS]
    if items:
        yield from ("", title, *(f"  {line}" for line in columns([header, *map(row_of, shown)])))
    if len(shown) < len(items):
        yield f"  and {len(items) - len(shown):,} more; --all prints them"
