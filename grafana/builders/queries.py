"""PromQL for panels. As in the alert pack, metrics are named bare, and `scoped` adds the variables' matchers."""

import re

from htcondor_exporter.rules import ALERTS
from htcondor_exporter.rules.promql import enclosed, labelled, lines, read
from htcondor_exporter.rules.sight import EXPORTERS

# An empty `$pool` matches series that have no such label.
SELECTOR = 'job=~"$job", pool="$pool"'

SEEN = "htcondor_up == 1"
SETTLED = f"{SEEN} and htcondor_warming_up == 0"
# Other targets may match the job's pattern too.
EXPORTER_UP = "max by (pool, instance) (up and on (job, instance) present_over_time(htcondor_exporter_build_info[1d]))"

_SERIES = re.compile(r'"[^"]*"|(?P<name>\bhtcondor_\w+|\bup\b)(?:\{(?P<matchers>[^}]*)\})?')
_RECORDED = re.compile(r"\w+:\w+:\w+")
_RECORDS = {record.name: record.condition for alert in ALERTS for record in alert.needs} | {EXPORTERS: EXPORTER_UP}
_OF_A_MACHINE = ("htcondor_machine_", "htcondor_slot_")


def scoped(expression: str, one_machine: bool = False) -> str:
    def select(series: re.Match[str]) -> str:
        if not series["name"]:
            return series[0]
        machine = 'machine="$machine"' if one_machine and series["name"].startswith(_OF_A_MACHINE) else None
        return f"{series['name']}{{{', '.join(filter(None, (SELECTOR, machine, series['matchers'])))}}}"

    return _SERIES.sub(select, expression)


def condition(alert: str) -> str:
    """What raises the alert, with the recording rules written out so that the pack need not be loaded."""
    text = next(each.fault.condition for each in ALERTS if each.name == alert)
    return _RECORDED.sub(lambda name: enclosed(_RECORDS[name[0]]), text)


def summed(metric: str, *labels: str, by: str = "") -> str:
    """The sum over `labels`, each series counted once however many exporters report it."""
    return f"sum by ({by}) ({read(metric, *labels, *filter(None, [by]))})"


def first(*expressions: str, on: str = "") -> str:
    """For each value of the labels in `on`, the first expression that has one."""
    return f"\nor on ({on}) ".join(map(enclosed, expressions))


def only_if(expression: str, test: str) -> str:
    return lines(enclosed(expression), f"and on () {enclosed(test)}")


def when(test: str, value: int) -> str:
    return f"{value:d} * group {enclosed(test)}"


def sparse(expression: str) -> str:
    """A term of a sum. Its series exist only above zero; another term must vanish when nothing is known."""
    return enclosed(f"{expression} or vector(0)")


def named(expression: str, name: str) -> str:
    return labelled(expression, "name", name)
