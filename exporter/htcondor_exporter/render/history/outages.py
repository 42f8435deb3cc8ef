"""Each machine's outages, joined from the episodes that the history stores. These fields are those of the JSON."""

import itertools
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from htcondor_exporter.model.history import Episode, Span
from htcondor_exporter.render.columns import date_of
from htcondor_exporter.store.history import History

_HOUR = 3600
_SLACK_SECONDS = 0.01


class Cost(Struct, kw_only=True, gc=False):
    lost_cpu_hours: float = 0
    lost_gpu_hours: float = 0

    def add(self, cpu_hours: float, gpu_hours: float) -> None:
        self.lost_cpu_hours += cpu_hours
        self.lost_gpu_hours += gpu_hours


class Outage(Cost, gc=False):
    machine: str
    group: str
    start: datetime | None
    end: datetime | None  # None if it lasted until the last poll
    cause: str
    seconds: float = 0  # within the report's time, as is the cost


class Losses(NamedTuple):
    outages: list[Outage]  # oldest first
    costs: dict[tuple[str, str], Cost]  # by group and cause; a later part of an outage may have another cause


def losses_in(
    history: History, since: float, until: float, machines: Collection[str] | None = None, groups: Collection[str] = ()
) -> Losses:
    """An outage that reaches beyond that time keeps its true start and end."""
    watched = history.watched(0)
    in_sight = history.watched(since, until)
    if not in_sight:
        return Losses([], {})
    first, last = in_sight[0].start, max(span.end for span in in_sight)
    episodes = history.episodes(first, until, machines, ["outage"])
    if groups:
        episodes = [episode for episode in episodes if episode.group in groups]
    earlier = sorted(_earlier(history, episodes, first, watched), key=attrgetter("start"))
    unfinished = {episode.machine for episode in episodes if episode.end and episode.end > last - _SLACK_SECONDS}
    later = history.episodes(until, math.inf, unfinished, ["outage"]) if unfinished else []
    whole = (*earlier, *episodes, *(episode for episode in later if episode.start >= until))
    return _joined(whole, Span(first, last), watched)


def _earlier(history: History, episodes: Iterable[Episode], first: float, watched: Sequence[Span]) -> Iterator[Episode]:
    """The episodes that ended before `first`, and that these follow on."""
    starts: dict[str, float] = {}
    for episode in episodes:
        if episode.start > first + _SLACK_SECONDS:
            break
        starts.setdefault(episode.machine, episode.start)
    while starts:
        ends = {machine: Span(_earliest_end(start, watched), start) for machine, start in starts.items()}
        starts = {}
        for episode in history.outages_that_ended(set(ends.values())):
            span, end = ends.get(episode.machine), episode.end or math.inf
            if span and span.start <= end <= span.end and episode.start < span.end and end < first:
                starts[episode.machine] = min(episode.start, starts.get(episode.machine, math.inf))
                yield episode


def _joined(episodes: Iterable[Episode], within: Span, watched: Sequence[Span]) -> Losses:
    """Joins each machine's episodes that follow on each other."""
    outages, costs = [], defaultdict[tuple[str, str], Cost](Cost)
    latest: dict[str, tuple[Outage, float]] = {}  # by machine, with its exact end
    first, last = within
    last_poll = watched[-1].end
    surely_apart = _SLACK_SECONDS * 2 + max(
        (new.start - old.end for old, new in itertools.pairwise(watched)), default=0
    )
    for episode in episodes:
        start, end = episode.start, episode.end or last_poll
        if end <= start:
            continue
        outage, ended = latest.get(episode.machine, (None, 0.0))
        end_date = date_of(end) if episode.end else None
        if outage is None or start - ended > surely_apart or ended < _earliest_end(start, watched):
            outage = Outage(episode.machine, episode.group, date_of(start), end_date, episode.cause)
            outages.append(outage)
        else:
            outage.end = end_date
            if outage.cause == "unknown":
                outage.cause = episode.cause
        latest[episode.machine] = outage, end
        seconds = end - start if first <= start and end <= last else min(end, last) - max(start, first)
        if seconds > 0:
            outage.seconds += seconds
            cpu_hours, gpu_hours = episode.cpus * seconds / _HOUR, episode.gpus * seconds / _HOUR
            outage.add(cpu_hours, gpu_hours)
            costs[episode.group, episode.cause].add(cpu_hours, gpu_hours)
    return Losses([outage for outage in outages if outage.seconds], costs)


def _earliest_end(start: float, watched: Sequence[Span]) -> float:
    """An episode follows on one that ended at its start, or at the start of the unwatched time just before it."""
    following = bisect_right(watched, (start + _SLACK_SECONDS,)) - 1
    if following > 0 and start - watched[following].start < _SLACK_SECONDS:
        return watched[following - 1].end - _SLACK_SECONDS
    return start - _SLACK_SECONDS
