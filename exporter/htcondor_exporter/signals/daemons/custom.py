"""A site's own metrics."""

from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.config.overview import CustomMetric
from htcondor_exporter.model.counts import Readings, largest_first
from htcondor_exporter.model.metrics import Metric, Sample
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals.shared.answers import best_answer, when_asked

UP = Metric("custom_metric_up", "1 if the site's own metric could be worked out when last asked.", ("metric",))
LEFT_OUT = Metric(
    "custom_metric_series_left_out",
    "Series of the site's own metric that are left out for its max_series.",
    ("metric",),
)

_PREFIX = "site_"  # no metric of ours begins so


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for custom in config.custom_metrics_on:
        if answered := [source.up for source in when_asked(pool, custom.source_kind).values()]:
            yield UP(all(answered) if custom.of_jobs else any(answered), custom.name)
        if answers := _answers(pool, custom):
            metric = Metric(_PREFIX + custom.name, custom.help, custom.label_names)
            series = largest_first(reading for answer in answers for reading in answer.series)
            yield from (metric(value, *labels) for labels, value in series[: custom.max_series])
            yield LEFT_OUT(sum(answer.left_out for answer in answers) + len(series[custom.max_series :]), custom.name)


def _answers(pool: Pool, custom: CustomMetric) -> list[Readings]:
    """Just after a reload, an answer may still have the metric's earlier labels."""
    kind = custom.source_kind
    answers = pool.answers(kind).values() if custom.of_jobs else [best_answer(pool, kind)]
    return [answer for answer in answers if answer and answer.label_names == custom.label_names]
