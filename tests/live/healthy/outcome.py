"""How a pool's trial ended."""

import textwrap
from dataclasses import dataclass, field
from typing import NamedTuple


class Alarm(NamedTuple):
    alert: str
    severity: str
    second: float
    text: str

    def __str__(self):
        return f"{self.alert} ({self.severity}) after {self.second:.0f} s:\n{textwrap.indent(self.text, '    ')}"


@dataclass
class Outcome:
    alarms: list[Alarm] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # what could not be staged, or was not seen
    crashes: list[str] = field(default_factory=list)  # the logs that show one; such a pool was not healthy
    proven: list[str] = field(default_factory=list)  # the features that took effect
    seconds: float = 0
    cpu_seconds: float = 0

    @property
    def result(self):
        if self.alarms and not self.crashes:
            return "ALARM"
        return "NOT STAGED" if self.doubts or self.crashes else "quiet"

    def __str__(self):
        doubts = [*(f"a daemon crashed, says {log}" for log in self.crashes), *self.doubts]
        return "\n".join([*map(str, self.alarms), *(f"Not staged: {doubt}" for doubt in doubts)])
