"""Asking a collector or a schedd only for what has changed since its last answer."""

import math
import re
from typing import NamedTuple

OVERLAP_SECONDS = 5  # stamps and clocks are known to the second, and a collector tree takes a moment
CARRIED_SECONDS = 310  # a static slot that has not been sent for longer is read again, in case it has expired
_ROUNDING_SECONDS = 2

is_plain_name = re.compile(r"[\w@.:-]+", re.ASCII).fullmatch  # one that can stand in a constraint as it is


class Since(NamedTuple):
    """The last answer, and the slots to read again whether or not they have changed."""

    answered: float
    started: float  # the daemon's start, on its own clock
    offset: float
    slots: frozenset[str]
    policies: bool = True  # whether to look for slots that refuse every job

    @property
    def stamp(self) -> int:
        """On the daemon's clock."""
        return math.floor(self.answered + self.offset - OVERLAP_SECONDS)

    def still_holds(self, started: float | None, offset: float) -> bool:
        """The daemon has not restarted, and its clock has not stepped."""
        return started is not None and max(abs(started - self.started), abs(offset - self.offset)) <= _ROUNDING_SECONDS

    def is_named(self, attribute: str) -> str:
        """A constraint. An ad is a hash table, where `member` would go through a list for every ad."""
        table = "".join([f"'{name}'=1;" for name in self.slots])
        return f"[{table}][{attribute}] =?= 1" if table else "false"
