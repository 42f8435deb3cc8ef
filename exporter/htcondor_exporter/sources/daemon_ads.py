"""From the ads of masters, schedds and collectors."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from htcondor_exporter.config.settings import Expressions
from htcondor_exporter.expressions import attributes_in
from htcondor_exporter.model.collector import Master, ScheddLocation
from htcondor_exporter.sources.ads import Ad, UnusableAd
from htcondor_exporter.sources.machine_rows import MasterRow
from htcondor_exporter.sources.rows import RowReader
from htcondor_exporter.sources.sinful import parse_sinful

AnyAd = TypeVar("AnyAd")
T = TypeVar("T")

RUNS_A_STARTD = "STARTD_StartTime =!= undefined"
IS_A_JOB_ROUTER = 'MyType == "Job_Router"'
SCHEDD_ATTRIBUTES = ("Name", "MyAddress", "CondorVersion", "LastHeardFrom", "TotalRunningJobs")
COLLECTOR_ATTRIBUTES = ("Name", "MyAddress", "CondorVersion", "DaemonStartTime", "StatsLifetime", "StatsLastUpdateTime")


def read_each(ads: Iterable[AnyAd], read: Callable[[AnyAd], T | None]) -> tuple[tuple[T, ...], int]:
    """What `read` makes of the ads, and how many of them it could not use."""
    values, unusable = [], 0
    for ad in ads:
        try:
            if (value := read(ad)) is not None:
                values.append(value)
        except UnusableAd:
            unusable += 1
    return tuple(values), unusable


def master_reader(expressions: Expressions) -> RowReader[MasterRow]:
    return RowReader(MasterRow, also=attributes_in(expressions.ephemeral))


def read_masters(
    ads: Iterable[Ad], expressions: Expressions, offset: float, seen: float
) -> tuple[tuple[Master, ...], int]:
    """The masters, and how many ads were unusable."""

    def read_master(row: MasterRow, ad: Ad) -> Master:
        if not row.MyAddress:
            raise UnusableAd("MyAddress")
        heard, started = row.LastHeardFrom - offset, max(row.STARTD_StartTime, row.DaemonStartTime)
        return Master(
            row.machine,
            row.MyAddress,
            age=max(0.0, seen - heard),
            startd_running=row.STARTD_StartTime > 0,
            ephemeral=row.is_ephemeral(ad, expressions),
            began=heard - row.seconds_since(started) if started else 0.0,
        )

    return read_each(master_reader(expressions).beside_ads(ads), lambda pair: read_master(*pair))


def read_schedd_location(ad: Ad, offset: float) -> ScheddLocation:
    address = ad.text("MyAddress")
    if not parse_sinful(address):
        raise UnusableAd("MyAddress")
    heard = ad.number("LastHeardFrom") - offset
    return ScheddLocation(
        ad.required_text("Name"), address, ad.text("CondorVersion"), heard, ad.integer("TotalRunningJobs")
    )


def own_ad(collector_ads: Sequence[Ad], endpoints: Iterable[tuple[str, int]]) -> Ad | None:
    """Pick a collector's own ad from among those of other collectors that report to it.

    It is the one with the address that we asked, or else the one with the newest statistics.
    """
    asked = set(endpoints)

    def likelihood(ad: Ad) -> tuple[bool, float]:
        address = parse_sinful(ad.text("MyAddress"))
        return bool(address and asked.intersection(address.endpoints)), ad.number("StatsLastUpdateTime")

    return max(collector_ads, key=likelihood, default=None)


def start_time(collector_ad: Ad) -> float | None:
    """When the collector started, on its own clock. Its ad seldom has DaemonStartTime, so its statistics come first."""
    updated = collector_ad.number("StatsLastUpdateTime")
    if updated and collector_ad.has("StatsLifetime"):
        return updated - collector_ad.number("StatsLifetime")
    return collector_ad.number("DaemonStartTime") or None
