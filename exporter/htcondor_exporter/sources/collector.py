"""Asking one collector for its slots, masters and schedds."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

from htcondor2 import AdType

from htcondor_exporter import clock
from htcondor_exporter.config.settings import Expressions
from htcondor_exporter.model.collector import CollectorAds
from htcondor_exporter.sources import broken_resources, daemon_ads, daemon_statistics, policies, slot_ads
from htcondor_exporter.sources.changes import CARRIED_SECONDS, Since
from htcondor_exporter.sources.condor import collector_address, explained, query
from htcondor_exporter.sources.kinds import COLLECTOR
from htcondor_exporter.sources.question import Question
from htcondor_exporter.sources.rows import at_once, drain
from htcondor_exporter.sources.sinful import parse_sinful

# Naming Absent makes the collector show absent ads, of which those of finished dynamic slots are no use.
_OTHER_SLOTS = 'DynamicSlot =!= true || (Activity =!= "Busy" && Absent =!= true)'
_NOT_FIRST = 'SlotID > 1 && substr(Name, 0, 6) != "slot1@"'
_LATEST_UPDATE_SECONDS = 120  # after a change of state
_LARGE, _PARTS = 30_000, 4  # the bindings hold a whole answer in memory, so one of more ads is asked for in parts
_FURTHEST_CLOCK = 2**32


@dataclass(frozen=True, kw_only=True)
class CollectorQuestion(Question):
    kind = COLLECTOR

    expressions: Expressions
    offset: float  # its clock less our timeline, as last known
    negotiators: bool = False
    traits: tuple[str, ...] = ()
    since: Since | None = None

    def ask(self) -> CollectorAds:
        with explained(collector_address(self.name), self):
            return self._read()

    def _read(self) -> CollectorAds:
        ask = functools.partial(query, self.name)
        collectors = ask(
            AdType.Collector, "true", [*daemon_ads.COLLECTOR_ATTRIBUTES, *daemon_statistics.COLLECTOR_ATTRIBUTES]
        )
        negotiator_ads = (
            ask(AdType.Negotiator, "true", daemon_statistics.NEGOTIATOR_ATTRIBUTES) if self.negotiators else []
        )
        schedd_ads = ask(AdType.Schedd, "true", daemon_ads.SCHEDD_ATTRIBUTES)
        master_ads = ask(AdType.Master, daemon_ads.RUNS_A_STARTD, daemon_ads.master_attributes(self.expressions))

        tables = {AdType.Collector: collectors, AdType.Schedd: schedd_ads, AdType.Master: master_ads}
        smallest = next((ad_type for ad_type, ads in tables.items() if ads), AdType.Startd)
        offset = find_offset(lambda constraint: bool(ask(smallest, constraint, ["MyType"])), self.offset)
        address = parse_sinful(collector_address(self.name))
        own = daemon_ads.own_ad(collectors, address.endpoints if address else ())
        started = daemon_ads.start_time(own) if own else None
        since = self.since if self.since and self.since.still_holds(started, offset) else None

        seen = clock.now()
        reader = slot_ads.SlotReader(self.expressions, offset, seen, self.traits)
        # The largest answer comes first, while little else is held.
        parts = 0 if since else 1 if self.expected_ads <= _LARGE else _PARTS
        for part in range(parts):
            chosen = f"int(DSlotId ?: 0) % {parts} =?= {part} && " if parts > 1 else ""
            reader.add_busy_dynamic(
                ask(AdType.Startd, chosen + slot_ads.BUSY_DYNAMIC, slot_ads.BUSY_DYNAMIC_ATTRIBUTES)
            )
        closures = {}
        if not since or since.policies:  # asked for apart: ads that hold expressions are several times slower to read
            closures = policies.read_closures(lambda *selection: drain(ask(AdType.Startd, *selection)), seen + offset)
        wanted = changed_slots(since, seen + offset) if since else _OTHER_SLOTS
        others = ask(AdType.Startd, wanted, slot_ads.slot_attributes(self.expressions, self.traits))
        reader.add(map(at_once, drain(others)), closures)
        startds = reader.startds()
        if broken_resources.may_give_reasons(startds):
            damaged = ask(AdType.StartDaemon, broken_resources.HAS_REASONS, broken_resources.DAEMON_ATTRIBUTES)
            startds = broken_resources.with_daemon_ads(startds, damaged)
        masters, bad_masters = daemon_ads.read_each(
            map(at_once, master_ads), lambda ad: daemon_ads.read_master(ad, self.expressions, offset, seen)
        )
        schedds, bad_schedds = daemon_ads.read_each(schedd_ads, lambda ad: daemon_ads.read_schedd_location(ad, offset))
        negotiators, bad_negotiators = daemon_ads.read_each(
            negotiator_ads, lambda ad: daemon_statistics.read_negotiator(ad, offset)
        )
        return CollectorAds(
            *(startds, masters, schedds, offset, started),
            unusable=reader.unusable + bad_masters + bad_schedds + bad_negotiators,
            vitals=daemon_statistics.read_vitals(own, started, seen + offset) if own else None,
            dropped=daemon_statistics.read_dropped(own) if own else None,
            negotiators=negotiators,
            reread=since.slots if since else None,
        )


def changed_slots(since: Since, now: float) -> str:
    """Only a busy slot that is as it was is left out. It is one constraint, since each query goes through every ad."""
    sent, named = f"LastHeardFrom >= {since.stamp}", since.is_named("Name")
    has_begun = f"(MyCurrentTime - EnteredCurrentActivity > {_LATEST_UPDATE_SECONDS}) =!= true"
    unchanged = (
        f'{_NOT_FIRST} && Activity == "Busy" && State == "Claimed" && LastHeardFrom > {now - CARRIED_SECONDS:.0f}'
    )
    return (
        f"DynamicSlot =!= true ? (({unchanged}) =!= true || {sent} || {named})"
        f' : Activity =?= "Busy" ? (({sent} && {has_begun}) || {named}) : Absent =!= true'
    )


def find_offset(holds: Callable[[str], bool], guess: float, now: Callable[[], float] = clock.now) -> float:
    """The collector never sends its clock, but it evaluates `time()` in a constraint: so guess, and then bisect."""
    expected = math.floor(now() + guess)
    if holds(f"time() >= {expected - 1} && time() <= {expected + 1}"):
        return guess

    def is_ahead_by(seconds: float) -> bool:
        return holds(f"time() >= {math.floor(now() + seconds)}")

    reach = 4
    while not is_ahead_by(guess - reach) or is_ahead_by(guess + reach):
        reach *= 32
        if reach > _FURTHEST_CLOCK * 32:  # the ads that we ask about have gone
            return guess
    low, high = guess - reach, guess + reach
    while high - low > 1:
        middle = (low + high) / 2
        low, high = (middle, high) if is_ahead_by(middle) else (low, middle)
    return low
