"""What outlives a restart of the exporter. Fields are stored by name, and a new one needs a default."""

from typing import Literal

import msgspec

from htcondor_exporter.model.collector import ScheddLocation
from htcondor_exporter.model.daemons import DaemonId
from htcondor_exporter.model.inventory import Host, Traits
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.probes import ProbeResult

Status = Literal["present", "stale", "missing", "offline", "maintenance"]
Cause = Literal[
    "updates_not_arriving", "startd_hung", "startd_down", "host_unreachable", "shut_down", "never_seen", "unknown"
]


class Record(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """One machine that is expected. A moment of 0 means never."""

    group: str = "default"
    advertised_group: str = ""  # what its ads said, for when they are gone
    listed: bool = False  # in an inventory
    slots: int = 0  # the most that it is known to offer
    cpus: float = 0
    run: int = 0  # the startd run that `slots` was learned from
    address: str = ""
    master_address: str = ""
    heard: Moment = 0.0
    heard_by: tuple[str, ...] = msgspec.field(default=(), name="witnesses")  # the collectors that last had it fresh
    status: Status = "present"
    cause: Cause | None = None
    away_since: Moment = 0.0  # the grace of a missing machine runs from here
    goodbye_until: Moment = 0.0  # its ads cannot expire before this; if they go sooner, the startd shut down
    shut_down: bool = False
    short_since: Moment = 0.0
    probe: ProbeResult | None = None
    probed: Moment = 0.0
    gpus: float = 0  # `gpus` and `memory_bytes` are the most that it is known to offer
    memory_bytes: float = 0
    out_of_service: bool = False  # as its ads last said
    updates: int = 0  # how many updates it had sent when it was last `heard`, lost ones included
    gap: float = 0  # the seconds between its last two updates
    longest_gap: float = 0
    interval: float = 0  # its update interval, once two gaps have agreed
    traits: Traits = ()


class Retirement(msgspec.Struct, frozen=True):
    """Keeps a retired machine's lingering ads from bringing it back."""

    at: Moment
    run: int | None = None  # set if it left the inventory while running; no ad of this startd run brings it back
    record: Record | None = None  # for when an inventory lists it again; `roster forget` keeps none


class KnownSchedd(msgspec.Struct, frozen=True):
    location: ScheddLocation
    heard: Moment


class Roster(msgspec.Struct, frozen=True):
    machines: dict[str, Record] = {}
    retired: dict[str, Retirement] = {}
    schedds: dict[str, KnownSchedd] = {}
    collectors: dict[str, Moment] = {}  # when each last answered
    negotiators: dict[str, Moment] = {}  # when each was last heard
    inventories: dict[str, tuple[Host, ...]] = {}  # the last good list of each

    @property
    def daemons(self) -> list[DaemonId]:
        by_kind = {"schedd": [*self.schedds], "negotiator": [*self.negotiators], "collector": [*self.collectors]}
        return [DaemonId(kind, name) for kind, names in by_kind.items() for name in names]
