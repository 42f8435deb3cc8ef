"""Machines whose claimed CPUs compute next to nothing, by their own ads."""

from collections.abc import Iterator
from typing import NamedTuple

from htcondor_exporter.model.collector import Startd, TopSlot
from htcondor_exporter.model.pool import Pool

RESTING_SHARE = 0.05  # of the claimed CPUs


class RestingMachine(NamedTuple):
    name: str
    claimed_cpus: float
    is_measured: bool  # False if its ads do not give its jobs' load, so that only the jobs can tell
    host_load: float
    startds: tuple[Startd, ...]

    @property
    def jobs(self) -> frozenset[str]:
        """Those of its busy slots, as in `Slot.job`."""
        slots = (slot for startd in self.startds for slot in (*startd.slots, *startd.dynamic))
        return frozenset(slot.job for slot in slots if slot.job and slot.activity == "Busy")


def resting_machines(pool: Pool) -> Iterator[RestingMachine]:
    """Glideins are left out: each is its own machine, and may lack the cgroups that measure its jobs."""
    for machine in pool.machines.values():
        if machine.status != "present" or machine.ephemeral:
            continue
        loads = [startd.condor_load for startd in machine.startds]
        claimed = sum([_claimed_cpus(slot) for startd in machine.startds for slot in startd.slots])
        if sum(filter(None, loads)) < RESTING_SHARE * claimed:
            host_load = max(startd.host_load or 0 for startd in machine.startds)
            yield RestingMachine(machine.name, claimed, None not in loads, host_load, machine.startds)


def _claimed_cpus(slot: TopSlot) -> float:
    if slot.backfill:
        return 0
    if slot.partitionable:
        return slot.total.cpus - slot.free.cpus - slot.lost.cpus
    return slot.total.cpus if slot.state == "Claimed" else 0
