"""How many slots, CPUs and GPUs and how much memory a machine shows, and how many it should."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from htcondor_exporter.config.settings import Group
from htcondor_exporter.model.collector import Startd, TopSlot
from htcondor_exporter.model.inventory import Host
from htcondor_exporter.model.pool import Equipment, Size
from htcondor_exporter.model.roster import Record

_CPU_DIGITS = 3  # so that fractions add up to the same, in whatever order the ads come
_SAME_HARDWARE = 0.1  # the kernel takes its share, and a list may mean GB or GiB


def size_of(startds: Sequence[Startd], younger_than: float = math.inf) -> Size:
    slots = [slot for startd in startds for slot in startd.slots if startd.seen - slot.heard < younger_than]
    return Size(len(slots), round(sum([slot.total.cpus for slot in slots if not slot.backfill]), _CPU_DIGITS))


def learn_size(record: Record, startds: Sequence[Startd]) -> Record:
    """Keep the most that it has offered. A restart may bring a new layout, but not fewer CPUs."""
    size, run = size_of(startds), max(startd.run for startd in startds)
    gpus = sum([slot.total.gpus - slot.lost.gpus for slot in _hardware_slots(startds)])
    record = replace(record, gpus=max(gpus, record.gpus), memory_bytes=max(_memory(startds), record.memory_bytes))
    # Store the new number even if it is equal: the old one would keep Python from freeing an old answer's memory.
    if size.cpus >= record.cpus:
        slots = max(record.slots, size.slots) if run == record.run else size.slots
        return replace(record, slots=slots, cpus=size.cpus, run=run)
    return replace(record, slots=max(record.slots, size.slots))


def expected_size(record: Record, startds: Sequence[Startd], host: Host | None, group: Group) -> Size:
    own_sizes = [_own_size(startd) for startd in startds]
    slots = max(record.slots, sum([size.slots for size in own_sizes])) or group.slots
    cpus = max(record.cpus, round(sum([size.cpus for size in own_sizes]), _CPU_DIGITS)) if record.slots else group.cpus
    if host is None:
        return Size(slots, cpus)
    return Size(slots if host.slots is None else host.slots, cpus if host.cpus is None else host.cpus)


def equipment_of(record: Record, startds: Sequence[Startd], host: Host | None) -> Equipment:
    gpus = sum([slot.total.gpus for slot in _hardware_slots(startds)])
    memory = host.memory if host else None
    # An inventory lists the hardware, and HTCondor may be told to offer less. So if all of the listed memory is
    # detected, the machine need offer only as much as it has before.
    detected = [startd.detected_memory_bytes for startd in startds]
    if memory and any(math.isclose(size, memory, rel_tol=_SAME_HARDWARE) for size in detected):
        memory = min(memory, int(record.memory_bytes))
    gpus_expected = record.gpus if host is None or host.gpus is None else host.gpus
    return Equipment(gpus, gpus_expected, _memory(startds), memory or record.memory_bytes)


def _memory(startds: Sequence[Startd]) -> float:
    return sum(
        [
            startd.memory_bytes or sum([slot.total.memory_bytes for slot in _hardware_slots([startd])])
            for startd in startds
        ]
    )


def _hardware_slots(startds: Sequence[Startd]) -> list[TopSlot]:
    """Backfill slots offer the same hardware again."""
    return [slot for startd in startds for slot in startd.slots if not slot.backfill]


def _own_size(startd: Startd) -> Size:
    """The startd's own count, where it can be believed.

    TotalSlots counts hidden slots too, which are never advertised. So a gap counts only when the machine's CPUs add
    up to more slots just like those that we see.
    """
    seen = size_of([startd])
    if startd.own_slot_count <= seen.slots or len({slot.total.cpus for slot in startd.slots}) != 1:
        return seen
    slot_cpus = startd.slots[0].total.cpus
    if not slot_cpus or not startd.own_cpu_count:
        return Size(startd.own_slot_count, seen.cpus)
    count = startd.own_cpu_count / slot_cpus
    # An unseen partitionable slot has unseen children, which TotalSlots includes.
    fits = count <= startd.own_slot_count if startd.slots[0].partitionable else count == startd.own_slot_count
    return Size(int(count), startd.own_cpu_count) if fits and count.is_integer() and count > seen.slots else seen
