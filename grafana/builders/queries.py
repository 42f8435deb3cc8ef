"""PromQL for panels. Queries are written without the job and pool matchers, which `scoped` adds."""

import re

# An empty `$pool` matches series that have no such label.
SELECTOR = 'job=~"$job", pool="$pool"'

SEEN = "htcondor_up == 1"  # a collector answers
SETTLED = "htcondor_up > htcondor_warming_up"  # a collector answers, and is not refilling after a restart
# Other targets may match the job's pattern, so take only those that have shown the exporter's build info.
EXPORTER_UP = "max by (instance) (up and on (job, instance) present_over_time(htcondor_exporter_build_info[1d]))"
# The exporter's own faults, which it cannot report as findings.
EXPORTER_FAULTS = f"{EXPORTER_UP} == 0 or htcondor_data_stale == 1 or htcondor_exporter_part_failing"

_SERIES = re.compile(r'"[^"]*"|(?P<name>\bhtcondor_\w+|\bup\b|(?=\{))(?:\{(?P<matchers>[^}]*)\})?')
_OF_A_MACHINE = re.compile(r"htcondor_(machine_|slot_|finding\b)")


def scoped(expression: str, one_machine: bool = False) -> str:
    """Add the matchers of the dashboard's variables to each series in the expression. Strings are left alone."""

    def select(series: re.Match[str]) -> str:
        if series["name"] is None:
            return series[0]
        machine = 'machine="$machine"' if one_machine and _OF_A_MACHINE.search(series[0]) else None
        return f"{series['name']}{{{', '.join(filter(None, (SELECTOR, machine, series['matchers'])))}}}"

    return _SERIES.sub(select, expression)


def read(metric: str, *labels: str) -> str:
    """A metric by `labels`. It takes the maximum, so that two exporters for one pool do not count twice."""
    return f"max by ({', '.join(labels)}) (htcondor_{metric})"


def summed(metric: str, *labels: str, by: str = "") -> str:
    """The sum over `labels`, each series counted once."""
    return f"sum by ({by}) ({read(metric, *labels, *filter(None, [by]))})"


WAITING = f"{summed('schedd_jobs_waiting', 'schedd', by='reason')} > 0"


def first(*expressions: str, on: str = "") -> str:
    """For each value of the labels in `on`, the first expression that has one."""
    return f"\nor on ({on}) ".join(f"({expression})" for expression in expressions)


def only_if(expression: str, test: str) -> str:
    return f"({expression})\nand on () ({test})"


def unless(expression: str, *tests: str) -> str:
    return f"({expression})\nunless on () ({' or '.join(tests)})"


def when(test: str, value: int) -> str:
    """`value` while `test` has a result, and otherwise nothing."""
    return f"{value:d} * group({test})"


def labelled(expression: str, label: str, value: str) -> str:
    return f'label_replace({expression}, "{label}", "{value}", "", "")'


def among(*alerts: str) -> str:
    """A label matcher for these alerts, which are named without `HTCondor`."""
    return f'alert=~"HTCondor({"|".join(alerts)})"'


def counts(matcher: str = "") -> str:
    """The number of findings of each alert that has any, alerting or folded."""
    return f"htcondor_findings{{{matcher}}} > 0"


def ranks(matcher: str = "") -> str:
    """The rank and the tile of each alert that has findings."""
    return f"{read('alert_rank', 'alert', 'severity', 'tile')} and on (alert, severity) {counts(matcher)}"


def findings(matcher: str = "") -> str:
    """A selector for all findings: those that alert, and those that are folded into another alert."""
    return "{" + ", ".join(filter(None, ('__name__=~"htcondor_finding(_folded)?"', matcher))) + "}"


def ranked(*labels: str, matcher: str = "") -> str:
    """The findings by `labels`, each with its alert's rank and tile."""
    found = f"group by ({', '.join(('alert', 'severity', *labels))}) ({findings(matcher)})"
    return f"{found}\n* on (alert, severity) group_left (tile) topk by (alert, severity) (1, htcondor_alert_rank)"
