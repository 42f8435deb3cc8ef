"""Outages and findings that began together, as one incident each."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from htcondor_exporter.model.history import Episode
from htcondor_exporter.render.history.outages import Outage
from htcondor_exporter.render.history.words import cause_words, finding_words, first_words
from htcondor_exporter.signals import ALERT_NAMED
from htcondor_exporter.signals.shared.causes import CAUSES

TOGETHER_SECONDS = 900  # an outage is dated from its machine's last update, and updates are minutes apart
_LEEWAY_SECONDS = 60
_AWAY = (*CAUSES, "restart")
# The alerts that only tell of an outage, each with the causes that such an outage has.
TELLING_OF: dict[str, Collection[str]] = {
    "HTCondorMachineMissing": _AWAY,
    "HTCondorMachineAdStale": _AWAY,
    "HTCondorStartdHung": _AWAY,
    "HTCondorMachineSlotsMissing": ("short", "broken"),
    "HTCondorMachineResourcesMissing": ("short", "broken"),
    "HTCondorMachineBroken": ("broken",),
    "HTCondorMachineUnusable": ("unhealthy", "broken"),
    **{name: (alert.useless_as,) for name, alert in ALERT_NAMED.items() if alert.useless_as},
}


class Incident(Struct, gc=False):
    """Either outages of one cause, or findings of one alert that no outage accounts for."""

    kind: str  # the cause, or the alert
    start: float
    end: float | None  # None while any of it lasts
    shortest: float  # of its members, in seconds; a member that goes on has lasted until now
    longest: float
    outages: list[Outage] = []
    findings: list[Episode] = []  # with outages: those that tell of them
    lost_cpu_hours: float = 0
    lost_gpu_hours: float = 0

    @property
    def key(self) -> str:
        return f"{self.kind}-{self.start:.0f}"

    @property
    def severity(self) -> str:
        """Empty for outages that were over before any finding."""
        return min((finding.severity for finding in self.findings), default="")  # critical sorts before warning

    @property
    def machines(self) -> set[str]:
        return ({outage.machine for outage in self.outages} or {finding.machine for finding in self.findings}) - {""}

    @property
    def subjects(self) -> set[str]:
        """What its findings are about, if that is not a machine."""
        return {finding.subject for finding in self.findings if not finding.machine} - {""}

    @property
    def what(self) -> str:
        if self.outages:
            return f"Outage: {cause_words(self.kind)}"
        causes = {finding.cause for finding in self.findings}
        return finding_words(self.kind, causes.pop() if len(causes) == 1 else "")

    @property
    def at_first(self) -> str:
        return "" if self.outages else first_words(self.findings[0])


class Incidents(NamedTuple):
    of_outages: list[Incident]  # the costliest first
    of_findings: list[Incident]  # critical ones first, and then the longest


class _Dated(Struct, gc=False):
    """An outage, with its dates as numbers."""

    kind: str
    start: float
    end: float | None
    outage: Outage
    incident: Incident | None = None


Member = TypeVar("Member", _Dated, Episode)


def incidents_of(outages: Iterable[Outage], findings: Iterable[Episode], now: float) -> Incidents:
    """The outages and the findings are in the order of time."""
    dated = [
        _Dated(each.cause, each.start.timestamp(), each.end.timestamp() if each.end else None, each)
        for each in outages
        if each.start
    ]
    of_outages = []
    for members in _together(dated, attrgetter("kind")):
        incident = _incident(members[0].kind, members, now)
        for member in members:
            member.incident = incident
            incident.outages.append(member.outage)
            incident.lost_cpu_hours += member.outage.lost_cpu_hours
            incident.lost_gpu_hours += member.outage.lost_gpu_hours
        of_outages.append(incident)
    of_findings = []
    for alike in _together(_hand_to_outages(findings, dated, now), attrgetter("alert")):
        of_findings.append(_incident(alike[0].alert, _one_for_each_subject(alike), now))
        of_findings[-1].findings = alike

    of_outages.sort(key=lambda incident: (-incident.lost_cpu_hours, -incident.lost_gpu_hours))
    of_findings.sort(key=lambda incident: (incident.severity, -incident.longest))
    return Incidents(of_outages, of_findings)


def _hand_to_outages(findings: Iterable[Episode], outages: Sequence[_Dated], now: float) -> list[Episode]:
    """A finding that tells of its machine's outage is part of that incident. Returns the others."""
    others: list[Episode] = []
    latest: dict[str, _Dated] = {}  # by machine, as the time goes on
    begun = 0
    for finding in findings:
        while begun < len(outages) and outages[begun].start <= finding.start + _LEEWAY_SECONDS:
            latest[outages[begun].outage.machine] = outages[begun]
            begun += 1
        outage = latest.get(finding.machine)
        tells_of_it = (
            outage and outage.kind in TELLING_OF.get(finding.alert, ()) and finding.start <= (outage.end or now)
        )
        if outage and outage.incident and tells_of_it:
            outage.incident.findings.append(finding)
        else:
            others.append(finding)
    return others


def _together(members: Iterable[Member], kind_of: Callable[[Member], str]) -> list[list[Member]]:
    """Gathers what is of one kind, and began soon after the first of it."""
    gathered = []
    latest: dict[str, list[Member]] = {}
    for member in members:
        alike = latest.get(kind_of(member))
        if alike and member.start - alike[0].start <= TOGETHER_SECONDS:
            alike.append(member)
        else:
            latest[kind_of(member)] = [member]
            gathered.append(latest[kind_of(member)])
    return gathered


def _one_for_each_subject(findings: Iterable[Episode]) -> list[Episode]:
    """A finding is stored anew when its severity changes."""
    whole: dict[tuple[str, str], Episode] = {}
    for finding in findings:
        first = whole.setdefault((finding.machine, finding.subject), finding)
        if first.end and (finding.end or math.inf) > first.end:
            whole[finding.machine, finding.subject] = replace(first, end=finding.end)
    return list(whole.values())


def _incident(kind: str, members: Sequence[_Dated | Episode], now: float) -> Incident:
    lengths = [(member.end or now) - member.start for member in members]
    ends = [member.end for member in members if member.end]
    return Incident(
        kind, members[0].start, max(ends) if len(ends) == len(members) else None, min(lengths), max(lengths)
    )
