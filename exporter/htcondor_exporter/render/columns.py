"""Tables and dates for a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from htcondor_exporter.dates import LAST_MOMENT
from htcondor_exporter.text import printable


def columns(rows: Iterable[Sequence[str | None]]) -> Iterator[str]:
    cells = [[printable(cell or "-") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def date_of(moment: float) -> datetime | None:
    """In UTC, as JSON and CSV give it."""
    return datetime.fromtimestamp(round(moment), UTC) if 0 < moment < LAST_MOMENT else None


def written(date: datetime | None) -> str:
    """In local time. Each date has its zone, since a table may span a change of the clocks."""
    return f"{date.astimezone():%Y-%m-%d %H:%M %Z}" if date else ""


def csv_cell(text: str) -> str:
    """A spreadsheet would run a name that starts like a formula."""
    return ("'" if text.lstrip().startswith(("=", "+", "-", "@")) else "") + printable(text)
