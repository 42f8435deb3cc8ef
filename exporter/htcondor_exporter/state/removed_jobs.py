"""Slots that are still at work for a job that has been removed."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from htcondor_exporter.config.thresholds import Thresholds
from htcondor_exporter.model.collector import Startd, startd_name
from htcondor_exporter.model.phases import JobInPhase, Phases
from htcondor_exporter.model.pool import Claims, Dwell


class RemovedJobs:
    """Those that still name a slot, by the name that the slot's ad gives them, as in `ap1.example.org#12.0`."""

    def __init__(self, phases: Mapping[str, Phases]) -> None:
        self._jobs: dict[str, JobInPhase] = {
            f"{schedd}#{job.id}": job
            for schedd, answer in phases.items()
            for job in answer.jobs
            if job.phase == "removed" and job.slot and job.since
        }

    def dwells(self, startds: Iterable[Startd], thresholds: Thresholds) -> Iterator[Dwell]:
        """The time runs from the removal to the slot's ad, since a silent startd may have freed the slot unheard."""
        names = {startd_name(job.slot) for job in self._jobs.values()}
        for startd in (startd for startd in startds if startd.name in names):
            for slot in (*startd.slots, *startd.dynamic):
                job = self._jobs.get(slot.job)
                if job and slot.heard > job.since and not slot.since:  # a slot in a passing state has its own dwell
                    yield Dwell(startd.machine, slot, slot.heard - job.since, thresholds.leaving, job_is_removed=True)

    def not_stranding(self, claims: Claims) -> Claims:
        """A slot is not stranded while its schedd still knows the job."""
        return replace(claims, stranded=tuple(held for held in claims.stranded if held.slot.job not in self._jobs))
