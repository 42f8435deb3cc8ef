"""Machines that fail a job's clause through a fault of their own: a universe that is offline, or a tiny disk."""

import statistics
from collections.abc import Iterator

from htcondor_exporter.amounts import byte_size
from htcondor_exporter.matching.slots import Check, PoolSlots
from htcondor_exporter.matching.table import in_all, rows_in
from htcondor_exporter.matching.texts import number_of, shortened, string_of
from htcondor_exporter.matching.why_idle import WhyIdle

_UNIVERSES = ("VM", "Docker")  # those that a starter can turn off
_TINY_DISK_SHARE = 1 / 20  # machines of one size often differ severalfold by design


def offline_universe(job_wishes: list[Check], slots: PoolSlots) -> WhyIdle | None:
    """A reason, if a slot would fit the job, but for a universe that its startd has turned offline."""
    for universe in _UNIVERSES:
        ability, reason = f"has{universe.lower()}", f"{universe.lower()}offlinereason"
        others = [check.empty for check in job_wishes if ability not in check.inputs.of_slot]
        for row in rows_in(in_all(others, slots.all & ~slots.away)):
            if said := string_of(slots.ads[row], reason):
                why = f"The machines that fit have turned the {universe} universe offline: {shortened(said)}."
                return WhyIdle("refused_by_machines", why, "An administrator must mend those machines.", fault=True)
    return None


def tiny_disks(failed: list[Check], empty: int, full: int, slots: PoolSlots) -> Iterator[tuple[int, str]]:
    """The rows of the empty slots that fail the job only for a disk far smaller than the full ones have, and why."""
    of_disk = [check.empty for check in failed if "disk" in check.inputs.of_slot]
    others = [check.empty for check in failed if "disk" not in check.inputs.of_slot]
    if short_of_disk := in_all(others, empty) & ~in_all(of_disk, empty):
        usual = statistics.median_low(_disk_bytes(row, slots) for row in rows_in(full))
        for row in rows_in(short_of_disk):
            if (size := _disk_bytes(row, slots)) <= _TINY_DISK_SHARE * usual:
                yield row, f"it has {byte_size(size)} of disk, where similar machines have {byte_size(usual)}"


def _disk_bytes(row: int, slots: PoolSlots) -> float:
    return 1024 * number_of(slots.emptied[row], "disk")
