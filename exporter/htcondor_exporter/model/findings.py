"""What the signals find: findings, which raise alerts, and notes, which do not."""

from typing import Any, Literal, TypedDict

import msgspec

from htcondor_exporter.durations import humanize
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.roster import Cause
from htcondor_exporter.model.wording import VALUE, Facts, Wording, as_label

Severity = Literal["critical", "warning"]
Unit = Literal["number", "ratio", "seconds"]


class Subject(TypedDict, total=False):
    """What a finding or a note is about. These are the labels of a finding's alert."""

    machine: str | None
    machine_group: str | None
    slot: str | None
    state: str | None
    schedd: str | None
    collector: str | None
    negotiator: str | None
    daemon: str | None
    daemon_name: str | None
    inventory: str | None
    trait: str | None


class _About(msgspec.Struct, frozen=True, gc=False, omit_defaults=True, kw_only=True):
    """The fields of `Subject`."""

    machine: str | None = None
    machine_group: str | None = None
    slot: str | None = None
    state: str | None = None
    schedd: str | None = None
    collector: str | None = None
    negotiator: str | None = None
    daemon: str | None = None
    daemon_name: str | None = None
    inventory: str | None = None
    trait: str | None = None

    machines: tuple[str, ...] = ()  # when it is about several machines, their names


class Judged(_About, frozen=True, kw_only=True):
    """All of a finding except its facts or its words."""

    alert: str
    severity: Severity
    figure: float = 1  # the one number that measures the fault, in its alert's unit

    cause: Cause | None = None
    alive: bool | None = None  # whether the machine's host is up; None when nothing tells
    shown_by: tuple[str, ...] = ()  # the daemons whose answers it rests on, other than its subject
    unconfirmed: bool = False  # seen in one answer only; its alert waits for a second

    waits_as: str | None = None  # on a finding that sums up many machines: the alert of each, whose wait it shares
    since: Moment = 0.0  # when a serving exporter first found it
    pending: bool = False  # still within its alert's wait
    folded_into: str | None = None  # the alert that is sent instead, because it covers this finding
    as_last_seen: bool = False  # kept from an earlier poll, because its source cannot be read at present

    @property
    def alerts(self) -> bool:
        return not (self.unconfirmed or self.pending or self.folded_into)


class Finding(Judged, frozen=True, kw_only=True):
    """Something that is wrong, under the name of its alert and its runbook."""

    facts: Facts
    unit: Unit = "number"

    def headline(self) -> str:
        """Much quicker than `worded`."""
        return self._with_figure(self.facts.wording().headline)

    def worded(self) -> "WordedFinding":
        wording = self.facts.wording()
        return WordedFinding(
            summary=self._with_figure(wording.headline),
            evidence=(*wording.evidence, *wording.key_evidence),
            next_steps=tuple(wording.steps),
            shared=tuple(wording.shared),
            notification=as_label(wording.lines),
            **_fields(self, Judged),
        )

    def _with_figure(self, headline: str) -> str:
        return headline.replace(VALUE, _written(self.figure, self.unit))


class WordedFinding(Judged, frozen=True, kw_only=True):
    """A finding as the JSON gives it, and as it is stored. These fields are released."""

    summary: str
    evidence: tuple[str, ...]
    next_steps: tuple[str, ...]
    shared: tuple[str, ...] = ()
    notification: str = ""  # short lines, the headline first

    def as_finding(self) -> Finding:
        """Turn a stored finding back into a live one. It keeps its stored words until a signal finds it again."""
        lines = self.notification.split("\n")
        words = Wording(self.summary, self.next_steps, self.evidence, shared=self.shared, notification=lines)
        return Finding(facts=words, **_fields(self, Judged))


class Note(_About, frozen=True, kw_only=True):
    """Something worth knowing. It raises no alert, and changes neither the verdict nor the exit code."""

    topic: str
    facts: Facts
    runbook: str | None = None  # the runbook of the alert that more evidence would raise

    def worded(self) -> "WordedNote":
        wording = self.facts.wording()
        return WordedNote(
            topic=self.topic,
            summary=wording.headline,
            evidence=(*wording.evidence, *wording.key_evidence),
            next_steps=tuple(wording.steps),
            runbook=self.runbook,
            **_fields(self, _About),
        )


class WordedNote(_About, frozen=True, kw_only=True):
    """A note as the JSON gives it."""

    topic: str
    summary: str
    evidence: tuple[str, ...]
    next_steps: tuple[str, ...]
    runbook: str | None = None


class Tracked(msgspec.Struct, frozen=True):
    """The findings of a serving exporter, as they go from poll to poll."""

    at: Moment = 0.0
    findings: tuple[Finding, ...] = ()  # worst first
    lingering: tuple[tuple[Finding, Moment], ...] = ()  # findings that have ended, and when; their alerts go on a while
    polling_since: Moment = 0.0
    pool_seen_since: Moment = 0.0
    notes: tuple[Note, ...] = ()
    unjudged: frozenset[str] = frozenset()  # the alerts of signals that have failed


def _fields(value: _About, of: type[_About]) -> dict[str, Any]:
    return {name: getattr(value, name) for name in of.__struct_fields__}


def _written(figure: float, unit: Unit) -> str:
    if unit == "seconds":
        return humanize(figure)
    return f"{figure:.0%}" if unit == "ratio" else f"{figure:,.10g}"
