"""Finding the few machines that have a slot worth a closer look."""

from collections.abc import Callable, Iterator

from htcondor_exporter.model.collector import TopSlot
from htcondor_exporter.model.pool import Machine, Pool


def with_an_unusual_slot(pool: Pool, test: Callable[[TopSlot], object]) -> Iterator[Machine]:
    """The machines with a slot that passes the test. Only slots whose `is_unusual` is true are tried."""
    for machine in pool.with_unusual_slots:
        if any(slot.is_unusual and test(slot) for startd in machine.startds for slot in startd.slots):
            yield machine
