"""What the pool's CPUs are doing at this moment."""

from collections import defaultdict
from typing import NamedTuple

from htcondor_exporter.model.modes import MEANINGS, MODES
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals.machines.mode_seconds import MODE_COUNTERS
from htcondor_exporter.signals.shared.answers import no_collector_answers


class InMode(NamedTuple):
    mode: str
    meaning: str
    cpus: float
    percent: float


def cpus_now(pool: Pool) -> list[InMode]:
    """Empty while no collector answers, since the last answer would pass for the present."""
    cpus = defaultdict[str, float](float)
    for key, amount in MODE_COUNTERS(pool).current.items():
        if key.resource == "cpu" and not no_collector_answers(pool):
            cpus[key.mode] += amount
    total = sum(cpus.values())
    return [InMode(mode, MEANINGS[mode], cpus[mode], 100 * cpus[mode] / total) for mode in MODES if cpus.get(mode)]
