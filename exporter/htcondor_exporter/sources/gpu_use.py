"""Asking one collector how busy the claimed GPUs are. Only a claimed slot's own ad tells, and only with a monitor."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from htcondor2 import AdType

from htcondor_exporter import clock
from htcondor_exporter.model.collector import CollectorAds, host_of
from htcondor_exporter.model.modes import GpuLoad, GpuUse
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.condor import collector_address, explained, query
from htcondor_exporter.sources.kinds import GPU_USE
from htcondor_exporter.sources.question import Question

ATTRIBUTES = ("Name", "Machine", "State", "GPUs", "GPUsAverageUsage", "LastHeardFrom")

_MONITORED = 'GPUsAverageUsage =!= undefined && State =?= "Claimed"'
_POLLS_BETWEEN_READS = 5  # each read walks all slot ads, and the monitor reports only every five minutes


@dataclass(frozen=True, kw_only=True)
class GpuUseQuestion(Question):
    kind = GPU_USE

    poll_interval: float
    known: GpuUse | None = None  # with it, the collector is left in peace

    def ask(self) -> GpuUse:
        if self.known:
            return self.known
        with explained(collector_address(self.name), self):
            ads = query(self.name, AdType.Startd, _MONITORED, ATTRIBUTES)
        return GpuUse(read_loads(ads), clock.now() + (_POLLS_BETWEEN_READS - 0.5) * self.poll_interval)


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
