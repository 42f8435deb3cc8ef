"""Machines that take work while they are marked as in maintenance. No fault of theirs alerts, so they are shown."""

from collections.abc import Iterator

from htcondor_exporter.config import Config
from htcondor_exporter.model.metrics import MACHINE, Metric, Sample
from htcondor_exporter.model.pool import Machine, Pool
from htcondor_exporter.signals.shared.declaring import Remembered

WORKING = Metric(
    "machine_working_in_maintenance",
    "1, only while a machine that is marked as in maintenance has fresh ads and does not refuse jobs.",
    MACHINE,
)
ENDS = Metric(
    "machine_maintenance_end_timestamp_seconds", "When the machine's maintenance ends, if it has an end.", MACHINE
)


def working_while_marked(pool: Pool) -> list[Machine]:
    marked = (machine for machine in pool.machines.values() if machine.maintenance)
    return [machine for machine in marked if machine.fresh.slots and not machine.refusal]


# Stored for `maintenance list`, which does not look at the pool.
WORKING_NAMES = Remembered(
    "working_while_marked", list[str], lambda _, pool, config: [machine.name for machine in working_while_marked(pool)]
)


def measure(pool: Pool, config: Config) -> Iterator[Sample]:
    for machine in working_while_marked(pool):
        yield WORKING(1, machine.name, machine.group)
    for machine in pool.machines.values():
        if machine.maintenance and machine.maintenance.until:
            yield ENDS(round(machine.maintenance.until), machine.name, machine.group)
