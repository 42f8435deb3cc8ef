"""How `report` and the pages write hours, shares and dates."""

from datetime import datetime


def local(moment: float | datetime) -> str:
    """With its weekday, and its zone, since a range may span a change of the clocks."""
    date = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment)
    return f"{date.astimezone():%a %-d %b %Y, %H:%M %Z}"


def hours_text(hours: float) -> str:
    if hours >= 100 or not hours:
        return f"{hours:,.0f}"
    return f"{hours:.1f}" if hours >= 1 else f"{hours:.2f}"


def share_text(share: float | None) -> str | None:
    if share is None:
        return None
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def availability_text(share: float | None) -> str | None:
    """Never rounded up to a perfect record."""
    if share is None:
        return None
    return f"{min(share, 0.9999):.2%}" if share < 1 else "100.00%"
