"""Asking a schedd what its running jobs use. Only `usage` does this, since it costs more than a poll does."""

from collections.abc import Iterator
from dataclasses import dataclass

from htcondor_exporter import clock
from htcondor_exporter.model.job_use import JobUse
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.condor import explained
from htcondor_exporter.sources.job_ads import RUNNING
from htcondor_exporter.sources.job_use import JOB_ROWS, read_job_use
from htcondor_exporter.sources.kinds import JOB_USE
from htcondor_exporter.sources.schedd import ScheddQuestion

_MOST_ADS_AT_ONCE = 25_000  # the bindings hold a whole answer in memory
_ATTRIBUTES = sorted({*JOB_ROWS.attributes} - {"Owner", "ResidentSetSize", "ImageSize"})  # each costs the schedd time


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
            ads = self.jobs(f"{RUNNING} && (ClusterId + ProcId) % {parts} == {part}", _ATTRIBUTES)
            for ad in ads:
                work_out_memory(ad)
            yield from (read_job_use(job, now) for job in JOB_ROWS.read_all(ads))


def work_out_memory(ad: Ad) -> None:
    """Replace the two expressions that most running jobs have by their values, so that the ad is quick to read."""
    for attribute in ("MemoryUsage", "RequestMemory"):
        try:
            value = ad.classad.eval(attribute)
        except (KeyError, ValueError, SystemError, OverflowError):
            continue  # the row's reader copes with whatever it is
        if type(value) in (int, float):
            ad.classad[attribute] = value
