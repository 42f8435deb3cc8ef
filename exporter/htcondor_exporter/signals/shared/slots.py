"""Finding the few machines that have a slot worth a closer look."""

from collections.abc import Callable, Iterable

from htcondor_exporter.model.collector import TopSlot
from htcondor_exporter.model.pool import Machine, Pool


def machines_with_a_slot(pool: Pool, test: Callable[[TopSlot], object]) -> Iterable[Machine]:
    """One flat loop, which on a large pool is several times as quick as a search of each machine."""
    machines = pool.machines.items()
    return {
        name: each for name, each in machines for startd in each.startds for slot in startd.slots if test(slot)
    }.values()
