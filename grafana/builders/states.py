"""What a colour means. Grey is unknown, and blue is a figure with no judgement on it."""

from collections.abc import Iterable
from enum import IntEnum

from grafana.builders.queries import condition
from htcondor_exporter.rules import ALERTS
from htcondor_exporter.rules.promql import enclosed, labelled, lines

GREEN, AMBER, RED, BLUE, GREY = "dark-green", "#ffb833", "dark-red", "semi-dark-blue", "#565b64"
# The same, as text on a dark or a light background.
TEXT = {GREEN: "green", AMBER: "orange", RED: "red", BLUE: "blue", GREY: "#8e9199"}


class State(IntEnum):
    UNKNOWN = -1
    OK = 1
    UNSURE = 2
    WARNING = 3
    CRITICAL = 4

    @property
    def colour(self) -> str:
        return {"UNKNOWN": GREY, "OK": GREEN, "UNSURE": BLUE, "WARNING": AMBER, "CRITICAL": RED}[self.name]


_WORTH = " or ".join(
    labelled(f"vector({state:d})", "level", state.name.lower()) for state in (State.WARNING, State.CRITICAL)
)


def raised(alerts: Iterable[str]) -> str:
    """A series for each alert whose condition holds now, with its `summary` and `level`."""
    terms = []
    for alert in (alert for alert in ALERTS if alert.name in alerts):
        term = labelled(condition(alert.name), "summary", alert.summary.removesuffix("."))
        terms.append(term if alert.levels[1:] else labelled(term, "level", alert.levels[0]))
    return "\nor ".join(terms)


def severity(alerts: Iterable[str], *labels: str) -> str:
    """The worst `State` among the alerts, by `labels`; nothing when none is raised."""
    levels = f"group by ({', '.join((*labels, 'level'))}) {enclosed(raised(alerts))}"
    return f"max by ({', '.join(labels)}) " + enclosed(lines(levels, f"* on (level) group_left () ({_WORTH})"))
