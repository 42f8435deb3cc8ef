"""Which free CPUs and GPUs the waiting jobs could use."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from htcondor_exporter.matching.ads import JobGroup
from htcondor_exporter.matching.resources import requested
from htcondor_exporter.matching.slots import Fit, PoolSlots
from htcondor_exporter.matching.table import in_any, rows_in, set_of
from htcondor_exporter.matching.texts import number_of
from htcondor_exporter.model.waiting import WaitReason, Withheld


class Demand(NamedTuple):
    """What one group of idle jobs asks for in all, and where."""

    reason: WaitReason
    cpus: float
    gpus: float
    fitting_now: int  # this and the next are sets of slots, as in `table`
    fitting_if_empty: int

    @classmethod
    def of(cls, group: JobGroup, fit: Fit, reason: WaitReason, now: float) -> "Demand":
        cpus, gpus = requested(group.ad, "cpus", now) or 1, requested(group.ad, "gpus", now)
        return cls(reason, cpus * group.jobs, gpus * group.jobs, fit.now, fit.empty)


def withheld(demands: Sequence[Demand], slots: PoolSlots) -> Iterator[Withheld]:
    """Jobs are handed the slots that they fit until they have enough, so one job does not withhold an empty pool."""
    handed = defaultdict[tuple[str, WaitReason], dict[str, float]](lambda: {"cpus": 0, "gpus": 0})
    for resource in ("cpus", "gpus"):
        left = [number_of(slot, resource) for slot in slots.ads]
        with_some = set_of(row for row, amount in enumerate(left) if amount > 0)
        for demand in demands:
            wanted = demand.cpus if resource == "cpus" else demand.gpus
            for row in rows_in(demand.fitting_now & with_some if wanted else 0):
                taken = min(wanted, left[row])
                handed[slots.machines[row], demand.reason][resource] += taken
                left[row] -= taken
                wanted -= taken
                if not left[row]:
                    with_some &= ~(1 << row)
                if not wanted:
                    break
    return (Withheld(machine, reason, **amounts) for (machine, reason), amounts in sorted(handed.items()))


def leftover_gpus(demands: Sequence[Demand], slots: PoolSlots) -> dict[str, float]:
    """By machine, the free GPUs that no waiting job fits, although some would if the machine were drained."""
    of_gpus = [demand for demand in demands if demand.gpus]
    wanted = in_any(demand.fitting_if_empty for demand in of_gpus)
    usable = in_any(demand.fitting_now for demand in of_gpus)
    gpus = defaultdict[str, float](float)
    for row in rows_in(wanted & ~usable):
        slot = slots.ads[row]
        if slot.get("partitionableslot") == "true" and slot.get("backfillslot") != "true" and number_of(slot, "gpus"):
            gpus[slots.machines[row]] += number_of(slot, "gpus")
    return dict(gpus)
