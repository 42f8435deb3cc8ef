"""A stretch of the history, added up. These fields are those of the JSON."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import get_args

from msgspec import Struct

from htcondor_exporter.model.history import CpuTimeKey, Episode, EpisodeKind, Span
from htcondor_exporter.render.columns import date_of
from htcondor_exporter.render.history.hours import ModeHours, Stretch, mode_hours
from htcondor_exporter.store.history import History

_HOUR = 3600
_REPEATS = 2
_SLACK_SECONDS = 0.01


class Cost(Struct, kw_only=True, gc=False):
    lost_cpu_hours: float = 0
    lost_gpu_hours: float = 0

    def add(self, episode: Episode, seconds: float) -> None:
        self.lost_cpu_hours += episode.cpus * seconds / _HOUR
        self.lost_gpu_hours += episode.gpus * seconds / _HOUR


class Outage(Cost, gc=False):
    machine: str
    group: str
    start: datetime | None
    end: datetime | None  # None if it lasted until the last poll
    cause: str
    seconds: float = 0  # within the report's time, as is the cost


class Offender(Cost, gc=False):
    machine: str
    group: str
    outages: int = 0
    restarts: int = 0
    seconds: float = 0


class GroupCost(Cost):
    group: str
    expected_cpu_hours: float = 0
    availability: float | None = None


class CauseCost(Cost):
    cause: str


class Waste(Struct):
    schedd: str
    reason: str
    cpu_hours: float


class Event(Struct, gc=False):
    kind: str
    machine: str
    start: datetime | None
    end: datetime | None
    alert: str | None
    cause: str | None
    text: str | None


class Summary(Cost, kw_only=True):
    since: datetime | None
    until: datetime | None
    simulated: bool
    modes: ModeHours | None  # None for chosen machines, since they are kept by group
    watched_seconds: float
    unwatched_seconds: float
    restarts: int
    wasted_cpu_hours: float | None  # None for chosen machines or groups, since it is kept by schedd
    groups: list[GroupCost]
    causes: list[CauseCost]
    wasted: list[Waste]
    repeat_offenders: list[Offender]
    outages: list[Outage]
    events: list[Event]  # the restarts, findings and maintenance of machines that were named
    unwatched: list[Stretch]


def summarize(
    history: History,
    since: float,
    until: float,
    machines: Collection[str] | None = None,
    groups: Collection[str] = (),
    simulated: bool = False,
) -> Summary:
    watched = history.watched(since, until)
    within = Span(watched[0].start, max(span.end for span in watched)) if watched else Span(until, until)
    kinds: tuple[EpisodeKind, ...] = ("outage", "restart") if machines is None else get_args(EpisodeKind)
    episodes = history.episodes(within.start, until, machines, kinds)
    episodes = [episode for episode in episodes if not groups or episode.group in groups]
    totals = history.totals(since, until) if machines is None else {}

    lost = list(_lost_seconds(episodes, within))
    outages = _outages(lost, watched, within.end)
    by_group = _by_group(lost, totals) if machines is None else []
    whole_pool = machines is None and not groups
    wasted = _wasted(totals) if whole_pool else []
    restarts = [episode for episode in episodes if episode.kind == "restart"]
    watched_seconds = sum(span.end - span.start for span in watched)
    return Summary(
        since=date_of(since),
        until=date_of(until),
        simulated=simulated,
        modes=mode_hours(history, since, until, groups) if machines is None else None,
        watched_seconds=watched_seconds,
        unwatched_seconds=max(0.0, until - since - watched_seconds),
        lost_cpu_hours=sum(outage.lost_cpu_hours for outage in outages),
        lost_gpu_hours=sum(outage.lost_gpu_hours for outage in outages),
        restarts=len(restarts),
        wasted_cpu_hours=sum(waste.cpu_hours for waste in wasted) if whole_pool else None,
        groups=[cost for cost in by_group if not groups or cost.group in groups],
        causes=_by_cause(lost),
        wasted=wasted,
        repeat_offenders=_offenders(outages, restarts),
        outages=outages,
        events=[] if machines is None else [_event(episode) for episode in episodes if episode.kind != "outage"],
        unwatched=[Stretch(date_of(start), date_of(end)) for start, end in history.unwatched(since, until)],
    )


def _lost_seconds(episodes: Iterable[Episode], within: Span) -> Iterator[tuple[Episode, float]]:
    """Each episode of an outage, with the part of its length that lies within the report's time."""
    for episode in episodes:
        seconds = min(episode.end or within.end, within.end) - max(episode.start, within.start)
        if episode.kind == "outage" and seconds > 0:
            yield episode, seconds


def _outages(lost: Iterable[tuple[Episode, float]], watched: Sequence[Span], last_poll: float) -> list[Outage]:
    """Joins each machine's episodes that follow on each other."""
    outages: list[Outage] = []
    latest: dict[str, tuple[Outage, float]] = {}  # by machine, with its exact end
    for episode, seconds in lost:
        outage, ended = latest.get(episode.machine, (None, 0.0))
        if outage is None or not _is_unbroken(ended, episode.start, watched):
            outage = Outage(episode.machine, episode.group, date_of(episode.start), None, episode.cause)
            outages.append(outage)
        latest[episode.machine] = outage, episode.end or last_poll
        outage.end = date_of(episode.end or 0)
        outage.seconds += seconds
        outage.add(episode, seconds)
        if outage.cause == "unknown":
            outage.cause = episode.cause
    return outages


def _by_group(lost: Iterable[tuple[Episode, float]], totals: Mapping[CpuTimeKey, float]) -> list[GroupCost]:
    costs = {
        key.name: GroupCost(key.name, seconds / _HOUR) for key, seconds in totals.items() if key.kind == "expected"
    }
    for episode, seconds in lost:
        costs.setdefault(episode.group, GroupCost(episode.group)).add(episode, seconds)
    for cost in costs.values():
        if cost.expected_cpu_hours:
            cost.availability = max(0.0, 1 - cost.lost_cpu_hours / cost.expected_cpu_hours)
    return [costs[group] for group in sorted(costs)]


def _by_cause(lost: Iterable[tuple[Episode, float]]) -> list[CauseCost]:
    costs: dict[str, CauseCost] = {}
    for episode, seconds in lost:
        costs.setdefault(episode.cause, CauseCost(episode.cause)).add(episode, seconds)
    return sorted(costs.values(), key=lambda cost: -cost.lost_cpu_hours)


def _wasted(totals: Mapping[CpuTimeKey, float]) -> list[Waste]:
    wasted = [Waste(key.name, key.reason, seconds / _HOUR) for key, seconds in totals.items() if key.kind == "wasted"]
    return sorted(wasted, key=lambda waste: -waste.cpu_hours)


def _is_unbroken(end: float, start: float, watched: Sequence[Span]) -> bool:
    """Whether an episode starts where the one before it ended, apart from time in which the pool was not watched."""
    following = bisect_right(watched, start + _SLACK_SECONDS, key=lambda span: span.start) - 1
    if following > 0 and end > watched[following - 1].end - _SLACK_SECONDS:
        end = max(end, watched[following].start)
    return start - end < _SLACK_SECONDS


def _offenders(outages: Iterable[Outage], restarts: Sequence[Episode]) -> list[Offender]:
    """The machines with repeated outages or restarts. Most outages end in a restart, so the two are not added up."""
    by_machine = defaultdict(list)
    for outage in outages:
        by_machine[outage.machine].append(outage)
    restarts_of = Counter(restart.machine for restart in restarts)
    group_of = {restart.machine: restart.group for restart in restarts}
    offenders = []
    for name in sorted({*by_machine, *restarts_of}):
        its_outages = by_machine[name]
        if max(len(its_outages), restarts_of[name]) >= _REPEATS:
            offender = Offender(
                machine=name,
                group=its_outages[-1].group if its_outages else group_of[name],
                outages=len(its_outages),
                restarts=restarts_of[name],
                seconds=sum(outage.seconds for outage in its_outages),
                lost_cpu_hours=sum(outage.lost_cpu_hours for outage in its_outages),
                lost_gpu_hours=sum(outage.lost_gpu_hours for outage in its_outages),
            )
            offenders.append(offender)
    return sorted(offenders, key=lambda offender: (-max(offender.outages, offender.restarts), -offender.lost_cpu_hours))


def _event(episode: Episode) -> Event:
    dates = date_of(episode.start), date_of(episode.end or 0)
    return Event(
        episode.kind, episode.machine, *dates, episode.alert or None, episode.cause or None, episode.text or None
    )
