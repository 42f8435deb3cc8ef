"""Made-up ads for the matcher, as the text of their attributes."""

from htcondor_exporter.config import Config
from htcondor_exporter.matching.ads import JobGroup, PoolAds, ScheddAds
from htcondor_exporter.matching.analysis import analyse

NOW = 1_790_000_000
FITS = "TARGET.RequestCpus <= MY.Cpus && TARGET.RequestMemory <= MY.Memory && TARGET.RequestDisk <= MY.Disk"
NEEDS = "TARGET.Cpus >= RequestCpus && TARGET.Memory >= RequestMemory"


def texts(**attributes):
    return {name.lower(): str(text) for name, text in attributes.items()}


def slot(name="a", **attributes):
    """Partitionable, and empty unless `Cpus`, `Memory` or `Disk` say what is left."""
    ad = texts(Name=f'"slot1@{name}"', Machine=f'"{name}"', State='"Unclaimed"', PartitionableSlot="true")
    ad |= texts(Requirements="START && WithinResourceLimits", START="true", WithinResourceLimits=FITS)
    ad |= texts(Cpus=8, Memory=8192, Disk=2**20, TotalSlotCpus=8, TotalSlotMemory=8192, TotalSlotDisk=2**20)
    return ad | texts(**attributes)


def job(**attributes):
    ad = texts(JobStatus=1, User='"ann@test"', Requirements=NEEDS, RequestCpus=1, RequestMemory=1024, RequestDisk=1024)
    return ad | texts(**attributes)


def pool_of(slots, *jobs, schedd=None, **more):
    groups = [JobGroup(ad, 1, f"{cluster}.0", NOW - 3600) for cluster, ad in enumerate(jobs, 1)]
    return PoolAds(NOW, list(slots), [ScheddAds("ap", schedd or {}, groups)], **more)


def analysis_of(slots, *jobs, **more):
    return analyse(pool_of(slots, *jobs, **more), Config(), safe=True)


def wait_of(slots, ad, **more):
    [wait] = analysis_of(slots, ad, **more).waits
    return wait
