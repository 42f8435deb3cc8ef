"""One view of each startd, from all the ads that the collectors hold of it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import TypeVar

from msgspec.structs import replace

from htcondor_exporter.model.collector import Slot, Slots, Startd

AnySlot = TypeVar("AnySlot", bound=Slot)

_OVERLAP_SECONDS = 60


def merge(startds: Iterable[Startd]) -> list[Startd]:
    versions = defaultdict(list)
    for startd in startds:
        versions[startd.name, startd.machine].append(startd)
    return [_without_leftovers(_latest_run(same) if len(same) > 1 else same[0]) for same in versions.values()]


def _latest_run(versions: Sequence[Startd]) -> Startd:
    # Going absent resets an ad's age, so an absent ad never outranks another.
    versions = [startd for startd in versions if startd.presence != "absent" and startd.slots] or versions
    heard = max(startd.heard for startd in versions)
    # A startd that hibernates tells only its first collector, in an ad with no start time. The others keep its last ad.
    versions = [startd for startd in versions if startd.presence == "offline" and startd.heard == heard] or versions
    # A machine's clock may have been set back, so start times only settle between runs that were both heard lately.
    heard_lately = [startd for startd in versions if startd.heard >= heard - _OVERLAP_SECONDS]
    newest = max(heard_lately, key=attrgetter("run", "heard", "seen"))
    same = [startd for startd in versions if (startd.run, startd.presence) == (newest.run, newest.presence)]
    return replace(
        newest,
        seen=max(startd.seen for startd in same),
        slots=newest_of_each(slot for startd in same for slot in startd.slots),
        dynamic=Slots.of(newest_of_each(slot for startd in same for slot in startd.dynamic)),
    )


def newest_of_each(slots: Iterable[AnySlot]) -> tuple[AnySlot, ...]:
    return tuple({slot.name: slot for slot in sorted(slots, key=attrgetter("heard"))}.values())


def _without_leftovers(startd: Startd) -> Startd:
    """Drop the dynamic slots that their parents have since stopped listing. Their invalidation was lost."""
    if startd.agrees_on_children:
        return startd
    parents = [slot for slot in startd.slots if slot.partitionable]
    if not startd.dynamic or not parents or any(parent.children is None for parent in parents):
        return startd
    listed = {child for parent in parents for child, _ in parent.children or ()}
    updated = min(parent.heard for parent in parents)
    current = [slot for slot in startd.dynamic if slot.name in listed or slot.heard >= updated]
    return startd if len(current) == len(startd.dynamic) else replace(startd, dynamic=Slots.of(current))
