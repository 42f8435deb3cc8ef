"""Machines that a group of idle jobs should be using, and why it is not."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from htcondor_exporter.matching.blame import WhyIdle, describe_for_slot
from htcondor_exporter.matching.reasons import Fit
from htcondor_exporter.matching.slots import PoolSlots
from htcondor_exporter.matching.table import rows_in, set_of
from htcondor_exporter.matching.texts import Texts, number_of
from htcondor_exporter.model.waiting import Trouble

_LEAST_TWINS = 2
_BY_CHOICE = frozenset(("machine", "name", "cpus", "memory", "disk", "gpus", "availablegpus"))
_RESERVATION = re.compile(r'"|\bundefined\b|isundefined', re.IGNORECASE)  # as in `Project == "cms"`


class Shun(NamedTuple):
    trouble: Trouble
    slots: int
    why: str = ""  # for those that refuse, each slot has its own


class _Twins(NamedTuple):
    members: int
    heads: int  # one slot of each machine


class Shunning:
    def __init__(self, slots: PoolSlots) -> None:
        self._slots = slots
        refusals = slots.closures.items()
        self._typos = slots.closed["undefined"] & ~set_of(r for r, each in refusals if _RESERVATION.search(each.clause))
        self._at_work = set_of(row for row, machine in enumerate(slots.machines) if slots.claims[machine])
        self._idle = slots.free & ~self._at_work & ~set_of(slots.closures)
        self._long_idle = self._idle & slots.where(lambda ad: not number_of(ad, "recentjobstarts"))
        self._twins = [each for each in _twins(slots) if each.members & self._idle]

    def of(self, job: Texts, fit: Fit, verdict: WhyIdle) -> Iterator[Shun]:
        if verdict.reason in ("set_aside", "unknown", "no_machine"):
            return
        closed = fit.wanted & ~fit.empty & ~self._slots.away
        yield Shun("refusing", closed & self._slots.faulty)
        yield Shun("undefined", closed & self._typos)
        if verdict.reason == "claims_failing" and verdict.fault:
            is_sure = self._slots.machine_count(verdict.slots) == 1 or not verdict.slots & ~self._slots.refusing_claims
            yield Shun("claims_failing" if is_sure else "suspected", verdict.slots, verdict.clause)
        elif verdict.reason in ("busy", "unexplained"):
            yield from self._unused(job, fit)

    def _unused(self, job: Texts, fit: Fit) -> Iterator[Shun]:
        """Most of its twins must fit the job and be full, or the job is just particular."""
        for members, heads in self._twins:
            full = heads & fit.empty & ~fit.now & self._at_work
            if full.bit_count() < max(_LEAST_TWINS, heads.bit_count() // 2 + 1):
                continue
            left = members & self._idle
            yield Shun("unused", left & fit.now & self._long_idle)
            failed = [each for each in fit.checks if left & ~each.empty]
            for check in sorted(failed, key=lambda each: _BY_CHOICE.isdisjoint(each.inputs.of_slot)):
                if _BY_CHOICE.isdisjoint(check.inputs.of_slot):
                    for row in rows_in(left & ~check.empty):
                        yield Shun("unused", 1 << row, describe_for_slot(check, job, self._slots.emptied[row]))
                left &= check.empty


def _twins(slots: PoolSlots) -> Iterator[_Twins]:
    """Slots of one size, system and policy."""
    kinds: defaultdict[object, dict[int, str]] = defaultdict(dict)
    for row in rows_in(slots.all & ~slots.away & ~slots.draining):
        slot = slots.emptied[row]
        memory = round(math.log2(max(1, number_of(slot, "memory"))))
        key = (memory, *map(slot.get, ("cpus", "gpus", "arch", "opsysandver", "start", "backfillslot")))
        kinds[key][row] = slots.machines[row]
    for machines in kinds.values():
        yield _Twins(set_of(machines), set_of({machine: row for row, machine in machines.items()}.values()))
