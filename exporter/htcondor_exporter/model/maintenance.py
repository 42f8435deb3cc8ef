"""A maintenance window: a time in which a machine or a central daemon is not expected to work."""

import msgspec


class Window(msgspec.Struct, frozen=True, gc=False):
    machine: str  # or the name of a central daemon, or of its host
    start: float = 0.0
    until: float | None = None  # None for a mark in the config or an inventory that has no end
    reason: str = ""
    who: str = ""

    @property
    def text(self) -> str:
        return f"{self.reason} ({self.who})" if self.who else self.reason

    def covers(self, moment: float) -> bool:
        return self.start <= moment and (self.until is None or moment < self.until)
