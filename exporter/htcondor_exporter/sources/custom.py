"""Working out one of the site's own metrics, from the ads of one collector or the jobs of one schedd."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from htcondor2 import AdType

from htcondor_exporter.config.overview import AdKind, CustomMetric
from htcondor_exporter.config.values import SECRET
from htcondor_exporter.expressions import attributes_in
from htcondor_exporter.model.answers import SourceId
from htcondor_exporter.model.counts import Reading, Readings, largest_first
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.condor import collector_address, explained, query
from htcondor_exporter.sources.kinds import COLLECTOR, CUSTOM
from htcondor_exporter.sources.question import Question, SourceError
from htcondor_exporter.sources.schedd import ScheddQuestion

_AD_TYPES: dict[AdKind, AdType] = {
    "slot": AdType.Startd,
    "startd": AdType.StartDaemon,
    "master": AdType.Master,
    "schedd": AdType.Schedd,
    "submitter": AdType.Submitter,
    "collector": AdType.Collector,
    "negotiator": AdType.Negotiator,
    "accounting": AdType.Accounting,
    "defrag": AdType.Defrag,
    "grid": AdType.Grid,
    "generic": AdType.Generic,
    "any": AdType.Any,
}
_AGGREGATES: dict[str, Callable[[list[float]], float]] = {
    "sum": math.fsum,
    "avg": statistics.fmean,
    "min": min,
    "max": max,
    "count": len,
    "none": max,
}
_MATCHED = "Regex"  # holds the value of the attribute that the pattern matched, as in condor_gangliad
_LONGEST_LABEL = 200
_LARGEST_VALUE = 1e100  # so that no sum overflows


@dataclass(frozen=True, kw_only=True)
class CustomQuestion(Question):
    kind = CUSTOM

    metric: CustomMetric

    @property
    def source(self) -> SourceId:
        return SourceId(self.metric.source_kind, self.name)

    @property
    def constraint(self) -> str:
        return f"({self.metric.constraint or 'true'}\n)"


@dataclass(frozen=True, kw_only=True)
class CustomAdsQuestion(CustomQuestion):
    daemon_kind = COLLECTOR

    def ask(self) -> Readings:
        ads = []
        with explained(collector_address(self.name), self):
            for kind in self.metric.kinds:
                ads += query(self.name, _AD_TYPES[kind], self.constraint, projection(self.metric))
        return read(self.metric, ads)


@dataclass(frozen=True, kw_only=True)
class CustomJobsQuestion(CustomQuestion, ScheddQuestion):
    def ask(self) -> Readings:
        with explained(self.location.address, self):
            ads = self.jobs(self.constraint, projection(self.metric))
        return read(self.metric, ads, self.name)


def projection(metric: CustomMetric) -> list[str]:
    """A metric with a pattern of attributes needs whole ads, which an empty projection asks for."""
    return [] if metric.attributes else ["MyType", *attributes_in(metric.value, *metric.labels.values())]


def read(metric: CustomMetric, ads: Iterable[Ad], *first_labels: str) -> Readings:
    """Evaluate the metric on every ad, and aggregate the values that have the same labels."""
    values: defaultdict[tuple[str, ...], list[float]] = defaultdict(list)
    for ad in ads:
        for labels, value in _readings(metric, ad):
            values[*first_labels, *labels].append(value)
    if metric.aggregate == "none" and any(len(alike) > 1 for alike in values.values()):
        raise SourceError("several ads give the same labels; add a label that tells them apart, or an `aggregate`")
    if not metric.labels and not metric.attributes and metric.aggregate == "count":
        values.setdefault(first_labels, [])
    aggregate = _AGGREGATES[metric.aggregate]
    scaled = ((labels, aggregate(alike) * metric.scale) for labels, alike in values.items())
    may_be_negative = metric.type == "gauge"
    series = largest_first(
        (labels, value) for labels, value in scaled if math.isfinite(value) and (may_be_negative or value >= 0)
    )
    return Readings(metric.label_names, tuple(series[: metric.max_series]), len(series[metric.max_series :]))


def _readings(metric: CustomMetric, ad: Ad) -> Iterator[Reading]:
    """An ad whose value is not a number or a boolean is left out."""
    for matched in _matches(metric, ad) if metric.attributes else [()]:
        value = ad.evaluate(metric.value or (_MATCHED if metric.attributes else "1"))
        if isinstance(value, int | float) and abs(value) < _LARGEST_VALUE:
            yield (*(_label(ad.evaluate(label)) for label in metric.labels.values()), *matched), float(value)


def _matches(metric: CustomMetric, ad: Ad) -> Iterator[tuple[str, ...]]:
    """The labels of each attribute that matches. While they are yielded, the ad holds its value as `Regex`."""
    assert metric.attributes
    regex = metric.attributes.regex
    for name in list(ad.classad):
        if (match := regex.fullmatch(name)) and not SECRET.fullmatch(name):
            value = ad.value(name)
            if type(value) in (bool, int, float, str):
                ad.classad[_MATCHED] = value
                yield tuple(map(_label, match.groupdict().values() or [name]))


def _label(value: object) -> str:
    text = "" if value is None else str(value)
    return text.lower() if isinstance(value, bool) else text[:_LONGEST_LABEL]
