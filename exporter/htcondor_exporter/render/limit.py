"""Holds the series of sick machines to series.fault_limit, and keeps those of the worst faults."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from htcondor_exporter.bugs import Bugs
from htcondor_exporter.config.settings import Series
from htcondor_exporter.findings.metrics import series_of
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.signals import ALERT_NAMED

OMITTED = Metric("fault_series_omitted", "Series of sick machines left out by series.fault_limit; totals stay exact.")

_SLOT_LABEL = len(MACHINE)


def limit_series(
    samples: Iterable[Sample], served: Sequence[Finding], findings: Sequence[Finding], settings: Series, bugs: Bugs
) -> list[Sample]:
    """Each of the `served` findings has a series, and those are the last to be cut. `findings` are worst first."""
    kept, room, omitted = [], settings.fault_limit, 0
    for finding in _most_needed_first(served):
        of_a_machine = bool(finding.machine) and "machine" in ALERT_NAMED[finding.alert].subject
        if room or not of_a_machine:
            kept.append(series_of(finding, bugs))
            room -= of_a_machine
        else:
            omitted += 1

    of_machines: defaultdict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        if sample.metric.labels[:_SLOT_LABEL] == MACHINE:
            of_machines[sample.labels[0]].append(sample)
        else:
            kept.append(sample)

    of_sick_machines = []
    for series in of_machines.values():
        if not all(sample.metric.routine for sample in series):
            of_sick_machines += series
        elif settings.healthy_machines:
            kept += series
    fitting = list(_fitting(of_sick_machines, findings, room)) if room else []
    return [*kept, *fitting, OMITTED(omitted + len(of_sick_machines) - len(fitting))]


def _most_needed_first(findings: Sequence[Finding]) -> list[Finding]:
    """Findings that alert come first. Among those, critical ones and each alert's first finding come before the rest.

    So a flood of one alert cannot crowd out another.
    """
    seen: defaultdict[tuple[str, bool], int] = defaultdict(int)

    def rank(finding: Finding) -> tuple[bool, bool, int]:
        kind = finding.alert, finding.alerts
        nth = seen[kind] = seen[kind] + 1
        return not kind[1], finding.severity != "critical" and nth > 1, nth

    return sorted(findings, key=rank)


def _fitting(samples: Sequence[Sample], findings: Sequence[Finding], room: int) -> Iterator[Sample]:
    """The series of one machine, or of one slot, are kept or cut together, since queries join them."""
    # Machines with a finding come first. Among those, each alert's first does, so that no alert is crowded out.
    ranks: dict[tuple[str | None, str | None], tuple[int, bool, int, bool]] = {}
    seen: defaultdict[str, int] = defaultdict(int)
    for finding in findings:
        seen[finding.alert] += 1
        is_warning = finding.severity != "critical"
        rank = (0, is_warning and seen[finding.alert] > 1, seen[finding.alert], is_warning)
        for subject in ((finding.machine, None), (finding.machine, finding.slot)):
            ranks[subject] = min(rank, ranks.get(subject, rank))

    bundles: defaultdict[tuple[str, str | None], list[Sample]] = defaultdict(list)
    for sample in samples:
        bundles[sample.labels[0], sample.labels[_SLOT_LABEL] if "slot" in sample.metric.labels else None].append(sample)

    for subject in sorted(bundles, key=lambda key: (ranks.get(key, (1,)), key[0], key[1] or "")):
        room -= len(bundles[subject])
        if room < 0:
            return
        yield from bundles[subject]
