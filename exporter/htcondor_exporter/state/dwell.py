"""Slots in the states that they should only pass through."""

from collections.abc import Iterable, Iterator, Set

from htcondor_exporter.config.thresholds import Thresholds
from htcondor_exporter.model.collector import Slot, Startd
from htcondor_exporter.model.pool import Dwell


def find_dwells(startds: Iterable[Startd], thresholds: Thresholds, idle_under_job: Set[str]) -> Iterator[Dwell]:
    """Each slot that is in such a state, with how long it has been there and how long it may stay.

    The time is counted up to the collector's answer, not to the slot's last ad, so it grows while a startd is frozen.
    A glidein's stale ad is left out, since glideins often end without withdrawing their ads.
    """
    for startd in startds:
        for slot in startd.slots if startd.dynamic.all_busy else (*startd.slots, *startd.dynamic):
            if slot.since and not (startd.ephemeral and startd.seen - slot.heard >= thresholds.ad_stale):
                limit = _limit(slot, thresholds, slot.name in idle_under_job)
                yield Dwell(startd.machine, slot, max(0.0, startd.seen - slot.since), limit)


def _limit(slot: Slot, thresholds: Thresholds, under_job: bool) -> float | None:
    """For how long the slot may stay in its state; None for no limit.

    A claim that is kept for the next job may idle for longer. That does not hold if the slot is `under_job`, which
    means that a schedd says a job is running on it.
    """
    if slot.state == "Matched":
        return thresholds.matched
    if slot.state == "Preempting":
        return thresholds.preempting
    if slot.kept_idle == "on_purpose":
        return None
    kept = slot.kept_idle and not under_job
    return max(thresholds.kept_idle, thresholds.claimed_idle) if kept else thresholds.claimed_idle
