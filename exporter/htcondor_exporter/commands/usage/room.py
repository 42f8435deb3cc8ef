"""The free parts of the pool: which CPUs are left over and why, and the largest jobs that would fit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from htcondor_exporter.model.modes import Share
from htcondor_exporter.model.pool import Pool


class LeftOverCpus(msgspec.Struct, frozen=True):
    resource: str  # what the waiting jobs find too little of beside these CPUs
    cpus: float
    machines: list[str]


class Room(msgspec.Struct, frozen=True):
    """What one slot has free."""

    machine: str
    cpus: float
    memory_bytes: float
    gpus: float


def left_over_cpus(shares: Mapping[str, Sequence[Share]]) -> list[LeftOverCpus]:
    """By the resource that is lacking, with the most CPUs first."""
    by_resource: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for machine, its_shares in shares.items():
        for share in its_shares:
            if share.mode == "leftover" and share.cpus:
                by_resource[share.cause][machine] += share.cpus
    found = [LeftOverCpus(resource, sum(cpus.values()), sorted(cpus)) for resource, cpus in by_resource.items()]
    return sorted(found, key=lambda left: -left.cpus)


def largest_jobs(pool: Pool) -> dict[str, Room]:
    """The slots with most free CPUs, memory and GPUs, by that resource. It is empty if no job could start."""
    rooms = sorted(_rooms(pool), key=lambda room: room.machine)
    if not rooms:
        return {}
    largest = {
        "cpus": max(rooms, key=lambda room: (room.cpus, room.memory_bytes)),
        "memory": max(rooms, key=lambda room: (room.memory_bytes, room.cpus)),
    }
    with_gpus = max(rooms, key=lambda room: (room.gpus, room.cpus, room.memory_bytes))
    return largest | ({"gpus": with_gpus} if with_gpus.gpus else {})


def _rooms(pool: Pool) -> Iterator[Room]:
    for name, machine in pool.machines.items():
        if machine.status != "present" or machine.cause == "startd_hung" or name in pool.useless:
            continue
        for slot in (slot for startd in machine.startds for slot in startd.slots):
            free = slot.free if slot.partitionable else slot.total
            is_open = slot.state == "Unclaimed" and not slot.refusal and not slot.backfill
            if is_open and free.cpus and free.memory_bytes:
                yield Room(name, free.cpus, free.memory_bytes, free.gpus)
