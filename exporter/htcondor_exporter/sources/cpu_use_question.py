"""Asking one schedd how much CPU some of its jobs use, and how their owners' other jobs do."""

from dataclasses import dataclass

from htcondor_exporter import clock
from htcondor_exporter.model.cpu_use import CpuUse
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.condor import explained
from htcondor_exporter.sources.cpu_use import ATTRIBUTES, JobId, read_use
from htcondor_exporter.sources.kinds import CPU_USE
from htcondor_exporter.sources.rows import at_once
from htcondor_exporter.sources.schedd import ScheddQuestion


@dataclass(frozen=True, kw_only=True)
class CpuUseQuestion(ScheddQuestion):
    kind = CPU_USE

    suspects: tuple[JobId, ...] = ()  # without any, the schedd is not asked, and `known` is the answer
    known: CpuUse
    offset: float  # the schedd's clock, less our timeline
    least_seconds: float  # a younger job may not have reported its use yet

    def ask(self) -> CpuUse:
        if not self.suspects:
            return self.known
        now = clock.now()
        with explained(self.location.address, self):
            return CpuUse(now, *read_use(self._query, self.suspects, now + self.offset, self.least_seconds))

    def _query(self, constraint: str, limit: int) -> list[Ad]:
        return list(map(at_once, self.jobs(constraint, ATTRIBUTES, limit)))
