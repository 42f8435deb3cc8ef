"""A simulated collector: it keeps ads, counts lost updates, and expires what falls silent."""

from collections import defaultdict
from typing import NamedTuple

from msgspec.structs import replace

from htcondor_exporter.demo.timeline import Timeline
from htcondor_exporter.model.collector import (
    DEFAULT_AD_LIFETIME,
    LATEST_UPDATES,
    CollectorAds,
    Master,
    ScheddLocation,
    Slot,
    Slots,
    Startd,
    TopSlot,
    Updates,
)

_UPTIME = 40 * 86400


class Load(NamedTuple):
    condor: float | None = None
    host: float | None = None


class _Ad(NamedTuple):
    sender: Startd  # without its slots
    slot: Slot
    sequence: int


class Collector:
    def __init__(self, name: str, time: Timeline) -> None:
        self.name = name
        self.up = True
        self.deaf = False  # it answers, and no update reaches it
        self.offset = 0.0  # how far its clock is ahead of simulated time
        self._time = time
        self.restart()
        self._started -= _UPTIME
        time.every(DEFAULT_AD_LIFETIME, self._expire, first=DEFAULT_AD_LIFETIME)

    def restart(self) -> None:
        self.up = True
        self._started = self._time.now
        self._ads: dict[tuple[str, str], _Ad] = {}  # by slot name and IP address, as in a real one
        # The int has a bit for each recent update: 1 if lost.
        self._losses: dict[tuple[str, str], tuple[Updates, int]] = {}
        self._loads: dict[Startd, Load] = {}  # by sender, as its newest static or partitionable slot's ad says
        self._masters: dict[str, tuple[Master, float]] = {}
        self._schedds: dict[str, ScheddLocation] = {}

    def step_clock(self, seconds: float) -> None:
        """Move its clock. The times that it has already recorded then seem older, or younger, by as much."""
        self.offset += seconds
        self._started -= seconds
        for key, ad in self._ads.items():
            self._ads[key] = ad._replace(slot=replace(ad.slot, heard=ad.slot.heard - seconds))

    def take_slot(self, sender: Startd, slot: Slot, sequence: int, load: Load | None = None) -> None:
        if self.deaf:
            return
        key = _key(sender, slot.name)
        slot = replace(slot, heard=self._time.now)
        if isinstance(slot, TopSlot):
            last = self._ads.get(key)
            gap = sequence - last.sequence - 1 if last and last.sender.run == sender.run else 0
            slot = replace(slot, updates=self._count(key, gap))
            self._loads[sender] = load or Load()
        self._ads[key] = _Ad(sender, slot, sequence)

    def drop_slot(self, sender: Startd, name: str) -> None:
        if not self.deaf:
            self._ads.pop(_key(sender, name), None)

    def take_master(self, master: Master) -> None:
        if not self.deaf:
            self._masters[master.machine] = master, self._time.now

    def drop_master(self, machine: str) -> None:
        if not self.deaf:
            self._masters.pop(machine, None)

    def take_schedd(self, location: ScheddLocation) -> None:
        if not self.deaf:
            self._schedds[location.name] = location

    def ads(self) -> CollectorAds:
        now = self._time.now
        slots: defaultdict[Startd, tuple[list[TopSlot], list[Slot]]] = defaultdict(lambda: ([], []))
        for sender, slot, _ in self._ads.values():
            top, dynamic = slots[sender]
            if isinstance(slot, TopSlot):
                top.append(slot)
            else:
                dynamic.append(slot)
        startds = tuple(self._startd(sender, top, dynamic) for sender, (top, dynamic) in slots.items())
        return CollectorAds(
            startds,
            tuple(replace(master, age=now - heard) for master, heard in self._masters.values()),
            tuple(self._schedds.values()),
            self.offset,
            self._started + self.offset,
        )

    def _startd(self, sender: Startd, top: list[TopSlot], dynamic: list[Slot]) -> Startd:
        load = self._loads.get(sender, Load())
        startd = replace(sender, seen=self._time.now, slots=tuple(top), dynamic=Slots.of(dynamic))
        return replace(startd, condor_load=load.condor, host_load=load.host)

    def _count(self, key: tuple[str, str], gap: int) -> Updates:
        """Count one update that arrived, after `gap` that were lost."""
        before, bits = self._losses.get(key, (Updates(), 0))
        bits = (bits << gap) | ((1 << gap) - 1)  # a 1 for each lost update
        bits = (bits << 1) % (1 << LATEST_UPDATES)  # a 0 for this one, and the oldest are dropped
        latest = min(LATEST_UPDATES, before.latest + gap + 1)
        updates = Updates(before.received + 1, before.lost + gap, latest, bits.bit_count())
        self._losses[key] = updates, bits
        return updates

    def _expire(self) -> None:
        now = self._time.now
        self._ads = {key: ad for key, ad in self._ads.items() if now - ad.slot.heard <= ad.sender.lifetime}
        self._losses = {key: losses for key, losses in self._losses.items() if key in self._ads}
        self._loads = {ad.sender: self._loads[ad.sender] for ad in self._ads.values() if ad.sender in self._loads}
        self._masters = {name: ad for name, ad in self._masters.items() if now - ad[1] <= DEFAULT_AD_LIFETIME}
        self._schedds = {name: ad for name, ad in self._schedds.items() if now - ad.heard <= DEFAULT_AD_LIFETIME}


def _key(sender: Startd, slot: str) -> tuple[str, str]:
    return slot, sender.address.partition(":")[0]
