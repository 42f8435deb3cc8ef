"""How the report writes its figures and tables."""

from collections.abc import Iterator, Sequence

from htcondor_exporter.render.columns import columns

_MOST_ROWS = 15

Row = Sequence[str | None]


def table(title: str, header: Sequence[str], rows: Sequence[Row], whole: bool) -> Iterator[str]:
    shown = rows if whole else rows[:_MOST_ROWS]
    if rows:
        yield from ("", title, *(f"  {line}" for line in columns([header, *shown])))
    if len(shown) < len(rows):
        yield f"  and {len(rows) - len(shown):,} more; --all prints them"


def hours_text(hours: float) -> str:
    if hours >= 100 or not hours:
        return f"{hours:,.0f}"
    return f"{hours:.1f}" if hours >= 1 else f"{hours:.2f}"
