"""The values that the exporter's history stores, and that `report` and the pages read back."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import msgspec

from htcondor_exporter.model.modes import ModePeriod
from htcondor_exporter.model.moments import Moment

EpisodeKind = Literal["outage", "restart", "maintenance", "finding"]
Standing = Literal["expected", "offline"]
UselessCause = Literal["black_hole", "claims_refused", "stalled"]


class Useless(NamedTuple):
    """A finding says that no job can run on a machine, so its time is lost."""

    cause: UselessCause
    since: Moment


class Episode(msgspec.Struct, frozen=True, gc=False, array_like=True):
    """A stretch of time in which an outage, a maintenance window or a finding lasted.

    An outage is split into several episodes if the CPUs or GPUs that it costs change. A restart has no length.
    """

    kind: EpisodeKind
    machine: str  # empty for a finding about anything else
    group: str
    start: Moment
    end: Moment | None = None  # None while it lasts
    cause: str = ""
    cpus: float = 0  # the CPUs that an outage keeps from working
    gpus: float = 0
    alert: str = ""
    severity: str = ""
    subject: str = ""  # what tells a finding from others of its alert and machine, such as a slot or a schedd
    text: str = ""  # a finding's summary, or the reason for maintenance

    @property
    def key(self) -> tuple[str, ...]:
        """Identifies an episode among those that have not ended."""
        return self.kind, self.machine, self.alert, self.severity, self.subject


class Stay(NamedTuple):
    """A stretch of time in which a machine belonged to the pool. Ephemeral machines have none."""

    machine: str
    standing: Standing
    start: float
    end: float | None  # None while it lasts


class CpuTimeKey(NamedTuple):
    """Names one total of CPU seconds: those expected of a group, or those that a schedd wasted for one reason."""

    kind: Literal["expected", "wasted"]
    name: str  # a group, or a schedd
    reason: str = ""


class Span(NamedTuple):
    start: float
    end: float


class Past(NamedTuple):
    """A ready-made history, such as the demo's. The pool counts as watched throughout its periods."""

    episodes: Sequence[Episode]
    periods: Sequence[ModePeriod]
    totals: Sequence[Mapping[CpuTimeKey, float]]  # for each period
    machines: Sequence[str] = ()  # expected throughout
