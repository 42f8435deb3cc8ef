"""Prints docs/metrics.md, from the metrics' declarations."""

from htcondor_exporter import signals
from htcondor_exporter.durations import Duration, humanize
from htcondor_exporter.findings import metrics as findings
from htcondor_exporter.model.metrics import PREFIX, Metric, declared_in
from htcondor_exporter.render import limit, own_metrics

INTRODUCTION = """\
# Metrics

<!-- Made by `make generated` from the declarations in the code. -->

This page lists every metric, and at its end the [thresholds](#thresholds) that you can set in the config. The
[glossary](glossary.md) explains the words, and [How faults are found](signals.md) the methods.

- A scrape returns the figures of the last poll, and never asks the pool anything. Most exporters collect during the
  scrape. This one does not, so that more scrapers put no more load on the pool.
- A figure that is unknown is left out, and never given as zero. The `_up` metrics show which source has failed.
- A metric with `recent` in its name is a gauge that counts the events of the last `thresholds.recent_window`. A counter
  would not do: it would first appear with a machine's first burst of failures, and `increase()` would miss that burst.
- To tell several pools apart, give each a `pool` label in Prometheus's scrape config.
"""
THRESHOLDS = """\
## Thresholds

Set these under `thresholds` in the [config](configuration.md). A share is a number from 0 to 1. Each threshold is also
exported as a gauge, for use in your own rules and dashboards.
"""


def row(metric: Metric) -> str:
    labels = ", ".join(f"`{label}`" for label in metric.labels)
    return f"| `{PREFIX}{metric.name}` | {metric.kind} | {labels} | {metric.help.replace('|', '&#124;')} |\n"


def threshold_table() -> str:
    table = "| Key under `thresholds` | Default | Gauge | Meaning |\n|---|---|---|---|\n"
    for key, gauge in signals.GAUGES.items():
        default = signals.DEFAULTS[key]
        shown = humanize(default).replace(" ", "") if isinstance(default, Duration) else default
        table += f"| `{key}` | `{shown}` | `{PREFIX}{gauge.name}` | {gauge.help} |\n"
    return table


def reference() -> str:
    page, seen = INTRODUCTION, set[Metric]()
    for module in (findings, *signals.SIGNALS, limit, own_metrics):
        if metrics := [metric for metric in declared_in(module, Metric) if metric not in seen]:
            seen.update(metrics)
            title = module.__name__.removesuffix(".metrics").rpartition(".")[2].replace("_", " ").capitalize()
            page += f"\n## {title}\n\n{(module.__doc__ or '').splitlines()[0]}\n\n"
            page += "| Name | Type | Labels | Meaning |\n|---|---|---|---|\n" + "".join(map(row, metrics))
    return f"{page}\n{THRESHOLDS}\n{threshold_table()}"


if __name__ == "__main__":
    print(reference(), end="")
