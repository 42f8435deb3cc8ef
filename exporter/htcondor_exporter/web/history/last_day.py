"""The last day's worst incidents, for the overview."""

import contextlib
from pathlib import Path
from typing import NamedTuple

from htcondor_exporter.bugs import Bugs, Part, contained
from htcondor_exporter.errors import InputError
from htcondor_exporter.render.history.hours import remarkable_gaps
from htcondor_exporter.render.history.incidents import Incident, incidents_of
from htcondor_exporter.render.history.outages import losses_in
from htcondor_exporter.store.history import History

_DAY = 86400
_MOST_INCIDENTS = 8
_COSTLIEST = 3  # these are shown even if there are many critical findings
_PART = Part("incident_list", "cannot list the last day's incidents")


class LastDay(NamedTuple):
    worst: list[Incident]
    more: int
    unwatched_seconds: float  # 0 if it is too little to mention


def last_day(path: Path | None, now: float, bugs: Bugs) -> LastDay | None:
    """None if the history cannot be read. The exporter's own health tells why."""
    if path:
        with contained(_PART, bugs), contextlib.suppress(InputError):
            return _worst(History(path), now)
    return None


def _worst(history: History, now: float) -> LastDay:
    findings = history.findings_by_machine(now - _DAY)
    of_outages, of_findings = incidents_of(losses_in(history, now - _DAY, now).outages, findings, now)
    others = sorted([*of_outages[_COSTLIEST:], *of_findings], key=lambda incident: incident.severity or "~")
    ranked = [*of_outages[:_COSTLIEST], *others]
    unwatched = sum(span.end - span.start for span in remarkable_gaps(history, now - _DAY, now))
    return LastDay(ranked[:_MOST_INCIDENTS], len(ranked[_MOST_INCIDENTS:]), unwatched)
