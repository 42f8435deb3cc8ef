"""What the history is made of."""

from typing import Literal, NamedTuple

import msgspec

from htcondor_exporter.model.moments import Moment

EpisodeKind = Literal["outage", "restart", "maintenance", "finding"]
UselessCause = Literal["black_hole", "claims_refused"]


class Useless(NamedTuple):
    """A finding says that no job can run on a machine, so its time is lost."""

    cause: UselessCause
    since: Moment


class Episode(msgspec.Struct, frozen=True, gc=False, array_like=True):
    """An outage is cut into several where what it costs changes. A restart ends as it starts."""

    kind: EpisodeKind
    machine: str  # empty for a finding about anything else
    group: str
    start: Moment
    end: Moment | None = None  # None while it lasts
    cause: str = ""
    cpus: float = 0  # that an outage keeps from working
    gpus: float = 0
    alert: str = ""
    severity: str = ""
    subject: str = ""  # what tells a finding from others of its alert and machine, such as a slot or a schedd
    text: str = ""  # a finding's summary, or the reason for maintenance

    @property
    def key(self) -> tuple[str, ...]:
        """No two that last have the same."""
        return self.kind, self.machine, self.alert, self.severity, self.subject


class Incident(NamedTuple):
    """The findings of one alert that began within one hour."""

    alert: str
    severity: str
    start: float
    end: float | None  # None while any lasts
    findings: int
    machine: str  # of one of them, as is the text
    text: str


class Account(NamedTuple):
    """What CPU seconds are added up under."""

    kind: Literal["expected", "wasted"]
    name: str  # a group, or a schedd
    reason: str = ""


class Span(NamedTuple):
    start: float
    end: float
