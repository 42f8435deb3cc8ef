"""Samples as Prometheus's two text formats."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from prometheus_client import exposition
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.metrics_core import Metric as Family
from prometheus_client.openmetrics import exposition as open_exposition
from prometheus_client.utils import floatToGoString

from htcondor_exporter.bugs import Bugs, Part, contained
from htcondor_exporter.model.metrics import PREFIX, Metric, Sample

_END = b"# EOF\n"
_WRITING = Part("exposition", "cannot write some of its metrics")


class Exposition(NamedTuple):
    text: bytes
    openmetrics: bytes

    def then(self, other: "Exposition") -> "Exposition":
        return Exposition(self.text + other.text, self.openmetrics.removesuffix(_END) + other.openmetrics)


def expose(samples: Iterable[Sample], bugs: Bugs = None) -> Exposition:
    """The formats differ only in their headers, so each series is written once, for both."""
    series: defaultdict[Metric, dict[tuple[str, ...], float]] = defaultdict(dict)
    for metric, labels, value in samples:
        series[metric][labels] = value  # so no series can appear twice
    text, openmetrics = [], []
    for metric in sorted(series, key=lambda metric: metric.name):
        with contained(_WRITING, bugs):
            kind = CounterMetricFamily if metric.kind == "counter" else GaugeMetricFamily
            headers = _Families([kind(PREFIX + metric.name, metric.help, labels=metric.labels)])
            lines = _lines(metric, series[metric])
            text += [exposition.generate_latest(headers), lines]
            openmetrics += [open_exposition.generate_latest(headers).removesuffix(_END), lines]  # type: ignore[no-untyped-call]
    return Exposition(b"".join(text), b"".join([*openmetrics, _END]))


class _Families(list[Family]):
    def collect(self) -> Iterable[Family]:
        return self


def _lines(metric: Metric, series: dict[tuple[str, ...], float]) -> bytes:
    """The same bytes as prometheus_client writes. That is slow, since it checks each label's name on each line."""
    if metric.sparse:
        return "".join([_sparse_line(metric, labels, series[labels]) for labels in sorted(series)]).encode()
    pairs = ",".join(f'{name}="{{{metric.labels.index(name)}}}"' for name in sorted(metric.labels))
    start = (PREFIX + metric.name + (f"{{{{{pairs}}}}}" if pairs else "")).format
    lines = [f"{start(*map(_escaped, labels))} {floatToGoString(value)}\n" for labels, value in sorted(series.items())]  # type: ignore[no-untyped-call]
    return "".join(lines).encode()


def _sparse_line(metric: Metric, labels: tuple[str, ...], value: float) -> str:
    pairs = ",".join([f'{name}="{_escaped(text)}"' for name, text in zip(metric.labels, labels, strict=True) if text])
    return f"{PREFIX}{metric.name}{{{pairs}}} {float(value)!r}\n"


def _escaped(label: str) -> str:
    return label.replace("\\", r"\\").replace("\n", r"\n").replace('"', r"\"")
