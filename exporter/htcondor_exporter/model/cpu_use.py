"""How much CPU some running jobs use, by their schedd. Its figures can be 20 minutes old."""

from htcondor_exporter.model.base import Value

COMPUTING_CORES = 0.25
RESTING_CORES = 0.05


class JobCpu(Value, frozen=True):
    """A running job that has no known reason to rest."""

    cluster: int
    proc: int
    slot: str
    owner: int  # a digest: owners are only compared
    cpus: float
    seconds: float  # since it began to execute
    cpu_seconds: float  # of this run
    cores: float | None  # in use at its last sample; None where that is not measured, as in Docker

    @property
    def is_computing(self) -> bool:
        if self.cores is None:
            return self.cpu_seconds > COMPUTING_CORES * self.seconds
        return self.cores >= COMPUTING_CORES

    @property
    def may_be_resting(self) -> bool:
        """A sample misses short-lived processes, so only `cpu_seconds` can confirm it."""
        return self.cores is None or self.cores < RESTING_CORES


class CpuUse(Value, frozen=True):
    """One reading of one schedd. It is empty if the schedd had no job to ask about."""

    read: float = 0.0
    jobs: tuple[JobCpu, ...] = ()  # those on machines that compute nothing
    peers: tuple[JobCpu, ...] = ()  # a sample of all the running jobs of their owners
