"""Reading what a running job asks for, holds and uses from its ad."""

from htcondor_exporter.model.collector import Resources
from htcondor_exporter.model.job_use import JobUse
from htcondor_exporter.sources.broken_resources import MEBIBYTE
from htcondor_exporter.sources.rows import Number, Row, RowReader, Text

_SUSPENDED, _PARALLEL_UNIVERSE = 7, 11
_MISSING = -1  # where 0 is a real value


class JobRow(Row):
    User: Text = ""
    Owner: Text = ""
    RemoteHost: Text = ""
    JobStatus: Number = 0
    JobUniverse: Number = 0
    JobCurrentStartDate: Number = 0
    InteractiveJob: bool = False
    TransferringInput: bool = False
    TransferringOutput: bool = False
    RequestCpus: Number = 1
    RequestMemory: Number = 0
    RequestGPUs: Number = 0
    CpusProvisioned: Number = _MISSING
    MemoryProvisioned: Number = 0
    GPUsProvisioned: Number = _MISSING
    CpusUsage: Number = _MISSING
    RemoteUserCpu: Number = 0
    RemoteSysCpu: Number = 0
    MemoryUsage: Number = 0
    GPUsAverageUsage: Number = _MISSING
    # The usual expressions for MemoryUsage and RequestMemory name these, so a schedd sends them along.
    ResidentSetSize: Number = 0
    ImageSize: Number = 0


JOB_ROWS = RowReader(JobRow)


def read_job_use(job: JobRow, now: float) -> JobUse:
    seconds = max(0, now - job.JobCurrentStartDate) if job.JobCurrentStartDate else 0
    asked = Resources(job.RequestCpus, job.RequestMemory * MEBIBYTE, job.RequestGPUs)
    held = Resources(
        asked.cpus if job.CpusProvisioned == _MISSING else job.CpusProvisioned,
        job.MemoryProvisioned * MEBIBYTE or asked.memory_bytes,
        asked.gpus if job.GPUsProvisioned == _MISSING else job.GPUsProvisioned,
    )
    return JobUse(
        user=job.User or job.Owner,
        slot=job.RemoteHost,
        seconds=seconds,
        asked=asked,
        held=held,
        cpus_used=_cpus_used(job, seconds),
        peak_memory_bytes=job.MemoryUsage * MEBIBYTE or None,  # no running process uses none
        gpus_used=None if job.GPUsAverageUsage == _MISSING else job.GPUsAverageUsage,
        paused=job.JobStatus == _SUSPENDED or job.TransferringInput or job.TransferringOutput,
        interactive=job.InteractiveJob,
        parallel=job.JobUniverse == _PARALLEL_UNIVERSE,
    )


def _cpus_used(job: JobRow, seconds: float) -> float | None:
    """The higher of its latest sample and its run's mean. The sample misses Docker jobs, and short processes."""
    sample = None if job.CpusUsage == _MISSING else job.CpusUsage
    cpu_seconds = job.RemoteUserCpu + job.RemoteSysCpu
    if not (seconds and cpu_seconds):  # condor_submit writes these as 0, so a 0 is no measurement
        return sample
    return max(sample or 0, cpu_seconds / seconds)
