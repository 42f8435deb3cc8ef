"""What the CPUs and GPUs were doing, from the counters that give each of their seconds one mode."""

from grafana_foundation_sdk.builders import bargauge, timeseries

from grafana.builders.panels import Line, bars, graph
from htcondor_exporter.model.modes import MODES, Mode

# The counters move once a poll, so a shorter step would often hold no move at all.
LEAST_STEP = "2m"

_COLOURS: dict[Mode, str] = {
    "computing": "semi-dark-blue",
    "claimed_unused": "super-light-blue",
    "transferring": "#2bb3b1",
    "suspended": "#17706f",
    "claimed_unknown": "#5d7290",
    "free": "#d8d9da",
    "leftover": "dark-purple",
    "withheld": "super-light-purple",
    "draining": "#c9a98b",
    "owner": "#96755a",
    "maintenance": "#5f4a39",
    "lost": "orange",
    "unknown": "#565b64",
}


def share(unit: str, mode: Mode) -> str:
    """Of all CPUs or GPUs, over the last few polls."""

    def rate(matcher: str) -> str:
        counter = f"htcondor_{unit}_seconds_total{matcher}"
        return f"sum(max by (machine_group, mode) (rate({counter}[$__rate_interval])))"

    of_the_mode = rate(f'{{mode="{mode}"}}')
    return f"{of_the_mode} / ({rate('')} > 0)"


def over_time(unit: str) -> timeseries.Panel:
    panel = graph(
        f"What the {unit.upper()}s were doing",
        f"Each mode's share of all known {unit.upper()}s. Computing and claimed_unused are estimates.",
        *(Line(mode, share(unit, mode), _COLOURS[mode]) for mode in MODES),
        unit="percentunit",
        stacked=True,
    )
    return panel.max(1).interval(LEAST_STEP)


def in_the_range(unit: str) -> bargauge.Panel:
    seconds = f"max by (machine_group, mode) (increase(htcondor_{unit}_seconds_total[$__range]))"
    panel = bars(
        f"Where the {unit.upper()}-hours went",
        "Each mode's share of the chosen time range. Computing and claimed_unused are estimates.",
        Line("{{mode}}", f"sort_desc((sum by (mode) ({seconds}) > 0) / on () group_left () sum({seconds}))"),
        unit="percentunit",
    )
    return panel.max(1).decimals(1)
