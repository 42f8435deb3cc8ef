"""Reading what a running job asks for, holds and uses from its ad."""

from htcondor_exporter.model.collector import Resources
from htcondor_exporter.model.job_use import JobUse
from htcondor_exporter.sources.ads import Ad
from htcondor_exporter.sources.broken_resources import MEBIBYTE

ATTRIBUTES = (
    *("User", "RemoteHost", "JobStatus", "JobUniverse", "JobCurrentStartDate", "InteractiveJob"),
    *("TransferringInput", "TransferringOutput"),
    *("RequestCpus", "RequestMemory", "RequestGPUs", "CpusProvisioned", "MemoryProvisioned", "GPUsProvisioned"),
    *("CpusUsage", "RemoteUserCpu", "RemoteSysCpu", "MemoryUsage", "GPUsAverageUsage"),
)

_SUSPENDED, _PARALLEL_UNIVERSE = 7, 11


def read_job_use(ad: Ad, now: float) -> JobUse:
    began = ad.number("JobCurrentStartDate")
    seconds = max(0, now - began) if began else 0
    asked = Resources(ad.number("RequestCpus", 1), ad.number("RequestMemory") * MEBIBYTE, ad.number("RequestGPUs"))
    held = Resources(
        ad.number("CpusProvisioned", asked.cpus),
        ad.number("MemoryProvisioned") * MEBIBYTE or asked.memory_bytes,
        ad.number("GPUsProvisioned", asked.gpus),
    )
    return JobUse(
        user=ad.text("User") or ad.text("Owner"),
        slot=ad.text("RemoteHost"),
        seconds=seconds,
        asked=asked,
        held=held,
        cpus_used=_cpus_used(ad, seconds),
        peak_memory_bytes=ad.number("MemoryUsage") * MEBIBYTE or None,  # no running process uses none
        gpus_used=ad.optional_number("GPUsAverageUsage"),
        paused=ad.number("JobStatus") == _SUSPENDED or ad.flag("TransferringInput") or ad.flag("TransferringOutput"),
        interactive=ad.flag("InteractiveJob"),
        parallel=ad.number("JobUniverse") == _PARALLEL_UNIVERSE,
    )


def _cpus_used(ad: Ad, seconds: float) -> float | None:
    """The higher of its latest sample and its run's mean. The sample misses Docker jobs, and short processes."""
    sample, cpu_seconds = ad.optional_number("CpusUsage"), ad.number("RemoteUserCpu") + ad.number("RemoteSysCpu")
    if not (seconds and cpu_seconds):  # condor_submit writes these as 0, so a 0 is no measurement
        return sample
    return max(sample or 0, cpu_seconds / seconds)
