"""What the central daemons say of themselves."""

from typing import Literal, NamedTuple

from msgspec import field

from htcondor_exporter.hostnames import normalize
from htcondor_exporter.model.base import Value
from htcondor_exporter.model.moments import Moment

NEGOTIATOR = "negotiator"

Direction = Literal["upload", "download"]  # as the schedd sees it


class DaemonId(NamedTuple):
    kind: str  # collector, negotiator or schedd
    name: str

    @property
    def host(self) -> str:
        """As its name gives it: `ap` for `jobs@ap`, and `cm` for `cm:9618?sock=collector`."""
        return normalize(self.name.rpartition("@")[2].partition("?")[0].strip("<>"))


class DaemonStats(Value, frozen=True):
    """What every daemon's ad says of its own process."""

    started: float  # on its own clock
    uptime: float
    duty_cycle: float | None = None


class DroppedQueries(Value, frozen=True):
    total: int
    recent: int


class Cycle(Value, frozen=True):
    seconds: float
    matches: int
    rejections: int


class Negotiator(Value, frozen=True):
    name: str
    heard: float
    stats: DaemonStats | None = None
    cycle: Cycle | None = None  # the last one that ended
    resting_since: float | None = None  # when that cycle ended, or when the negotiator started if none has
    address: str = ""
    is_probed: bool = False  # true when its ad is late and some schedd does not answer
    waits_for: tuple[str, ...] | None = None  # the silent schedds, if a probe found it alive; None before any probe


class Transfers(Value, frozen=True):
    direction: Direction
    active: int
    waiting: int
    limit: int  # 0 for none
    longest_wait: float | None  # None when the schedd's figure cannot be true
    bytes_moved: float | None = None  # since the schedd started
    bytes_a_second: float | None = None  # the schedd's own moving average, over a minute


class Load(Value, frozen=True):
    """A schedd's jobs, shadows and file transfers. What it did not report is None, or left out."""

    jobs: dict[str, int] = field(default_factory=dict)  # by status
    shadows: int | None = None
    most_shadows: int | None = None
    transfers: tuple[Transfers, ...] = ()
    is_curbed: bool = False  # it asks the negotiator for no more matches


class Start(NamedTuple):
    """One run of a daemon."""

    started: float  # on its own clock
    noticed: Moment | None  # None if it was under way when the exporter first looked, or began in maintenance
