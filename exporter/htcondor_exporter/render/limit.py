"""Holds the series of sick machines to series.fault_limit, and keeps those of the worst faults."""

from collections import defaultdict
from collections.abc import Sequence

from htcondor_exporter.config.settings import Series
from htcondor_exporter.model.findings import WordedFinding
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample

OMITTED = Metric("fault_series_omitted", "Series of sick machines left out by series.fault_limit; totals stay exact.")

_SLOT_LABEL = len(MACHINE)


def limit_series(
    samples: Sequence[Sample], of_findings: Sequence[Sample], findings: Sequence[WordedFinding], settings: Series
) -> list[Sample]:
    """`of_findings` are the findings' own series, which are the last to be cut. They and `findings` are worst first.

    The other series of one machine, or of one slot, are kept or cut together, since queries join them.
    """
    kept, room, omitted = [], settings.fault_limit, 0
    for sample in of_findings:
        of_a_machine = bool(sample.labels[sample.metric.labels.index("machine")])
        if room or not of_a_machine:
            kept.append(sample)
            room -= of_a_machine
        else:
            omitted += 1

    of_machines: defaultdict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        if sample.metric.labels[:_SLOT_LABEL] == MACHINE:
            of_machines[sample.labels[0]].append(sample)
        else:
            kept.append(sample)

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
    for machine, series in of_machines.items():
        if all(sample.metric.routine for sample in series):
            kept += series if settings.healthy_machines else []
            continue
        for sample in series:
            bundles[machine, sample.labels[_SLOT_LABEL] if "slot" in sample.metric.labels else None].append(sample)

    for subject in sorted(bundles, key=lambda key: (ranks.get(key, (1,)), key[0], key[1] or "")):
        if omitted or len(bundles[subject]) > room:
            omitted += len(bundles[subject])
        else:
            kept += bundles[subject]
            room -= len(bundles[subject])
    return [*kept, OMITTED(omitted)]
