"""Machines that a group of idle jobs should be using, and why it is not."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from htcondor_exporter.matching.ads import JobGroup
from htcondor_exporter.matching.blame import describe_for_slot
from htcondor_exporter.matching.lost_abilities import tiny_disks
from htcondor_exporter.matching.reasons import Matchmaker
from htcondor_exporter.matching.slots import Check, Fit, PoolSlots
from htcondor_exporter.matching.table import in_any, rows_in, set_of
from htcondor_exporter.matching.texts import number_of
from htcondor_exporter.matching.why_idle import WhyIdle
from htcondor_exporter.model.waiting import Obstacle

_LEAST_FULL_MACHINES = 2
_NAME_AND_SIZE = frozenset(("machine", "name", "cpus", "memory", "disk", "gpus", "availablegpus"))
# The attributes that condor_submit puts into a job's Requirements by itself.
_ASKED_BY_CONDOR_SUBMIT = re.compile(
    r"filesystemdomain|arch|opsys|has(filetransfer\w*|docker\w*|container|singularity|sif|sandboximage|java|vm)"
    r"|has(jobdeferral|selfcheckpointtransfers|jobtransferplugins|perfileencryption)"
)


class Obstructed(NamedTuple):
    obstacle: Obstacle
    slots: int
    why: str = ""  # empty if unknown, and for closed slots, which each have their own reason


class _SimilarSlots(NamedTuple):
    """Slots with the same size, operating system and START."""

    members: int
    one_of_each_machine: int


class ObstacleFinder:
    def __init__(self, matchmaker: Matchmaker) -> None:
        self._slots = slots = matchmaker.slots
        self._negotiation = matchmaker.negotiation
        self._closed = slots.on_machines_mostly_in(set_of(slots.suspect_closures)) & ~slots.away
        self._at_work = set_of(row for row, machine in enumerate(slots.machines) if slots.claims[machine])
        self._empty = slots.free & ~self._at_work & ~set_of(slots.closures)
        self._long_empty = self._empty & slots.where(lambda ad: not number_of(ad, "recentjobstarts"))
        self._similar = [similar for similar in _similar_slots(slots) if similar.members & self._empty]

    def of(self, group: JobGroup, fit: Fit, why_idle: WhyIdle) -> list[Obstructed]:
        if why_idle.reason in ("unknown", "no_machine"):
            return []
        found = [Obstructed("claims_refused", why_idle.refusing, why_idle.refusing_by)]
        if closed := fit.wanted & self._closed:
            found.append(Obstructed("closed", closed & ~self._slots.on_machines_of(fit.empty)))
        if why_idle.reason in ("busy", "unexplained", "no_common_protocol"):
            found += self._left_empty(group, fit)
        return [obstructed for obstructed in found if obstructed.slots]

    def _left_empty(self, group: JobGroup, fit: Fit) -> Iterator[Obstructed]:
        """Most similar machines must fit the job and be full. Otherwise the job is just particular."""
        for members, machines in self._similar:
            full = machines & fit.empty & ~fit.now & self._at_work
            if full.bit_count() < max(_LEAST_FULL_MACHINES, machines.bit_count() // 2 + 1):
                continue
            empty = members & self._empty
            is_rejected = self._negotiation.keeps_rejecting(group)
            yield Obstructed("rejected" if is_rejected else "unexplained", empty & fit.now & self._long_empty)
            failed = [check for check in fit.checks if empty & ~check.empty]
            for row, why in tiny_disks(failed, empty & self._long_empty, full, self._slots):
                yield Obstructed("tiny_disk", 1 << row, why)
            yield from self._failing_a_clause(group, failed, empty)

    def _failing_a_clause(self, group: JobGroup, failed: list[Check], empty: int) -> Iterator[Obstructed]:
        """A job may choose machines by name or size, and a machine may choose its jobs. Neither is a fault."""
        refusing = in_any(~check.empty for check in failed if check.side == "slot")
        for row in rows_in(empty & refusing):
            if closure := self._slots.suspect_closures.get(row):
                yield Obstructed("reserved", 1 << row, closure.sentence)
        not_chosen = in_any(~check.empty for check in failed if check.inputs.of_slot & _NAME_AND_SIZE)
        left = empty & ~refusing & ~not_chosen
        for check in sorted(failed, key=_is_by_condor_submit):
            obstacle: Obstacle = "misconfigured" if _is_by_condor_submit(check) else "unwanted"
            for row in rows_in(left & ~check.empty):
                yield Obstructed(obstacle, 1 << row, describe_for_slot(check, group.ad, self._slots.emptied[row]))
            left &= check.empty


def _is_by_condor_submit(check: Check) -> bool:
    return any(map(_ASKED_BY_CONDOR_SUBMIT.fullmatch, check.inputs.of_slot))


def _similar_slots(slots: PoolSlots) -> Iterator[_SimilarSlots]:
    kinds: defaultdict[object, dict[int, str]] = defaultdict(dict)
    for row in rows_in(slots.all & ~slots.away & ~slots.draining):
        slot = slots.emptied[row]
        memory = round(math.log2(max(1, number_of(slot, "memory"))))
        key = (memory, *map(slot.get, ("cpus", "gpus", "arch", "opsysandver", "start", "backfillslot")))
        kinds[key][row] = slots.machines[row]
    for machines in kinds.values():
        yield _SimilarSlots(set_of(machines), set_of({machine: row for row, machine in machines.items()}.values()))
