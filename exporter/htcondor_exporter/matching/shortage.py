"""What the machines that would take a job are short of, while they run other jobs."""

import functools
from collections.abc import Iterator

from htcondor_exporter.amounts import count
from htcondor_exporter.matching.resources import amount_of, noun_of, requested, resource_tested_by
from htcondor_exporter.matching.slots import Fit, PoolSlots
from htcondor_exporter.matching.table import in_any, rows_in
from htcondor_exporter.matching.texts import Texts, number_of
from htcondor_exporter.matching.why_idle import WhyIdle
from htcondor_exporter.model.waiting import Shortage

_BUSY = "Every machine that would take it is busy"
# A slot that lacks several resources counts under one: a GPU or a custom resource first, then these in this order.
_ORDER = ("cpus", "memory", "disk")


class Shortages:
    def __init__(self, slots: PoolSlots) -> None:
        self._slots = slots
        self._free = functools.lru_cache(maxsize=4096)(self._sum_and_most)

    def by_resource(self, fit: Fit) -> Iterator[tuple[str, int]]:
        """The slots that have a free CPU, would take the job if they were empty, and have too little left."""
        left = fit.empty & self._slots.free & ~fit.now
        failed = [(resource_tested_by(check.inputs), check.now) for check in fit.checks if left & ~check.now]
        for resource in sorted({name for name, _ in failed if name}, key=_rank):
            if short := left & in_any(~passing for name, passing in failed if name == resource):
                yield resource, short
                left &= ~short

    def why_busy(self, job: Texts, fit: Fit) -> WhyIdle:
        machines = self._slots.machine_count(fit.empty)
        drained = f"{count(machines, 'machine')} would fit it if drained."
        found = max(self.by_resource(fit), key=lambda pair: self._free(pair[1], "cpus")[0], default=None)
        if not found:
            resource = "" if fit.empty & self._slots.with_room else "cpus"
            why = f"{_BUSY}{': none has a free CPU' if resource else ''}. {drained}"
            return WhyIdle("busy", why, "Wait for jobs to end.", shortage=Shortage(resource, machines))
        resource, short = found
        cpus, most = self._free(short, "cpus")[0], self._free(short, resource)[1]
        asked = requested(job, resource, self._slots.now)
        advice = f"Wait; a lower request_{resource} may start sooner."
        if resource == "cpus":
            lack = f"{count(cpus, 'CPU')} free in all, and at most {most:g} in one slot"
            advice += " Smaller jobs can take each CPU as it comes free, unless a machine is drained for this one."
        elif most < asked:
            left = f"at most {amount_of(resource, most)}" if most > 0 else f"no {noun_of(resource)}"
            lack = f"{count(cpus, 'CPU')} free, with {left} left beside {'it' if cpus == 1 else 'them'}"
        else:  # it wants particular GPUs, or a consumption policy gives it more than it asks for
            lack = f"{count(cpus, 'CPU')} free, without the {noun_of(resource)} that it needs"
        wish = f"; the job asks for {amount_of(resource, asked)}" if most < asked else ""
        why = f"{_BUSY}: {lack}{wish}. {drained}"
        return WhyIdle("busy", why, advice, shortage=Shortage(resource, machines, cpus))

    def _sum_and_most(self, slots: int, resource: str) -> tuple[float, float]:
        amounts = [number_of(self._slots.ads[row], resource) for row in rows_in(slots)]
        return sum(amounts), max(amounts)


def _rank(resource: str) -> tuple[int, str]:
    return _ORDER.index(resource) if resource in _ORDER else -1, resource
