"""Keeping stored moments true when the host's clock is wrong, or is corrected.

Each file holds its moments by the wall clock of its last write, and a stamp of what every clock read then. Whoever
opens it works out how much time has really passed. If the wall clock says otherwise it has been stepped, and the
moments are moved by as much. So every age stays right, and every date is right whenever the wall clock is.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Self

import msgspec

from htcondor_exporter import clock
from htcondor_exporter.model.pool import Pool

Offsets = Mapping[str, float]  # each collector's clock, less the timeline
NO_OFFSETS: Offsets = MappingProxyType({})

_LEAST_STEP_SECONDS = 5  # a collector's clock is known only to a second or two
_USUAL_REBOOT_SECONDS = 1800


class Stamp(msgspec.Struct, frozen=True):
    """What the clocks read at one moment. Of a file that has no stamp, only its last moment is known, as `wall`."""

    wall: float
    step: float = 0.0  # the wall clock less the timeline
    boot_id: str = ""
    uptime: float = 0.0
    collectors: dict[str, float] = {}

    @classmethod
    def of(cls, moment: float, step: float, offsets: Offsets = NO_OFFSETS) -> Self:
        collectors = {name: moment + offset for name, offset in offsets.items()}
        return cls(moment + _as_step(step), _as_step(step), clock.boot_id(), clock.uptime_at(moment), collectors)

    @classmethod
    def now(cls, offsets: Offsets = NO_OFFSETS) -> Self:
        return cls.of(clock.now(), clock.step(), offsets)

    def step_since(self, earlier: "Stamp") -> float:
        """How far the wall clock has been stepped since then. Add it to a moment that was stored then."""
        return _as_step(self.wall - earlier.wall - self._seconds_since(earlier))

    def shares_boot_with(self, earlier: "Stamp") -> bool:
        is_later = self.uptime > earlier.uptime - _LEAST_STEP_SECONDS  # false after a virtual machine is restored
        return bool(self.boot_id) and self.boot_id == earlier.boot_id and is_later

    def needs_collector(self, earlier: "Stamp") -> bool:
        """Whether the time since then is in doubt, and a collector's clock could settle it."""
        is_plausible = 0 <= self.wall - earlier.wall <= _USUAL_REBOOT_SECONDS
        return bool(earlier.collectors) and not (self.collectors or self.shares_boot_with(earlier) or is_plausible)

    def _seconds_since(self, earlier: "Stamp") -> float:
        """How much time has really passed. Within one boot, the boot clock tells.

        Across a reboot, the wall clock or a collector's may be wrong. One that has gone backwards is ignored. Of the
        rest, the one that shows the least time is believed: too little only delays an alert, while too much makes the
        roster forget machines.
        """
        if self.shares_boot_with(earlier):
            return self.uptime - earlier.uptime
        known = self.collectors.keys() & earlier.collectors.keys()
        elapsed = [self.wall - earlier.wall, *(self.collectors[name] - earlier.collectors[name] for name in known)]
        return min((seconds for seconds in elapsed if seconds > -_LEAST_STEP_SECONDS), default=0.0)


def offsets_of(pool: Pool) -> Offsets:
    return {name: collector.offset for name, collector in pool.collectors.items()}


def _as_step(seconds: float) -> float:
    """In whole seconds, so that it does not change with each reading of the clocks."""
    return round(seconds) if abs(seconds) >= _LEAST_STEP_SECONDS else 0
