"""How an alert is declared."""

from dataclasses import dataclass
from typing import Literal

from htcondor_exporter.model.findings import Severity

MINUTE = 60
GRADED: tuple[Severity, ...] = ("critical", "warning")

Dashboard = Literal["htcondor-wall", "htcondor-health", "htcondor-machine", "htcondor-daemons"]


@dataclass(frozen=True)
class Record:
    """A recording rule: its condition, and else its own last result for as long as one of `holds` passes that."""

    name: str
    condition: str
    subject: tuple[str, ...] = ()  # the labels that tell its series apart, besides `pool`
    holds: tuple[str, ...] = ()  # each is appended to the record's name, and filters it


@dataclass(frozen=True, kw_only=True)
class Alert:
    name: str
    fault: Record  # one series for each alert; its value is the figure in the description
    summary: str
    description: str  # a Go template; `$in` holds label matchers for the alert's subject
    dashboard: Dashboard
    levels: tuple[Severity, ...] = ("warning",)  # with two, `fault` has a `level` label
    wait: float = 0
    linger: float = 5 * MINUTE
    diagnosed: bool = False  # the description may use `$labels.cause`
    notes: tuple[str, ...] = ()  # other labels of `fault` that are only for the description
    needs: tuple[Record, ...] = ()  # evaluated before `fault`
