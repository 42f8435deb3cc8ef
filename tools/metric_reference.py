"""Prints docs/metrics.md, from the metrics' declarations."""

from htcondor_exporter import signals
from htcondor_exporter.durations import Duration, humanize
from htcondor_exporter.findings import metrics as findings
from htcondor_exporter.model.metrics import PREFIX, Metric, declared_in
from htcondor_exporter.render import limit, own_metrics

INTRODUCTION = """\
# Metrics

<!-- Made by `make generated` from the declarations in the code. -->

The exporter polls in the background, and a scrape returns the last poll's figures. That departs from the usual advice
to collect during the scrape, and keeps the load on the pool the same however many scrapers there are.

- What is unknown is left out, never given as zero. The source's `_up` metric says why.
- A `recent` metric is a gauge over `thresholds.recent_window`, since a counter that is born with its first burst has
  no `increase()`.
- Add `pool` as a target label in the scrape config to tell several pools apart.

[How each signal is worked out](signals.md) explains the terms.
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
    return f"{page}\n## Thresholds\n\nEach threshold of the config is a gauge too.\n\n{threshold_table()}"


if __name__ == "__main__":
    print(reference(), end="")
