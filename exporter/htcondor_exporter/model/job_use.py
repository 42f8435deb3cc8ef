"""What a running job asks for, holds and uses."""

from htcondor_exporter.model.base import Value
from htcondor_exporter.model.collector import Resources


class JobUse(Value, frozen=True):
    """A measurement is None where the job's ad does not give it."""

    user: str
    slot: str
    seconds: float  # since its run began; 0 when unknown
    asked: Resources
    held: Resources  # more than it asked for, if the startd rounded its request up or the slot is static
    cpus_used: float | None
    peak_memory_bytes: float | None
    gpus_used: float | None
    paused: bool = False  # it transfers files, or is suspended
    interactive: bool = False
    parallel: bool = False  # its ad may tell of only one of its machines
