"""Outages and findings that began together, as one incident each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter, itemgetter
from typing import NamedTuple, TypeVar

from msgspec import Struct

from htcondor_exporter.model.history import Episode
from htcondor_exporter.render.history.outages import Outage
from htcondor_exporter.render.history.words import cause_words, finding_words, first_words

Member = TypeVar("Member")

TOGETHER_SECONDS = 900  # an outage is dated from its machine's last update, and updates are minutes apart
_LEEWAY_SECONDS = 60


class Incident(Struct, gc=False):
    """Either outages of one cause, or findings of one alert that no outage accounts for."""

    kind: str  # the cause, or the alert
    start: float
    end: float | None  # None while any of it lasts
    shortest: float  # of its members, in seconds; a member that goes on has lasted until now
    longest: float
    outages: Sequence[Outage] = ()
    findings: Sequence[Episode] = ()  # with outages: those that their machines had because of them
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


def incidents_of(outages: Iterable[Outage], findings: Iterable[Episode], now: float) -> Incidents:
    of_outages = []
    spans_of = defaultdict[str, list[tuple[float, float, list[Episode]]]](list)  # by machine
    dated = ((outage.cause, outage.start.timestamp(), outage) for outage in outages if outage.start)
    for cause, members in _together(sorted(dated, key=itemgetter(1))):
        its_findings: list[Episode] = []
        spans = [(start, outage.end.timestamp() if outage.end else None) for start, outage in members]
        for (start, end), (_, outage) in zip(spans, members, strict=True):
            spans_of[outage.machine].append((start - _LEEWAY_SECONDS, end or now, its_findings))
        incident = _incident(cause, spans, now)
        incident.outages, incident.findings = [outage for _, outage in members], its_findings
        incident.lost_cpu_hours = sum(map(attrgetter("lost_cpu_hours"), incident.outages))
        incident.lost_gpu_hours = sum(map(attrgetter("lost_gpu_hours"), incident.outages))
        of_outages.append(incident)

    others: list[Episode] = []
    for finding in findings:
        spans_near = spans_of.get(finding.machine, ())
        next((its for start, end, its in spans_near if start <= finding.start <= end), others).append(finding)
    of_findings = []
    for alert, alike in _together((finding.alert, finding.start, finding) for finding in others):
        incident = _incident(alert, _spans_by_subject(finding for _, finding in alike), now)
        incident.findings = [finding for _, finding in alike]
        of_findings.append(incident)

    of_outages.sort(key=lambda incident: (-incident.lost_cpu_hours, -incident.lost_gpu_hours))
    of_findings.sort(key=lambda incident: (incident.severity, -incident.longest))
    return Incidents(of_outages, of_findings)


def _together(dated: Iterable[tuple[str, float, Member]]) -> list[tuple[str, list[tuple[float, Member]]]]:
    """Gathers what is of one kind, and began soon after the first of it. `dated` is in the order of time."""
    gathered = []
    latest: dict[str, list[tuple[float, Member]]] = {}
    for kind, start, member in dated:
        if kind not in latest or start - latest[kind][0][0] > TOGETHER_SECONDS:
            latest[kind] = []
            gathered.append((kind, latest[kind]))
        latest[kind].append((start, member))
    return gathered


def _spans_by_subject(findings: Iterable[Episode]) -> list[tuple[float, float | None]]:
    """A finding is stored anew when its severity changes."""
    spans: dict[tuple[str, str], tuple[float, float | None]] = {}
    for finding in findings:
        start, end = spans.get((finding.machine, finding.subject), (finding.start, finding.end))
        spans[finding.machine, finding.subject] = start, end and finding.end and max(end, finding.end)
    return list(spans.values())


def _incident(kind: str, spans: Sequence[tuple[float, float | None]], now: float) -> Incident:
    lengths = [(end or now) - start for start, end in spans]
    ends = [end for _, end in spans if end]
    return Incident(kind, spans[0][0], max(ends) if len(ends) == len(spans) else None, min(lengths), max(lengths))
