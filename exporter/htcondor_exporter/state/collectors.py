"""What each collector's successive answers say about the collector itself: its warm-up and its update counts."""

from collections import defaultdict

from msgspec.structs import replace

from htcondor_exporter.config.thresholds import Thresholds
from htcondor_exporter.model.collector import CollectorAds, Startd, TopSlot, Updates
from htcondor_exporter.model.pool import CollectorState, Pool, Source
from htcondor_exporter.sources.kinds import COLLECTOR

_LONGEST_WARMUP = 6  # times `collector_warmup`
_CLOCK_STEP_SECONDS = 60
_ROUNDING_SECONDS = 2


def watch_collectors(before: Pool, pool: Pool, thresholds: Thresholds, head_start: float) -> dict[str, CollectorState]:
    previous = before.sources_of(COLLECTOR)
    states = {}
    for name, source in pool.sources_of(COLLECTOR).items():
        state, last = before.collectors.get(name), previous.get(name, Source(False))
        if source.body is not None and (state is None or source.answered != last.answered):
            state = _watch(state, last.body, source.body, source.answered, thresholds, head_start)
        if state:
            states[name] = state
    return states


def _watch(
    before: CollectorState | None,
    previous: CollectorAds | None,
    ads: CollectorAds,
    at: float,
    thresholds: Thresholds,
    head_start: float,
) -> CollectorState:
    live = [startd for startd in ads.startds if startd.presence == "live" and startd.slots]
    machines = len({startd.machine for startd in live if not startd.ephemeral})
    daemons = machines + len(ads.masters) + len(ads.schedds)
    state = before or CollectorState(offset=ads.offset)

    stepped = abs(ads.offset - state.offset) > _CLOCK_STEP_SECONDS
    if (began := at if stepped else _restarted(before, ads, daemons, at)) is not None:
        # The count of machines may still be rising, so this moment counts as its last rise.
        state = replace(state, warming=True, warming_since=began, clock_stepped=stepped)
        state = replace(state, last_rise=at - head_start, most_machines=machines)
    if state.warming and machines > state.most_machines:
        state = replace(state, most_machines=machines, last_rise=at)

    received, lost = _new_updates(previous, live)
    return replace(
        state,
        offset=ads.offset,
        started=state.started if ads.started is None else ads.started,
        warming=state.warming and at < _end_of_warmup(state, thresholds),
        daemons=daemons,
        fresh_machines=len({startd.machine for startd in live if startd.age < thresholds.ad_stale}),
        updates=state.updates + received,
        updates_lost=state.updates_lost + lost,
    )


def believable(state: CollectorState, ads: CollectorAds) -> tuple[Startd, ...]:
    """The startds whose ages can be trusted. After a step of the collector's clock, only those heard since."""
    if not (state.warming and state.clock_stepped):
        return ads.startds
    return tuple(
        startd
        for startd in ads.startds
        if startd.seen - startd.age >= state.warming_since and startd.heard <= startd.seen + _CLOCK_STEP_SECONDS
    )


def _restarted(before: CollectorState | None, ads: CollectorAds, daemons: int, at: float) -> float | None:
    """When the collector started, if it has restarted or is seen for the first time. Otherwise None."""
    if ads.started is None:  # its own ad is missing in its first second, and may have expired
        emptied = daemons < before.daemons / 2 if before else daemons == 0
        return at if emptied else None
    known = before and before.started is not None and abs(ads.started - before.started) <= _ROUNDING_SECONDS
    return None if known else min(at, ads.started - ads.offset)


def _end_of_warmup(state: CollectorState, thresholds: Thresholds) -> float:
    """The warm-up ends once every machine has had time to send an update and their number has stopped rising."""
    least = thresholds.collector_warmup
    settled = max(state.warming_since + max(least, thresholds.ad_late), state.last_rise + least / 2)
    return min(settled, state.warming_since + _LONGEST_WARMUP * least)


def _new_updates(previous: CollectorAds | None, live: list[Startd]) -> tuple[int, int]:
    """The updates that were received and lost since the previous answer.

    Each ad is compared with its last copy. The collector's totals never count losses, and a plain sum over the ads
    would fall whenever one expires.
    """
    startds = previous.startds if previous else ()
    earlier = defaultdict[tuple[str, str], tuple[TopSlot, ...]](tuple)
    for startd in startds:
        earlier[startd.name, startd.address] += startd.slots
    received = lost = 0
    for startd in live:
        counts = {slot.name: slot.updates for slot in earlier.get((startd.name, startd.address), ())}
        for slot in startd.slots:
            last = counts.get(slot.name, slot.updates)
            if last is slot.updates:  # the slot is new, or was carried over
                continue
            if slot.updates.received < last.received:
                last = Updates()
            received += slot.updates.received - last.received
            lost += max(0, slot.updates.lost - last.lost)
    return received, lost
