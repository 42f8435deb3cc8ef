"""From the ads of masters, schedds and collectors."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from htcondor_exporter.config.settings import Expressions
from htcondor_exporter.expressions import attributes_in
from htcondor_exporter.model.collector import Master, ScheddLocation
from htcondor_exporter.sources.ads import Ad, UnusableAd
from htcondor_exporter.sources.sinful import parse_sinful
from htcondor_exporter.sources.slot_ads import GLIDEIN_ATTRIBUTES, is_ephemeral, machine_name

T = TypeVar("T")

RUNS_A_STARTD = "STARTD_StartTime =!= undefined"
IS_A_JOB_ROUTER = 'MyType == "Job_Router"'
SCHEDD_ATTRIBUTES = ("Name", "MyAddress", "CondorVersion", "LastHeardFrom", "TotalRunningJobs")
COLLECTOR_ATTRIBUTES = ("Name", "MyAddress", "CondorVersion", "DaemonStartTime", "StatsLifetime", "StatsLastUpdateTime")


def read_each(ads: Iterable[Ad], read: Callable[[Ad], T | None]) -> tuple[tuple[T, ...], int]:
    """What `read` makes of the ads, and how many of them it could not use."""
    values, unusable = [], 0
    for ad in ads:
        try:
            if (value := read(ad)) is not None:
                values.append(value)
        except UnusableAd:
            unusable += 1
    return tuple(values), unusable


def master_attributes(expressions: Expressions) -> list[str]:
    fixed = ("Name", "Machine", "MyAddress", "LastHeardFrom", "MyCurrentTime", "DaemonStartTime", "STARTD_StartTime")
    return [*fixed, *GLIDEIN_ATTRIBUTES, *attributes_in(expressions.ephemeral)]


def read_master(ad: Ad, expressions: Expressions, offset: float, seen: float) -> Master:
    stamp = ad.number("LastHeardFrom")
    heard = stamp - offset
    startd_started = ad.number("STARTD_StartTime")
    started = max(startd_started, ad.number("DaemonStartTime"))
    return Master(
        machine_name(ad),
        ad.required_text("MyAddress"),
        age=max(0.0, seen - heard),
        startd_running=startd_started > 0,
        ephemeral=is_ephemeral(ad, expressions),
        # Both moments are on the machine's own clock, so its skew cancels out.
        began=heard - max(0, ad.number("MyCurrentTime", stamp) - started) if started else 0.0,
    )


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
