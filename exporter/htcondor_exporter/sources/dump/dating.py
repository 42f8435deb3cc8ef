"""Works out when a dump was saved. No HTCondor tool records that, so it comes from the times in the ads."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from htcondor_exporter.model.collector import startd_name
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.dump.sorting import SortedAds

_STAMPS = ("LastHeardFrom", "MyCurrentTime")
_SINCE = ("EnteredCurrentState", "EnteredCurrentActivity", "EnteredCurrentStatus", "ShadowBday", "JobCurrentStartDate")


class Dating(NamedTuple):
    newest: float  # the newest time in any ad; 0 when there is none
    of_status: float  # when the collector's ads were saved
    # Whether a second daemon or a job confirms that time. One startd alone could have hung long before the dump.
    witnessed: bool
    slot_stamp: str  # the attribute that dates the slots: LastHeardFrom, MyCurrentTime, or "" for neither


def date(ads: SortedAds) -> Dating:
    slot_stamp = next((name for name in _STAMPS if any(ad.has(name) for ad in ads.daemons["slot"])), "")
    stamps = _stamps(ads.daemons, slot_stamp or _STAMPS[0])
    of_status = max(stamps.values(), default=0)
    of_jobs = max(_newest(ads.jobs.values(), "ServerTime"), _newest(ads.epochs.values(), "EpochWriteDate"))
    newest = max(of_status, of_jobs) or _newest([*ads.daemons.values(), *ads.jobs.values()], *_SINCE)
    if len(stamps) > 1:
        return Dating(newest, of_status, witnessed=True, slot_stamp=slot_stamp)
    return Dating(newest, newest, witnessed=bool(stamps) and of_jobs >= of_status, slot_stamp=slot_stamp)


def _stamps(daemons: Mapping[str, list[Ad]], attribute: str) -> dict[tuple[str, str], float]:
    """The newest value of that attribute for each daemon, by its kind and name."""
    stamps: dict[tuple[str, str], float] = {}
    for kind, ads in daemons.items():
        for ad in ads:
            daemon = ("startd", startd_name(ad.text("Name"))) if kind in ("slot", "startd") else (kind, ad.text("Name"))
            if stamp := ad.number(attribute):
                stamps[daemon] = max(stamp, stamps.get(daemon, 0))
    return stamps


def _newest(lists: Iterable[list[Ad]], *attributes: str) -> float:
    return max((ad.number(attribute) for ads in lists for ad in ads for attribute in attributes), default=0)
