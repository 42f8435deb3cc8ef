"""A whole answer, from an answer of changes and the one before it."""

import math
from collections.abc import Iterable, Mapping, Set

from msgspec.structs import replace

from htcondor_exporter.model.collector import CollectorAds, Slot, Slots, Startd, startd_name
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.schedd import Changes, Job, Jobs, Queue, Run
from htcondor_exporter.sources.changes import CARRIED_SECONDS, FIRST_SLOT, OVERLAP_SECONDS, ROUNDING_SECONDS
from htcondor_exporter.sources.kinds import COLLECTOR, SCHEDD


class JustRead:
    """Tells the jobs and slots in the latest answers from those carried over, on which no finding may rest."""

    def __init__(self, pool: Pool) -> None:
        collectors = [source.body for source in pool.answered(COLLECTOR).values() if source.up]
        self._by_collectors = [ads.reread for ads in collectors if ads.reread is not None]
        self._changes = {name: queue.changes for name, queue in pool.answers(SCHEDD).items() if queue.changes}
        self._jobs = {name: set(changes.jobs) for name, changes in self._changes.items()}

    def job(self, schedd: str, job: Job) -> bool:
        return schedd not in self._jobs or job in self._jobs[schedd]

    def jobs_on(self, schedd: str, slot: str) -> bool:
        return schedd not in self._changes or slot in self._changes[schedd].reread

    def slot(self, slot: Slot) -> bool:
        return not slot.may_be_carried or slot.name.startswith(FIRST_SLOT) or self.ads_of(slot.name)

    def ads_of(self, slot: str) -> bool:
        return all(slot in reread for reread in self._by_collectors)


def whole_ads(last: CollectorAds, ads: CollectorAds, reread: Set[str]) -> CollectorAds:
    """Add the slots that were not read from the last answer, unless their startd has restarted since."""
    before = {(startd.name, startd.machine, startd.run, startd.presence): startd for startd in last.startds}
    with_reread = set(map(startd_name, reread))

    def completed(startd: Startd) -> Startd:
        earlier = before.get((startd.name, startd.machine, startd.run, startd.presence))
        if earlier is None or not startd.slots:
            return startd
        if len(earlier.slots) > 1:
            startd = _with_static(startd, earlier, reread)
        if not (dynamic := earlier.dynamic):
            return startd
        if not startd.dynamic and dynamic.all_busy and startd.name not in with_reread:
            unchanged = replace(startd, dynamic=dynamic)
            if unchanged.agrees_on_children:
                return unchanged
        return replace(startd, dynamic=_with_carried(startd, dynamic, reread, ads.roll_call))

    return replace(ads, startds=tuple(map(completed, ads.startds)), roll_call={})


def _with_static(startd: Startd, earlier: Startd, reread: Set[str]) -> Startd:
    """Add the busy static slots that were not asked for. Any other that did not come has gone."""
    slots = {slot.name: slot for slot in startd.slots}
    oldest = startd.seen - CARRIED_SECONDS - OVERLAP_SECONDS
    carried = [
        slot
        for slot in earlier.slots
        if slot.name not in slots and slot.may_be_carried and slot.heard > oldest
        if slot.name not in reread and not slot.name.startswith(FIRST_SLOT)
    ]
    if not carried:
        return startd
    # Every ad tells the load of the whole startd, and the newest may be among those that were not read again.
    newest = earlier if earlier.heard > startd.heard else startd
    return replace(startd, slots=(*startd.slots, *carried), condor_load=newest.condor_load, host_load=newest.host_load)


def _with_carried(startd: Startd, before: Slots, reread: Set[str], roll_call: Mapping[str, float]) -> Slots:
    """Add the dynamic slots that were not asked for, unless a later ad of their parent does not list them."""
    if startd.agrees_on_children:  # they were all sent again
        return startd.dynamic
    slots = {slot.name: slot for slot in startd.dynamic}
    listed = {child for parent in startd.slots for child, _ in parent.children or ()}
    heard = startd.heard
    carried = [
        slot
        for slot in before
        if slot.name not in slots and (slot.name in listed or slot.heard > heard)
        if (slot.name not in reread if slot.may_be_carried else _is_the_same_ad(slot, roll_call))
    ]
    return Slots.of([*slots.values(), *carried])


def _is_the_same_ad(slot: Slot, roll_call: Mapping[str, float]) -> bool:
    """A collector tree can deliver a new ad with an old date, which then passes for an unchanged one."""
    return roll_call.get(slot.name, math.inf) <= slot.heard + ROUNDING_SECONDS


def whole_queue(last: Queue, queue: Queue, changes: Changes, runs: Iterable[Run]) -> Queue:
    """Add the jobs that were not read from the last answer, except those whose end is among `runs`.

    An answer of changes does not show that a job has stopped. The next poll makes sure that it has.
    """
    read = list(changes.jobs)
    replaced = {(job.cluster, job.proc) for job in read}
    ended = {(run.cluster, run.proc): run.slot for run in sorted(runs, key=lambda run: run.ended)}
    carried = [
        job
        for job in last.jobs
        if (number := (job.cluster, job.proc)) not in replaced and job.slot not in changes.reread
        if ended.get(number) != job.slot
    ]
    return replace(queue, jobs=Jobs.of([*carried, *read]), unusable=max(last.unusable, queue.unusable))
