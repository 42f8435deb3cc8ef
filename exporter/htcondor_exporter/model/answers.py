"""What comes back from asking a source."""

from typing import Generic, NamedTuple, TypeVar

import msgspec

Body = TypeVar("Body")

# Each kind of source, and the type of its answer's body.
COLLECTOR = "collector"  # CollectorAds
SCHEDD = "schedd"  # Queue
HISTORY = "history"  # History
HOLDS = "holds"  # Holds
ACCOUNTING = "accounting"  # Accounts
CUSTOM = "custom:"  # Readings; the name of a site's own metric completes it
INVENTORY = "inventory"  # tuple[Host, ...]
LIVENESS = "liveness"  # tuple[Host, ...]: the hosts that are up
PROBES = "probes"  # dict[str, ProbeResult], by machine
FORGET = "forget"  # tuple[str, ...]: machines and schedds named to `roster forget`


class SourceId(NamedTuple):
    kind: str
    name: str


class Answer(msgspec.Struct, Generic[Body], frozen=True):
    """A failure has no body, and an error that says what to do."""

    source: SourceId
    at: float  # when the question was put
    body: Body | None = None
    error: str = ""
    seconds: float = 0.0
