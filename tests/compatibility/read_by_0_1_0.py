"""The rules by which 0.1.0 reads its roster. They never change. It takes an unknown kind, word or shape for damage."""

from typing import Literal

import msgspec

Cause = Literal[
    "updates_not_arriving", "startd_hung", "startd_down", "host_unreachable", "shut_down", "never_seen", "unknown"
]


class Record(msgspec.Struct):
    group: str = ""
    advertised_group: str = ""
    listed: bool = False
    slots: int = 0
    cpus: float = 0
    run: int = 0
    address: str = ""
    master_address: str = ""
    heard: float = 0
    witnesses: tuple[str, ...] = ()
    status: Literal["present", "stale", "missing", "offline", "maintenance"] = "present"
    cause: Cause | None = None
    away_since: float = 0
    goodbye_until: float = 0
    shut_down: bool = False
    short_since: float = 0
    probe: Literal["answers", "silent", "refused", "unreachable", "no_such_host", "unknown"] | None = None
    probed: float = 0


class Retirement(msgspec.Struct):
    at: float
    run: int | None = None


class Location(msgspec.Struct, array_like=True):
    name: str
    address: str
    version: str
    heard: float = 0
    running_jobs: int = 0


class Schedd(msgspec.Struct):
    location: Location
    heard: float


class Host(msgspec.Struct, array_like=True):
    name: str
    slots: int | None = None
    cpus: int | None = None
    group: str | None = None
    status: Literal["active", "maintenance", "retired"] = "active"


KINDS = {
    "machines": Record,
    "retired": Retirement,
    "schedds": Schedd,
    "collectors": float,
    "negotiators": float,
    "inventories": tuple[Host, ...],
}
