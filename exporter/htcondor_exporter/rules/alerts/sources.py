"""Collectors, schedds and inventories that cannot be read or believed."""

from htcondor_exporter.rules.model import GRADED, MINUTE, Alert, Record
from htcondor_exporter.rules.promql import by, graded, lines, on, read, threshold
from htcondor_exporter.rules.sight import WHILE_NOT_POLLING, WHILE_POOL_UNSEEN
from htcondor_exporter.rules.wording import EXPORTER, SHARE

_SILENT = f"min {by('collector')} (htcondor_collector_up) == 0"
_FRESH = read("collector_machines_fresh", "collector")
_SETTLED = f"{read('collector_warming_up', 'collector')} == 0"
_COMPARABLE = f"({_SETTLED} and on (pool) count {by()} ({_SETTLED}) > 1)"

ALERTS = (
    Alert(
        name="HTCondorCollectorUnreachable",
        fault=Record(
            "collector:htcondor_unreachable:info",
            graded(critical=f"{_SILENT} unless on (pool) htcondor_up == 1", warning=_SILENT),
            ("collector",),
            (f"{WHILE_NOT_POLLING} unless {on('collector')} htcondor_collector_up",),
        ),
        levels=GRADED,
        wait=5 * MINUTE,
        summary="An HTCondor collector does not answer.",
        description="The collector {{ $labels.collector }} does not answer the exporter."
        '{{ if eq $labels.level "critical" }} No collector does: machines cannot be judged, and no new jobs may be'
        " matched.{{ else }} The pool is still in sight.{{ end }}"
        f" The error is at {EXPORTER}/; read CollectorLog on its host too.",
        dashboard="htcondor-daemons",
    ),
    Alert(
        name="HTCondorCollectorsDisagree",
        fault=Record(
            "collector:htcondor_machines_lacking:ratio",
            lines(
                f"1 - {_FRESH} / on (pool) group_left () ({read('collector_machines_fresh')} > 0)",
                f"> {threshold('collectors_disagree_ratio')}",
                f"and {on('collector')} {_SETTLED}",
            ),
            ("collector",),
            (
                WHILE_NOT_POLLING,
                lines(
                    f"and {on('collector')} htcondor_collector_up",
                    f"and on (pool) count {by()} ({read('collector_up', 'collector')}) > 1",
                    f"unless {on('collector')} {_COMPARABLE}",
                ),
            ),
        ),
        wait=10 * MINUTE,
        summary="An HTCondor collector has fallen behind its twin.",
        description=f"The collector {{{{ $labels.collector }}}} has {SHARE} fewer fresh machines than the best one."
        " Check that COLLECTOR_HOST on the machines names it, and read its CollectorLog.",
        dashboard="htcondor-daemons",
    ),
    Alert(
        name="HTCondorScheddUnreachable",
        fault=Record(
            "schedd:htcondor_unreachable:info",
            f"{read('schedd_up', 'schedd')} == 0",
            ("schedd",),
            (f"{WHILE_POOL_UNSEEN} unless {on('schedd')} htcondor_schedd_up",),
        ),
        wait=10 * MINUTE,
        summary="An HTCondor schedd does not answer.",
        description="The schedd {{ $labels.schedd }} does not answer, so its jobs are not watched. Read SchedLog on its"
        " host. If it is gone for good, name it to `htcondor-exporter roster forget`.",
        dashboard="htcondor-daemons",
    ),
    Alert(
        name="HTCondorInventoryFailing",
        fault=Record(
            "inventory:htcondor_failing:info",
            f"min {by('inventory')} (htcondor_inventory_up) == 0",
            ("inventory",),
            (f"{WHILE_NOT_POLLING} unless {on('inventory')} htcondor_inventory_up",),
        ),
        wait=10 * MINUTE,
        summary="An inventory of HTCondor machines cannot be used.",
        description="The inventory {{ $labels.inventory }} cannot be used; its last good list stays in use meanwhile."
        f" The error is at {EXPORTER}/.",
        dashboard="htcondor-daemons",
    ),
)
