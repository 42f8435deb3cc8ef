"""How busy the claimed GPUs are. Only a claimed slot's own ad tells, and only with a monitor."""

from collections import defaultdict
from collections.abc import Iterable

from htcondor_exporter.model.collector import CollectorAds, host_of
from htcondor_exporter.model.modes import GpuLoad
from htcondor_exporter.sources.ads import Ad

ATTRIBUTES = ("Name", "Machine", "State", "GPUs", "GPUsAverageUsage", "LastHeardFrom")


def has_gpus(ads: CollectorAds) -> bool:
    return any(slot.total.gpus for startd in ads.startds for slot in startd.slots)


def read_loads(slots: Iterable[Ad]) -> tuple[GpuLoad, ...]:
    """GPUsAverageUsage is the mean of the job's run so far, added up over its GPUs."""
    monitored = [ad for ad in slots if ad.optional_number("GPUsAverageUsage") is not None]
    newest = {ad.text("Name"): ad for ad in sorted(monitored, key=lambda ad: ad.number("LastHeardFrom"))}
    gpus, in_use = defaultdict[str, float](float), defaultdict[str, float](float)
    for name, ad in newest.items():
        if ad.text("State") == "Claimed" and ad.number("GPUs") > 0:
            machine = ad.text("Machine").lower().rstrip(".") or host_of(name)
            gpus[machine] += ad.number("GPUs")
            in_use[machine] += min(ad.number("GPUsAverageUsage"), ad.number("GPUs"))
    return tuple(GpuLoad(machine, gpus[machine], in_use[machine]) for machine in gpus)
