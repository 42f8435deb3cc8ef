"""The two ends of a range of the history, as people write them."""

import contextlib

from htcondor_exporter.dates import LAST_MOMENT, Period, read_date
from htcondor_exporter.durations import Duration
from htcondor_exporter.errors import quoted


def read_when(text: str, now: float) -> Period:
    """A duration is so long before `now`. Raises ValueError with the cause."""
    with contextlib.suppress(ValueError):
        ago = max(1.0, now - Duration.parse(text))
        return Period(ago, ago)
    if len(text) < len("1/1/26"):
        raise ValueError(f"{quoted(text)} is no duration or time; write 3d, 12h or 2026-03-01")
    found = read_date(text)
    if not 0 < found.start < LAST_MOMENT:
        raise ValueError(f"{quoted(text)} is not a time between 1970 and 2242")
    return found
