"""The CPU and GPU time that outages cost. These counters outlast a restart of the exporter."""

from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.config.thresholds import minutes
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals.shared.declaring import Remembered, Threshold
from htcondor_exporter.state.outages import OUTAGE_CAUSES, Outages, watch_outages

_LABELS = ("machine_group", "cause")
LOST_CPU = Metric("lost_cpu_seconds_total", "CPU time that was expected and could not work, grace included.", _LABELS)
LOST_GPU = Metric(
    "lost_gpu_seconds_total",
    "GPU time that was expected and could not work, grace included; only in groups that have GPUs.",
    _LABELS,
)
EXPECTED_CPU = Metric(
    "expected_cpu_seconds_total", "CPU time that was expected while the pool was watched.", ("machine_group",)
)

FLAPPING_WINDOW = Threshold(
    "flapping_window", minutes(60), "A machine's restarts, dropouts and requeued jobs are counted over this time"
)

OUTAGES = Remembered(
    "outages", Outages, lambda before, pool, config: watch_outages(before, pool, config, FLAPPING_WINDOW(config))
)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    """Every cause has a series from the start, at 0.

    An outage is dated back, so its first step is its largest. Prometheus would miss that step in a new series.
    """
    outages = OUTAGES(pool)
    for group, expected in outages.expected.items():
        yield EXPECTED_CPU(round(expected, 3), group)
        for cause in OUTAGE_CAUSES:
            cpu, gpu = outages.lost[group].get(cause, (0, 0))
            yield LOST_CPU(round(cpu, 3), group, cause)
            if group in outages.with_gpus:
                yield LOST_GPU(round(gpu, 3), group, cause)
