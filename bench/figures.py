"""A measured figure, and the target that it has to meet."""

from typing import NamedTuple


class Figure(NamedTuple):
    name: str
    value: float
    unit: str = ""
    at_most: float | None = None
    exactly: float | None = None

    @property
    def missed(self):
        if self.exactly is not None:
            return self.value != self.exactly
        return self.at_most is not None and not self.value <= self.at_most

    def __str__(self):
        line = f"  {self.name:<58}{_number(self.value):>11} {self.unit:<3}"
        for words, target in (("at most", self.at_most), ("exactly", self.exactly)):
            if target is not None:
                return f"{line}{words} {_number(target):<11}{'MISSED' if self.missed else 'met'}"
        return line.rstrip()


def _number(value):
    return f"{value:,.0f}" if value >= 100 or float(value).is_integer() else f"{value:.2f}"
