"""Where the hours went, as a stack of modes for each cell of the axis."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from htcondor_exporter.web.history.axis import Cell

_ROUND_FIGURES = (1, 1.2, 1.6, 2, 2.4, 3.2, 4, 5, 6, 8, 10)


class Bar(NamedTuple):
    cell: Cell
    hours: Mapping[str, float]  # by mode
    total: float


class Bars(NamedTuple):
    unit: str
    bars: list[Bar]
    hours: dict[str, float]  # of the whole range, for the modes that have any
    top: float  # the hours at the top of the picture


def bars_of(
    unit: str, cells: Sequence[Cell], by_cell: Sequence[Mapping[str, float]], whole: Mapping[str, float]
) -> Bars | None:
    bars = [Bar(cell, hours, sum(hours.values())) for cell, hours in zip(cells, by_cell, strict=True)]
    if not (highest := max(bar.total for bar in bars)):
        return None
    power = 10.0 ** math.floor(math.log10(highest))
    top = next((power * figure for figure in _ROUND_FIGURES if power * figure >= highest), highest)
    return Bars(unit, bars, {mode: hours for mode, hours in whole.items() if hours}, top)
