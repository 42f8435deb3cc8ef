"""What a collector holds."""

import functools
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, Self

import msgspec
from msgspec.structs import astuple, replace

from htcondor_exporter.model.base import Packed, Value
from htcondor_exporter.model.carried import HeardAtLeast, Lasting, Settling, carried
from htcondor_exporter.model.claim_hashes import hash_claims
from htcondor_exporter.model.daemons import DaemonStats, DroppedQueries, Negotiator
from htcondor_exporter.model.inventory import Traits
from htcondor_exporter.model.moments import Moment
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.model.releases import Release, release_of

# "Other" is any word that a later HTCondor adds: its slots must not go missing for that.
State = Literal[
    "Owner", "Unclaimed", "Matched", "Claimed", "Preempting", "Shutdown", "Delete", "Backfill", "Drained", "Other"
]
Activity = Literal["Idle", "Busy", "Retiring", "Vacating", "Suspended", "Benchmarking", "Killing", "Cleaning", "Other"]
Presence = Literal["live", "offline", "absent"]
# Why a slot takes no job, worst first. "out_of_service" and "policy" are the site's own choice. A "policy" is a START
# that depends on the time or on the machine's owner.
Refusal = Literal["broken", "unhealthy", "draining", "out_of_service", "policy", ""]

DEFAULT_AD_LIFETIME = 900.0
LATEST_UPDATES = 30  # lost updates are counted among this many, so that the count falls soon after a repair

_DIGESTS = 2**63
_heard: Callable[["Slot"], float] = operator.attrgetter("heard")

# Cached, because all machines use the same few prefixes, such as `slot1_2`.
_is_slot_prefix = functools.lru_cache(maxsize=4096)(re.compile(r"[\w-]*[a-z][0-9]+(?:_[0-9]+)?").fullmatch)


@carried
class Slot(Value, frozen=True):
    """As much as is read of a dynamic slot. A busy one is carried over until its job or its activity changes."""

    name: Lasting[str]
    state: Settling[State]
    activity: Settling[Activity]
    heard: HeardAtLeast
    claim: Lasting[str] = ""  # the startd's start time and the claim's number, as in `1700000000#12`
    since: Settling[float] = 0.0  # when it entered a state that should be brief, such as Matched; otherwise 0
    kept_idle: Settling[Literal["", "after_job", "on_purpose"]] = ""
    job: Lasting[str] = ""  # the job that it is claimed for, as in `ap1.example.org#12.0`
    busy_since: Lasting[float] = 0.0  # 0 when unknown

    @property
    def may_be_carried(self) -> bool:
        return self.activity == "Busy" and self.state == "Claimed"


class Slots(Packed[Slot], frozen=True):
    """A startd's dynamic slots. With the fields below, most of these lists never need to be unpacked."""

    decoder = msgspec.msgpack.Decoder(list[Slot])

    not_busy: int = 0  # how many are anything but Claimed/Busy
    digest: int = 0  # a hash of the slots' names
    claims: bytes = b""  # as `active_claims` gives them

    @classmethod
    def of(cls, items: Sequence[Slot]) -> Self:
        not_busy = len([slot for slot in items if slot.activity != "Busy" or slot.state != "Claimed"])
        digest = _digest([slot.name for slot in items])
        return replace(super().of(items), not_busy=not_busy, digest=digest, claims=active_claims(items))

    @property
    def all_busy(self) -> bool:
        return not self.not_busy


class Children(Packed[tuple[str, int]], frozen=True):
    """The dynamic slots that a partitionable slot lists, each as its name and the time it entered its state.

    HTCondor reuses the names. The time tells a slot from an earlier one of the same name.
    """

    decoder = msgspec.msgpack.Decoder(list[tuple[str, int]])

    digest: int = 0  # a hash of the slots' names

    @classmethod
    def of(cls, items: Sequence[tuple[str, int]]) -> Self:
        return replace(super().of(items), digest=_digest([name for name, _ in items]))


class Updates(Value, frozen=True):
    """The collector's count of one ad's updates."""

    received: int = 0
    lost: int = 0
    latest: int = 0  # how many recent updates were looked at, at most LATEST_UPDATES
    latest_lost: int = 0  # how many of those were lost


class Resources(Value, frozen=True):
    cpus: float = 0
    memory_bytes: float = 0
    gpus: float = 0

    def plus(self, other: Self) -> Self:
        return self._combined(other, operator.add)

    def less(self, other: Self) -> Self:
        return self._combined(other, lambda amount, taken: max(0, amount - taken))

    def at_least(self, other: Self) -> Self:
        return self._combined(other, max)

    def at_most(self, other: Self) -> Self:
        return self._combined(other, min)

    def _combined(self, other: Self, how: Callable[[float, float], float]) -> Self:
        return type(self)(*map(how, astuple(self), astuple(other)))


NOTHING = Resources()


class TopSlot(Slot, frozen=True):
    """A static or a partitionable slot: what an idle machine shows.

    It may hold what changes, because it is read again whenever the collector gets a new ad of it.
    """

    partitionable: bool = False
    backfill: bool = False  # offers hardware that other slots offer too
    total: Resources = Resources()
    free: Resources = Resources()  # of a partitionable slot, what no child has taken
    children: Children | None = None  # None when the startd does not list them
    updates: Updates = Updates()
    refusal: Refusal = ""
    why: str = ""  # the clause of START that is false, or HTCondor's own reason; empty if the ad gives neither
    lost: Resources = NOTHING  # the part of `total` that is broken or offline
    values: str = ""  # the attribute values that make the clause false; unlike `why`, they change between updates

    @property
    def is_unusual(self) -> bool:
        """It refuses jobs, has broken resources, or has lost updates."""
        return bool(self.refusal or self.updates.latest_lost or self.lost != NOTHING or self.state == "Drained")


class OfflineUniverse(Value, frozen=True):
    """A universe that a startd has turned off, because a job could not be started in it."""

    name: str  # as HTCondor spells it: `VM` or `Docker`
    reason: str = ""


class Startd(Value, frozen=True):
    """The ads of one run of one startd."""

    name: str
    machine: str
    run: int  # DaemonStartTime, on the machine's clock: it only tells runs apart
    seen: float  # when the collector answered
    slots: tuple[TopSlot, ...]
    dynamic: Slots = Slots()
    presence: Presence = "live"
    address: str = ""
    own_slot_count: int = 0  # static and partitionable slots by TotalSlots; 0 when unknown
    own_cpu_count: float = 0
    skew: float = 0.0  # how far its clock is ahead of the collector's
    lifetime: float = DEFAULT_AD_LIFETIME
    ephemeral: bool = False
    group: str = ""
    version: str = ""
    os: str = ""
    memory_bytes: float = 0  # TotalMemory, which no layout of slots changes; 0 when unknown
    detected_memory_bytes: float = 0
    out_of_service: bool = False  # by the site's own expression
    broken: tuple[str, ...] = ()  # HTCondor's own reasons for whatever is broken or offline there
    traits: Traits = ()  # its kernel, and the attributes that the config names as traits
    condor_load: float | None = None  # TotalCondorLoadAvg: the cores that its jobs use, as of its newest ad
    host_load: float | None = None  # TotalLoadAvg, which also counts other work, and processes blocked in I/O
    disk_bytes: float | None = None  # TotalDisk, as measured when the startd started
    offline_universes: tuple[OfflineUniverse, ...] = ()

    @property
    def agrees_on_children(self) -> bool:
        """True only if its dynamic slots are just those that their parents list."""
        listed = 0
        for slot in self.slots:
            if slot.children is not None:
                listed += slot.children.digest
        return self.dynamic.digest == listed % _DIGESTS

    @property
    def has_claims(self) -> bool:
        return len(self.dynamic) > 0 or any(slot.state == "Claimed" for slot in self.slots)

    @property
    def heard(self) -> float:
        """When its newest ad arrived."""
        return max(map(_heard, self.slots or self.dynamic))

    @property
    def age(self) -> float:
        """The age of its oldest top-level ad."""
        return max(0.0, self.seen - min(map(_heard, self.slots or self.dynamic)))


class Master(Value, frozen=True):
    """A master that is configured to run a startd."""

    machine: str
    address: str
    age: float
    startd_running: bool
    ephemeral: bool = False
    began: float = 0.0  # when it or its startd last started; 0 when unknown


class ScheddLocation(Value, frozen=True):
    name: str
    address: str
    version: str
    heard: Moment = 0.0
    running_jobs: int = 0

    @property
    def release(self) -> Release:
        return release_of(self.version)


class CollectorAds(Value, frozen=True):
    startds: tuple[Startd, ...] = ()
    masters: tuple[Master, ...] = ()
    schedds: tuple[ScheddLocation, ...] = ()
    offset: float = 0.0  # its clock, less our timeline
    started: float | None = None  # on its own clock; None when its own ad is missing
    unusable: int = 0
    stats: DaemonStats | None = None
    dropped: DroppedQueries | None = None
    negotiators: tuple[Negotiator, ...] = ()
    has_job_router: bool = False  # asked only of a collector that has no slots
    # None if all slots were read. Otherwise a busy slot was read only if it had changed, or is named here.
    reread: frozenset[str] | None = None
    unread: tuple[LesserQuery, ...] = ()  # the queries that failed
    # The dynamic slots that were only named, each with the `heard` of its ad.
    roll_call: dict[str, float] = msgspec.field(default_factory=dict)

    @property
    def slot_count(self) -> int:
        return sum(len(startd.slots) + len(startd.dynamic) for startd in self.startds)


def active_claims(slots: Iterable[Slot]) -> bytes:
    """A hash of the claim of each slot that is not idle."""
    return hash_claims([(slot.name, slot.claim) for slot in slots if slot.activity != "Idle"])


def _digest(names: list[str]) -> int:
    """A hash of the names that does not depend on their order. See `claim_hashes` on comparing them."""
    return sum(map(hash, names)) % _DIGESTS


def startd_name(slot_name: str) -> str:
    """`slot1_2@glidein_7@host` belongs to `glidein_7@host`. A lone slot may bear the startd's own name."""
    prefix, at, rest = (name := slot_name.lower()).partition("@")
    return rest if at and _is_slot_prefix(prefix) else name


def parent_name(dynamic_slot_name: str) -> str:
    prefix, _, rest = dynamic_slot_name.partition("@")
    return f"{prefix.rpartition('_')[0]}@{rest}"


def host_of(slot_name: str) -> str:
    """The machine of a slot that has no ad to say so."""
    return slot_name.rpartition("@")[2].lower().rstrip(".")
