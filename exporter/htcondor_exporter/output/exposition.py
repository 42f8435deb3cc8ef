"""Samples as Prometheus's two text formats."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from prometheus_client import exposition
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.metrics_core import Metric as Family
from prometheus_client.openmetrics import exposition as openmetrics

from htcondor_exporter.metrics import PREFIX, Metric, Sample

_END = b"# EOF\n"


class Exposition(NamedTuple):
    text: bytes
    openmetrics: bytes

    def then(self, other: "Exposition") -> "Exposition":
        return Exposition(self.text + other.text, self.openmetrics.removesuffix(_END) + other.openmetrics)


class _Families(list[Family]):
    def collect(self) -> Iterable[Family]:
        return self


def expose(samples: Iterable[Sample]) -> Exposition:
    series: defaultdict[Metric, dict[tuple[str, ...], float]] = defaultdict(dict)
    for metric, labels, value in samples:
        series[metric][labels] = value  # so no series can appear twice
    families = _Families()
    for metric in sorted(series, key=lambda metric: metric.name):
        kind = CounterMetricFamily if metric.kind == "counter" else GaugeMetricFamily
        family = kind(PREFIX + metric.name, metric.help, labels=metric.labels)
        for labels, value in sorted(series[metric].items()):
            family.add_metric(labels, value)
        families.append(family)
    return Exposition(exposition.generate_latest(families), openmetrics.generate_latest(families))  # type: ignore[no-untyped-call]
