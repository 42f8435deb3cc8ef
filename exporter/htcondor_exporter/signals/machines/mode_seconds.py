"""Every second of every known CPU and GPU, by its mode. These counters outlast a restart of the exporter."""

from collections import defaultdict
from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.modes import MODES
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals.shared.declaring import Remembered
from htcondor_exporter.state.mode_counters import ModeCounters, count_modes

_LABELS = ("machine_group", "mode")
SECONDS = {
    "cpu": Metric(
        "cpu_seconds_total",
        f"The time of all known CPUs. Each second has one mode: {', '.join(MODES)}."
        " Use is an estimate, from TotalCondorLoadAvg and TotalLoadAvg.",
        _LABELS,
    ),
    "gpu": Metric(
        "gpu_seconds_total",
        "The time of all known GPUs by mode, in groups that have any. Use is an estimate, from GPUsAverageUsage.",
        _LABELS,
    ),
}

MODE_COUNTERS = Remembered("modes", ModeCounters, count_modes)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    """Every mode has a series from the start, at 0, since Prometheus would miss the first step of a new one."""
    totals = defaultdict[tuple[str, str], dict[str, float]](lambda: dict.fromkeys(MODES, 0.0))
    for (group, resource, mode, _), seconds in MODE_COUNTERS(pool).seconds.items():
        by_mode = totals[group, resource]
        by_mode[mode] = by_mode.get(mode, 0.0) + seconds
    for (group, resource), by_mode in totals.items():
        yield from (SECONDS[resource](round(seconds, 3), group, mode) for mode, seconds in by_mode.items())
