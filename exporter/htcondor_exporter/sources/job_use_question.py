"""Asking a schedd what its running jobs use. Only `usage` does this, since it costs more than a poll does."""

from collections.abc import Iterator
from dataclasses import dataclass

from htcondor_exporter import clock
from htcondor_exporter.model.job_use import JobUse
from htcondor_exporter.sources.condor import explained
from htcondor_exporter.sources.job_ads import RUNNING
from htcondor_exporter.sources.job_use import ATTRIBUTES, read_job_use
from htcondor_exporter.sources.kinds import JOB_USE
from htcondor_exporter.sources.rows import drain, with_plain_values_at_once
from htcondor_exporter.sources.schedd import ScheddQuestion

_MOST_ADS_AT_ONCE = 25_000  # the bindings hold a whole answer in memory


@dataclass(frozen=True, kw_only=True)
class JobUseQuestion(ScheddQuestion):
    kind = JOB_USE

    offset: float  # its clock, less our timeline

    def ask(self) -> tuple[JobUse, ...]:
        with explained(self.location.address, self):
            return tuple(self._read(clock.now() + self.offset))

    def _read(self, now: float) -> Iterator[JobUse]:
        parts = 1 + self.expected_ads // _MOST_ADS_AT_ONCE
        for part in range(parts):
            for ad in drain(self.jobs(f"{RUNNING} && (ClusterId + ProcId) % {parts} == {part}", ATTRIBUTES)):
                yield read_job_use(with_plain_values_at_once(ad), now)
