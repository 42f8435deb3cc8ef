"""A stretch of the history, added up. These fields are those of the JSON."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from operator import attrgetter

from msgspec import Struct

from htcondor_exporter.model.history import CpuTimeKey, Episode, Stay
from htcondor_exporter.render.columns import date_of
from htcondor_exporter.render.history.hours import ModeHours, Stretch, mode_hours
from htcondor_exporter.render.history.outages import Cost, Outage, losses_in
from htcondor_exporter.render.history.words import finding_words, first_words
from htcondor_exporter.store.history import History

_HOUR = 3600
_REPEATS = 2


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
    severity: str | None = None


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
    events: list[Event]  # the restarts, findings, maintenance and offline times of machines that were named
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
    first = watched[0].start if watched else until
    modes = mode_hours(history, since, until, groups) if machines is None else None
    outages, lost = losses_in(history, since, until, machines, groups)
    if machines is None:
        events, totals = [], history.totals(since, until)
        restarts = {
            group: its for group, its in history.restarts(first, until).items() if not groups or group in groups
        }
    else:
        episodes = history.episodes(first, until, machines, ("restart", "maintenance", "finding"))
        episodes = [episode for episode in episodes if not groups or episode.group in groups]
        restarts = defaultdict(Counter)
        for episode in episodes:
            if episode.kind == "restart":
                restarts[episode.group][episode.machine] += 1
        offline = [stay for stay in history.stays(machines, first, until) if stay.standing == "offline"]
        stored: list[Episode | Stay] = [*episodes, *offline]
        events, totals = [event_of(each) for each in sorted(stored, key=attrgetter("start"))], {}
    by_group = _by_group(lost, totals) if machines is None else []
    whole_pool = machines is None and not groups
    wasted = _wasted(totals) if whole_pool else []
    watched_seconds = sum(span.end - span.start for span in watched)
    return Summary(
        since=date_of(since),
        until=date_of(until),
        simulated=simulated,
        modes=modes,
        watched_seconds=watched_seconds,
        unwatched_seconds=max(0.0, until - since - watched_seconds),
        lost_cpu_hours=sum(outage.lost_cpu_hours for outage in outages),
        lost_gpu_hours=sum(outage.lost_gpu_hours for outage in outages),
        restarts=sum(map(Counter.total, restarts.values())),
        wasted_cpu_hours=sum(waste.cpu_hours for waste in wasted) if whole_pool else None,
        groups=[cost for cost in by_group if not groups or cost.group in groups],
        causes=_by_cause(lost),
        wasted=wasted,
        repeat_offenders=_offenders(outages, restarts),
        outages=outages,
        events=events,
        unwatched=[Stretch(date_of(start), date_of(end)) for start, end in history.unwatched(since, until)],
    )


def _by_group(lost: Mapping[tuple[str, str], Cost], totals: Mapping[CpuTimeKey, float]) -> list[GroupCost]:
    costs = {
        key.name: GroupCost(key.name, seconds / _HOUR) for key, seconds in totals.items() if key.kind == "expected"
    }
    for (group, _), cost in lost.items():
        costs.setdefault(group, GroupCost(group)).add(cost.lost_cpu_hours, cost.lost_gpu_hours)
    for cost in costs.values():
        if cost.expected_cpu_hours:
            cost.availability = max(0.0, 1 - cost.lost_cpu_hours / cost.expected_cpu_hours)
    return [costs[group] for group in sorted(costs)]


def _by_cause(lost: Mapping[tuple[str, str], Cost]) -> list[CauseCost]:
    costs: dict[str, CauseCost] = {}
    for (_, cause), cost in lost.items():
        costs.setdefault(cause, CauseCost(cause)).add(cost.lost_cpu_hours, cost.lost_gpu_hours)
    return sorted(costs.values(), key=lambda cost: -cost.lost_cpu_hours)


def _wasted(totals: Mapping[CpuTimeKey, float]) -> list[Waste]:
    wasted = [Waste(key.name, key.reason, seconds / _HOUR) for key, seconds in totals.items() if key.kind == "wasted"]
    return sorted(wasted, key=lambda waste: -waste.cpu_hours)


def _offenders(outages: Iterable[Outage], restarts: Mapping[str, Counter[str]]) -> list[Offender]:
    """The machines with repeated outages or restarts. Most outages end in a restart, so the two are not added up."""
    by_machine = defaultdict(list)
    for outage in outages:
        by_machine[outage.machine].append(outage)
    restarts_of = sum(restarts.values(), Counter[str]())
    group_of = {name: group for group, names in restarts.items() for name in names}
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


def event_of(stored: Episode | Stay) -> Event:
    dates = date_of(stored.start), date_of(stored.end or 0)
    if isinstance(stored, Stay):
        return Event(stored.standing, stored.machine, *dates, None, None, None)
    text = stored.text
    if stored.kind == "finding":
        subject = f" ({stored.subject})" if stored.subject else ""
        text = ". ".join(filter(None, (finding_words(stored.alert, stored.cause) + subject, first_words(stored))))
    details = stored.alert, stored.cause, text, stored.severity
    return Event(stored.kind, stored.machine, *dates, *(detail or None for detail in details))
