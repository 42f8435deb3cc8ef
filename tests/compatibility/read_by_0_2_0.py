"""The rules by which 0.2.0 reads its state. They never change. What it cannot read, it drops or takes for damage."""

from typing import Literal, NamedTuple

import msgspec

from tests.compatibility import read_by_0_1_0
from tests.compatibility.read_by_0_1_0 import Cause

Traits = tuple[tuple[str, str], ...]
Waste = Literal["preempted", "evicted", "startd_stopped", "disconnected", "crashed", "shadow_died"]


class Record(read_by_0_1_0.Record):
    gpus: float = 0
    memory_bytes: float = 0
    out_of_service: bool = False
    updates: int = 0
    gap: float = 0
    longest_gap: float = 0
    interval: float = 0
    traits: Traits = ()


class Retirement(read_by_0_1_0.Retirement):
    record: Record | None = None


class Host(read_by_0_1_0.Host):
    gpus: int | None = None
    memory: int | None = None
    until: float | None = None
    traits: Traits = ()


KINDS = read_by_0_1_0.KINDS | {"machines": Record, "retired": Retirement, "inventories": tuple[Host, ...]}
WINDOW = tuple[str, float, float, str, str]
TOTAL = tuple[str, str, str, float, float, float]


class Finding(msgspec.Struct):
    alert: str
    severity: Literal["critical", "warning"]
    summary: str
    evidence: tuple[str, ...]
    next_steps: tuple[str, ...]
    figure: float = 1
    notification: str = ""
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
    cause: Cause | None = None
    alive: bool | None = None
    machines: tuple[str, ...] = ()
    shared: tuple[str, ...] = ()
    shown_by: tuple[str, ...] = ()
    unconfirmed: bool = False
    waits_as: str | None = None
    since: float = 0.0
    pending: bool = False
    folded_into: str | None = None
    as_last_seen: bool = False


class Tracked(msgspec.Struct):
    at: float = 0.0
    findings: tuple[Finding, ...] = ()
    lingering: tuple[tuple[Finding, float], ...] = ()
    polling_since: float = 0.0
    pool_seen_since: float = 0.0


class FindingsFile(msgspec.Struct):
    tracked: Tracked
    remembered: dict[str, msgspec.Raw]


class Episode(msgspec.Struct, array_like=True):
    kind: Literal["outage", "restart", "maintenance", "finding"]
    machine: str
    group: str
    start: float
    end: float | None = None
    cause: str = ""
    cpus: float = 0
    gpus: float = 0
    alert: str = ""
    severity: str = ""
    subject: str = ""
    text: str = ""


class Drop(NamedTuple):
    at: float
    startd: str = ""


class Seen(msgspec.Struct, array_like=True):
    at: float
    sound_from: float
    heard: float = 0.0
    runs: dict[str, int] = {}
    was_in: bool = False
    episode: Episode | None = None
    drops: tuple[Drop, ...] = ()


class Outages(msgspec.Struct):
    at: float = 0.0
    machines: dict[str, Seen] = {}
    ended: tuple[Episode, ...] = ()
    expected: dict[str, float] = {}
    lost: dict[str, dict[str, tuple[float, float]]] = {}
    with_gpus: frozenset[str] = frozenset()


class Bursts(msgspec.Struct):
    until: float = 0.0
    largest: dict[str, int] = {}


class Toll(msgspec.Struct):
    run: int
    highest: int
    deaths: tuple[tuple[float, int], ...] = ()


class Wastage(msgspec.Struct):
    setbacks: tuple[tuple[float, float, str, tuple[int, int], int, str, Waste, float, int], ...] = ()
    ended_well: dict[str, float] = {}
    totals: dict[str, dict[Waste, float]] = {}


MEMORIES = {
    "bursts": Bursts,
    "shadows": dict[str, Toll],
    "outages": Outages,
    "daemon_starts": dict[tuple[str, str], tuple[tuple[float, float | None], ...]],
    "working_while_marked": list[str],
    "wastage": Wastage,
    "unused": dict[str, tuple[float, float]],
}
