"""Asking one collector for its slots, and for the ads of the other daemons."""

from collections.abc import Sequence
from dataclasses import dataclass

from htcondor2 import AdType

from htcondor_exporter import clock
from htcondor_exporter.config.settings import Expressions
from htcondor_exporter.model.collector import CollectorAds
from htcondor_exporter.model.queries import LesserQuery
from htcondor_exporter.sources import broken_resources, daemon_ads, daemon_statistics
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.changes import Since
from htcondor_exporter.sources.collector_clock import find_offset
from htcondor_exporter.sources.condor import collector_address, explained, query
from htcondor_exporter.sources.kinds import COLLECTOR
from htcondor_exporter.sources.lesser import LesserQueries
from htcondor_exporter.sources.question import Question
from htcondor_exporter.sources.rows import drain
from htcondor_exporter.sources.sinful import parse_sinful
from htcondor_exporter.sources.slot_ads import SlotReader
from htcondor_exporter.sources.slot_queries import SlotQueries

_SLOTS_OF_A_MACHINE = 32  # a guess, for the first poll


@dataclass(frozen=True, kw_only=True)
class CollectorQuestion(Question):
    kind = COLLECTOR

    expressions: Expressions
    offset: float  # its clock less our timeline, as last known
    negotiators: bool = False
    traits: tuple[str, ...] = ()
    since: Since | None = None
    further_slots: int | None = None  # see `rereading.further_slots`; None before the first answer
    with_refusals: bool = True  # which slots are closed to every job, and why any are broken
    with_roll_call: bool = False  # see `changes.roll_call`
    with_busy_slots: bool = True  # the busy dynamic ones; their parents tell how much they hold

    def ask(self) -> CollectorAds:
        with explained(collector_address(self.name), self):
            return self._read()

    def _read(self) -> CollectorAds:
        """It fails only if the collector's clock or its slots cannot be read."""
        lesser = LesserQueries(self.deadline)
        own_ad = lesser.ask(LesserQuery.COLLECTOR_AD, self._own_ad)
        negotiator_ads = lesser.ask(LesserQuery.NEGOTIATOR_ADS, self._negotiator_ads) or []
        schedd_ads = lesser.ask(LesserQuery.SCHEDD_ADS, self._schedd_ads) or []
        master_ads = lesser.ask(LesserQuery.MASTER_ADS, self._master_ads) or []

        # The clock is found with queries that need at least one ad to match, so use the smallest table that has one.
        tables = {AdType.Collector: own_ad, AdType.Schedd: schedd_ads, AdType.Master: master_ads}
        offset = self._clock_offset(next((ad_type for ad_type, ads in tables.items() if ads), AdType.Startd))
        started = daemon_ads.start_time(own_ad) if own_ad else None
        since = self.since if self.since and self.since.still_holds(started, offset) else None

        seen = clock.now()
        reader = SlotReader(self.expressions, offset, seen, self.traits)
        roll_call = self._read_slots(reader, since, len(master_ads), lesser)
        startds, bad_slots = reader.startds(), reader.unusable
        del reader  # it is as large as the startds
        if self.with_refusals and broken_resources.is_worth_asking(own_ad, startds):
            startds = broken_resources.with_daemon_ads(
                startds, lesser.ask(LesserQuery.BROKEN_REASONS, self._broken_startd_ads) or []
            )
        job_router_ads = None if startds else lesser.ask(LesserQuery.JOB_ROUTER_ADS, self._job_router_ads)
        masters, bad_masters = daemon_ads.read_masters(drain(master_ads), self.expressions, offset, seen)
        schedds, bad_schedds = daemon_ads.read_each(schedd_ads, lambda ad: daemon_ads.read_schedd_location(ad, offset))
        negotiators, bad_negotiators = daemon_ads.read_each(
            negotiator_ads, lambda ad: daemon_statistics.read_negotiator(ad, offset)
        )
        return CollectorAds(
            startds=startds,
            masters=masters,
            schedds=schedds,
            offset=offset,
            started=started,
            unusable=bad_slots + bad_masters + bad_schedds + bad_negotiators,
            stats=daemon_statistics.read_stats(own_ad, started, seen + offset) if own_ad else None,
            dropped=daemon_statistics.read_dropped(own_ad) if own_ad else None,
            negotiators=negotiators,
            has_job_router=bool(job_router_ads),
            reread=since.slots if since else None,
            unread=lesser.failed,
            roll_call=roll_call,
        )

    def _read_slots(
        self, reader: SlotReader, since: Since | None, machines: int, lesser: LesserQueries
    ) -> dict[str, float]:
        """Give the slots' ads to the reader. Returns `CollectorAds.roll_call`."""
        queries = SlotQueries(self._slot_ads, reader)
        if self.with_busy_slots and not since:  # the largest answer comes first, while little else is in memory
            queries.read_busy_dynamic(self.expected_ads)
        if self.with_refusals:
            lesser.ask(LesserQuery.START_POLICIES, queries.read_policies)
        expected = self.further_slots
        if expected is None:
            expected = machines * _SLOTS_OF_A_MACHINE - reader.busy_dynamic_ads if self.with_busy_slots else 0
        if not since:
            queries.read_others(expected)
        elif self.with_roll_call:
            return queries.read_changes_with_roll_call(since, expected)
        else:
            queries.read_changes(since, expected)
        return {}

    def _clock_offset(self, table: AdType) -> float:
        return find_offset(lambda constraint: bool(query(self.name, table, constraint, ["MyType"])), self.offset)

    def _own_ad(self) -> Ad | None:
        attributes = [*daemon_ads.COLLECTOR_ATTRIBUTES, *daemon_statistics.COLLECTOR_ATTRIBUTES]
        ads = query(self.name, AdType.Collector, "true", attributes)
        address = parse_sinful(collector_address(self.name))
        return daemon_ads.own_ad(ads, address.endpoints if address else ())

    def _negotiator_ads(self) -> list[Ad]:
        if not self.negotiators:
            return []
        return query(self.name, AdType.Negotiator, "true", daemon_statistics.NEGOTIATOR_ATTRIBUTES)

    def _schedd_ads(self) -> list[Ad]:
        return query(self.name, AdType.Schedd, "true", daemon_ads.SCHEDD_ATTRIBUTES)

    def _master_ads(self) -> list[Ad]:
        attributes = daemon_ads.master_reader(self.expressions).attributes
        return query(self.name, AdType.Master, daemon_ads.RUNS_A_STARTD, attributes)

    def _job_router_ads(self) -> list[Ad]:
        return query(self.name, AdType.Any, daemon_ads.IS_A_JOB_ROUTER, ["Name"])

    def _slot_ads(self, constraint: str, attributes: Sequence[str]) -> list[Ad]:
        return query(self.name, AdType.Startd, constraint, attributes)

    def _broken_startd_ads(self) -> list[Ad]:
        return query(self.name, AdType.StartDaemon, broken_resources.HAS_REASONS, broken_resources.DAEMON_ATTRIBUTES)
