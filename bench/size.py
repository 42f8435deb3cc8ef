"""How large the staged pools are, and for how long they are watched."""

from dataclasses import dataclass

from bench.ads import CPUS, Machine

CYCLE = 15  # each source is read in full once in this many polls


@dataclass(frozen=True)
class Size:
    slots: int = 100_000
    rounds: int = CYCLE
    turnovers: int = 6

    @property
    def machines(self):
        return [Machine(number) for number in range(self.slots // CPUS)]
