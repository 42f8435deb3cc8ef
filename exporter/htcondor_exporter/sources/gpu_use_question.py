"""Asking one collector how busy the claimed GPUs are. Only a claimed slot's own ad tells, and only with a monitor."""

from dataclasses import dataclass

from htcondor2 import AdType

from htcondor_exporter import clock
from htcondor_exporter.model.modes import GpuUse
from htcondor_exporter.sources.condor import collector_address, explained, query
from htcondor_exporter.sources.gpu_use import ATTRIBUTES, read_loads
from htcondor_exporter.sources.kinds import GPU_USE
from htcondor_exporter.sources.question import Question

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
