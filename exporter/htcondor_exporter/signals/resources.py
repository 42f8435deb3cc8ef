"""What the pool's CPUs, memory and GPUs are doing, and what its machines run."""

from htcondor_exporter.metrics import Metric

USES = ("claimed", "idle", "unusable", "draining", "unhealthy", "owner", "stale")

_BY_USE = ("machine_group", "use")

CPUS = Metric("cpus", f"Advertised CPUs (Cpus, TotalSlotCpus). Each has one use: {', '.join(USES)}.", _BY_USE)
MEMORY = Metric("memory_bytes", "Advertised memory (Memory, TotalSlotMemory), by the same uses.", _BY_USE)
GPUS = Metric("gpus", "Advertised GPUs (GPUs, TotalSlotGPUs), by the same uses; only in groups with some.", _BY_USE)
VERSIONS = Metric("machines_by_version", "Advertised machines by CondorVersion; beyond 20, as other.", ("version",))
SYSTEMS = Metric("machines_by_os", "Advertised machines by OpSysAndVer; beyond 20, as other.", ("os",))
