"""A stretch of the history, added up. These fields are those of the JSON."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import get_args

from msgspec import Struct

from htcondor_exporter.model.history import Episode, EpisodeKind, Span
from htcondor_exporter.render.columns import date_of
from htcondor_exporter.store.history import History

_HOUR = 3600
_REPEATS = 2
_SLACK_SECONDS = 0.01


class Cost(Struct, kw_only=True, gc=False):
    lost_cpu_hours: float = 0
    lost_gpu_hours: float = 0


class Outage(Cost, gc=False):
    machine: str
    group: str
    start: datetime | None
    end: datetime | None  # None if it lasted until the last look
    cause: str
    seconds: float = 0  # within the report's time, as is the cost


class Offender(Cost, gc=False):
    machine: str
    group: str
    outages: int = 0
    restarts: int = 0
    seconds: float = 0


class Group(Cost):
    group: str
    expected_cpu_hours: float = 0
    availability: float | None = None


class Cause(Cost):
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


class Gap(Struct):
    start: datetime | None
    end: datetime | None


class Summary(Cost, kw_only=True):
    since: datetime | None
    until: datetime | None
    simulated: bool
    watched_seconds: float
    unwatched_seconds: float
    restarts: int
    wasted_cpu_hours: float | None  # None for chosen machines or groups, since it is kept by schedd
    groups: list[Group]
    causes: list[Cause]
    wasted: list[Waste]
    repeat_offenders: list[Offender]
    outages: list[Outage]
    events: list[Event]  # the restarts, findings and maintenance of machines that were named
    unwatched: list[Gap]


def summarize(
    history: History,
    since: float,
    until: float,
    machines: Collection[str] | None = None,
    groups: Collection[str] = (),
    simulated: bool = False,
) -> Summary:
    watched = history.watched(since, until)
    first, last = (watched[0].start, max(span.end for span in watched)) if watched else (until, until)
    kinds: tuple[EpisodeKind, ...] = ("outage", "restart") if machines is None else get_args(EpisodeKind)
    episodes = [e for e in history.episodes(first, until, machines, kinds) if not groups or e.group in groups]
    totals = history.totals(since, until) if machines is None else {}

    by_group = {a.name: Group(a.name, seconds / _HOUR) for a, seconds in totals.items() if a.kind == "expected"}
    by_cause: dict[str, Cause] = {}
    outages: list[Outage] = []
    latest: dict[str, tuple[float | None, Outage]] = {}
    for each in (each for each in episodes if each.kind == "outage"):
        if (seconds := min(each.end or last, last) - max(each.start, first)) <= 0:
            continue
        ended, outage = latest.get(each.machine) or (None, None)
        if outage is None or not _is_unbroken(ended or last, each.start, watched):
            outage = Outage(each.machine, each.group, date_of(each.start), None, each.cause)
            outages.append(outage)
        latest[each.machine] = each.end, outage
        outage.end, outage.seconds = date_of(each.end or 0), outage.seconds + seconds
        outage.cause = each.cause if outage.cause == "unknown" else outage.cause
        group = by_group.get(each.group) or by_group.setdefault(each.group, Group(each.group))
        for cost in (outage, group, by_cause.get(each.cause) or by_cause.setdefault(each.cause, Cause(each.cause))):
            cost.lost_cpu_hours += each.cpus * seconds / _HOUR
            cost.lost_gpu_hours += each.gpus * seconds / _HOUR
    for group in by_group.values():
        if group.expected_cpu_hours:
            group.availability = max(0.0, 1 - group.lost_cpu_hours / group.expected_cpu_hours)

    whole_pool = machines is None and not groups
    wasted = [Waste(a.name, a.reason, n / _HOUR) for a, n in totals.items() if a.kind == "wasted" and whole_pool]
    restarts = [each for each in episodes if each.kind == "restart"]
    watched_seconds = sum(span.end - span.start for span in watched)
    return Summary(
        since=date_of(since),
        until=date_of(until),
        simulated=simulated,
        watched_seconds=watched_seconds,
        unwatched_seconds=max(0.0, until - since - watched_seconds),
        lost_cpu_hours=sum(outage.lost_cpu_hours for outage in outages),
        lost_gpu_hours=sum(outage.lost_gpu_hours for outage in outages),
        restarts=len(restarts),
        wasted_cpu_hours=sum(each.cpu_hours for each in wasted) if whole_pool else None,
        groups=[by_group[name] for name in sorted(by_group) if machines is None and (not groups or name in groups)],
        causes=sorted(by_cause.values(), key=lambda each: -each.lost_cpu_hours),
        wasted=sorted(wasted, key=lambda each: -each.cpu_hours),
        repeat_offenders=_offenders(outages, restarts),
        outages=outages,
        events=[] if machines is None else [_event(each) for each in episodes if each.kind != "outage"],
        unwatched=[Gap(date_of(start), date_of(end)) for start, end in history.unwatched(since, until)],
    )


def _is_unbroken(end: float, start: float, watched: Sequence[Span]) -> bool:
    """One outage goes on where its cost changed, or where nobody watched between its two parts."""
    following = bisect_right(watched, start + _SLACK_SECONDS, key=lambda span: span.start) - 1
    if following > 0 and end > watched[following - 1].end - _SLACK_SECONDS:
        end = max(end, watched[following].start)
    return start - end < _SLACK_SECONDS


def _offenders(outages: Iterable[Outage], restarts: Sequence[Episode]) -> list[Offender]:
    """Most outages end in a restart, so the two are not added."""
    by_machine = defaultdict(list)
    for outage in outages:
        by_machine[outage.machine].append(outage)
    times, groups = Counter(each.machine for each in restarts), {each.machine: each.group for each in restarts}
    offenders = [
        Offender(
            *(name, own[-1].group if own else groups[name], len(own), times[name], sum(o.seconds for o in own)),
            lost_cpu_hours=sum(outage.lost_cpu_hours for outage in own),
            lost_gpu_hours=sum(outage.lost_gpu_hours for outage in own),
        )
        for name in sorted({*by_machine, *times})
        if max(len(own := by_machine[name]), times[name]) >= _REPEATS
    ]
    return sorted(offenders, key=lambda each: (-max(each.outages, each.restarts), -each.lost_cpu_hours))


def _event(each: Episode) -> Event:
    dates = date_of(each.start), date_of(each.end or 0)
    return Event(each.kind, each.machine, *dates, each.alert or None, each.cause or None, each.text or None)
