"""A simulated execute machine: one startd, its master and its host."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Literal

from msgspec.structs import replace

from htcondor_exporter.demo.collector import Collector, Load
from htcondor_exporter.demo.timeline import Timeline
from htcondor_exporter.model.base import Value
from htcondor_exporter.model.collector import (
    DEFAULT_AD_LIFETIME,
    Children,
    Master,
    Refusal,
    Resources,
    Slot,
    Startd,
    TopSlot,
)
from htcondor_exporter.model.probes import ProbeResult
from htcondor_exporter.sources.broken_resources import with_loss

GIB = 1 << 30
FOR_EVER = 2**31 - 1
MASTER = "master"
LEASE = 2400  # seconds for which a shadow tries to reach a startd that has died

_OWN_LOAD = 0.05  # of the operating system and the daemons


class Build(Value, frozen=True):
    """What a machine is made of. A change takes effect at its next boot."""

    slots: int = 1
    slot_size: Resources = Resources(8, 32 * GIB)
    partitionable: bool = True
    hidden: int = 0  # slots that are counted, and never advertised
    backfill: bool = False  # one more slot, on the same hardware
    interval: float = 300  # UPDATE_INTERVAL
    lifetime: float = DEFAULT_AD_LIFETIME
    skew: float = 0  # how far its clock is ahead
    ephemeral: bool = False
    brokered: bool = False  # behind CCB
    version: str = "25.0.3"
    os: str = "AlmaLinux9"
    disk_bytes: float = 400 * GIB


class Node:
    def __init__(self, name: str, ip: str, build: Build, time: Timeline, collectors: Sequence[Collector]) -> None:
        self.name, self.machine, self.ip, self.build = name, name.rpartition("@")[2], ip, build
        self.process: Literal["running", "hung", "ended"] = "ended"
        self.powered = self.has_master = False
        # Given a slot's name, or MASTER: whether the network drops this update of that ad.
        self.drops: Callable[[str], bool] = lambda ad: False
        self.cpu_use = 0.9  # how much of each claimed CPU its jobs use
        self.stalled_since = math.inf  # from then on its jobs are blocked, as on a mount that hangs
        self.slots: dict[str, Slot] = {}
        self.attributes: dict[str, str] = {}  # further slot attributes, for the matchmaking analysis only
        # By slot: called when its job is lost, with the seconds until the schedd gives the job up.
        self.on_loss: dict[str, Callable[[float], None]] = {}
        self._time, self._collectors = time, collectors
        self._sender = Startd(name, self.machine, 0, 0.0, ())
        self._children: dict[str, tuple[Resources, int]] = {}  # each dynamic slot's size, and when it was made
        self._sent: Counter[str] = Counter()  # each slot's UpdateSequenceNumber
        self._claims = itertools.count(1)

    @property
    def is_stalled(self) -> bool:
        return self.stalled_since <= self._time.now

    def boot(self, next_update: float | None = None) -> None:
        """Its first update goes by TCP, and so always arrives."""
        self._lose_jobs(LEASE)
        build, run = self.build, max(self._sender.run + 1, int(self._time.now + self.build.skew))
        count = build.slots + build.backfill
        self.process, self.powered, self.has_master = "running", True, True
        self._sender = Startd(
            self.name,
            self.machine,
            run,
            0.0,
            (),
            address=f"<{self.ip}:9618?sock=startd_{run % 9973}_1a2b>",
            own_slot_count=count + build.hidden,
            own_cpu_count=build.slots * build.slot_size.cpus,
            skew=build.skew,
            lifetime=build.lifetime,
            ephemeral=build.ephemeral,
            version=build.version,
            os=build.os,
            disk_bytes=build.disk_bytes,
        )
        slot = TopSlot("", "Unclaimed", "Idle", 0.0, partitionable=build.partitionable, total=build.slot_size)
        names = [f"slot{number + 1}@{self.name}" for number in range(count)]
        self.slots = {name: replace(slot, name=name, backfill=index == build.slots) for index, name in enumerate(names)}
        self._children.clear()
        self._update(reliably=True)
        self._time.after(build.interval if next_update is None else next_update, lambda: self._keep_updating(run))

    def hang(self) -> None:
        self.process = "hung"

    def crash(self) -> None:
        """The startd dies without invalidating its ads, and its master lives on."""
        self._lose_jobs(LEASE)
        self.process = "ended"

    def lose_power(self) -> None:
        self.crash()
        self.powered = self.has_master = False

    def shut_down(self, power_off: bool = True) -> None:
        self._lose_jobs(0)
        for name in list(self.slots):
            self._withdraw(name)
        for collector in self._collectors:
            collector.drop_master(self.machine)
        self.process, self.powered, self.has_master = "ended", not power_off, False

    def hibernate(self) -> None:
        self.shut_down()
        asleep = replace(self._sender, presence="offline", lifetime=FOR_EVER)
        for collector, slot in itertools.product(self._collectors, self.slots.values()):
            if isinstance(slot, TopSlot):
                collector.take_slot(
                    asleep, replace(slot, state="Unclaimed", activity="Idle"), self._sent[slot.name] + 1
                )
        self._sent.update(self.slots.keys())

    def change(self, name: str, **changes: Any) -> None:
        """Change a slot, as in `state="Matched"`, which sends its ad at once."""
        slot = replace(self.slots[name], **changes)
        passing = slot.state in ("Matched", "Preempting") or (slot.state, slot.activity) == ("Claimed", "Idle")
        self.slots[name] = replace(slot, since=self._time.now if passing else 0.0)
        self._send(name)

    def report_broken(self, reason: str, lost: Resources) -> None:
        """Mark `lost` of its first slot as broken, until its next boot."""
        self._sender = replace(self._sender, broken=(reason,))
        first = next(slot for slot in self.slots.values() if isinstance(slot, TopSlot))
        self.slots[first.name] = with_loss(first, lost)

    def refuse(self, why: str, refusal: Refusal = "unhealthy") -> None:
        """Its START changes, which shows at its next update. With no `why`, it takes jobs again."""
        for name, slot in self.slots.items():
            if isinstance(slot, TopSlot):
                self.slots[name] = replace(slot, refusal=refusal if why else "", why=why)

    def claim(self, share: Resources) -> Slot | None:
        """Claim a slot with room for `share`. Returns it in Claimed/Idle, or None if there is no room."""
        tops = [slot for slot in self.slots.values() if isinstance(slot, TopSlot) and not slot.backfill]
        unclaimed = [slot for slot in tops if slot.state == "Unclaimed" and not slot.refusal]
        free = (slot for slot in unclaimed if self._free(slot).cpus >= share.cpus)
        if self.process != "running" or (top := next(free, None)) is None:
            return None
        name = top.name
        if top.partitionable:
            names = (top.name.replace("@", f"_{number}@", 1) for number in itertools.count(1))
            name = next(name for name in names if name not in self.slots)
            self.slots[name] = Slot(name, "Claimed", "Idle", 0.0)
            self._children[name] = share, int(self._time.now)
            self._send(top.name)
        self.change(name, state="Claimed", activity="Idle", claim=f"{self._sender.run}#{next(self._claims)}")
        return self.slots[name]

    def release(self, name: str) -> None:
        self.on_loss.pop(name, None)
        if self._children.pop(name, None):
            self._withdraw(name)
            del self.slots[name]
            self._send(_parent(name))
        else:
            self.change(name, state="Unclaimed", activity="Idle", claim="", kept_idle="", job="")

    def size_of(self, name: str) -> Resources | None:
        """Of a static or a dynamic slot, if it has one of that name."""
        if name in self._children:
            return self._children[name][0]
        slot = self.slots.get(name)
        return slot.total if isinstance(slot, TopSlot) else None

    def probe(self) -> ProbeResult:
        if self.build.brokered:
            return ProbeResult.UNKNOWN
        if not self.powered:
            return ProbeResult.UNREACHABLE
        return {"running": ProbeResult.ANSWERS, "hung": ProbeResult.SILENT, "ended": ProbeResult.REFUSED}[self.process]

    def _lose_jobs(self, after: float) -> None:
        while self.on_loss:
            _, tell_schedd = self.on_loss.popitem()
            tell_schedd(after)

    def _keep_updating(self, run: int) -> None:
        if run == self._sender.run and self.has_master:
            self._update()
            self._time.after(self.build.interval, lambda: self._keep_updating(run))

    def _update(self, reliably: bool = False) -> None:
        for name in self.slots:
            self._send(name, reliably)
        if reliably or not self.drops(MASTER):
            address = self._sender.address.replace("startd", "master")
            began = self._sender.run - self.build.skew
            master = Master(self.machine, address, 0.0, self.process != "ended", self.build.ephemeral, began)
            for collector in self._collectors:
                collector.take_master(master)

    def _send(self, name: str, reliably: bool = False) -> None:
        if self.process != "running":
            return
        self._sent[name] += 1
        if reliably or not self.drops(name):
            slot = self.slots[name]
            if isinstance(slot, TopSlot) and slot.partitionable:
                children = [(child, since) for child, (_, since) in self._children.items() if _parent(child) == name]
                slot = replace(slot, free=self._free(slot), children=Children.of(children))
            load = self._load() if isinstance(slot, TopSlot) else None
            for collector in self._collectors:
                collector.take_slot(self._sender, slot, self._sent[name], load)

    def _load(self) -> Load:
        static = [slot.total for slot in self.slots.values() if isinstance(slot, TopSlot) and slot.state == "Claimed"]
        claimed = sum([share.cpus for share in static]) + sum([share.cpus for share, _ in self._children.values()])
        if self.is_stalled:
            return Load(0, len(self.on_loss) + _OWN_LOAD)  # each blocked job counts as load
        return Load(claimed * self.cpu_use, claimed * self.cpu_use + _OWN_LOAD)

    def _withdraw(self, name: str) -> None:
        if self.process == "running" and not self.drops(name):
            for collector in self._collectors:
                collector.drop_slot(self._sender, name)

    def _free(self, slot: TopSlot) -> Resources:
        taken = [share for child, (share, _) in self._children.items() if _parent(child) == slot.name]
        taken.append(slot.lost)
        return Resources(
            slot.total.cpus - sum([share.cpus for share in taken]),
            slot.total.memory_bytes - sum([share.memory_bytes for share in taken]),
            slot.total.gpus - sum([share.gpus for share in taken]),
        )


def _parent(child: str) -> str:
    return f"{child.partition('_')[0]}@{child.partition('@')[2]}"
