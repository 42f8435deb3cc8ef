"""What a CPU or a GPU is doing. At any moment it has exactly one mode."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

from htcondor_exporter.model.base import Value

Mode = Literal[
    "computing", "claimed_unused", "transferring", "suspended", "claimed_unknown",
    "free", "leftover", "withheld",
    "draining", "owner", "maintenance",
    "lost", "unknown",
]  # fmt: skip
MODES: tuple[Mode, ...] = get_args(Mode)
CLAIMED_MODES: tuple[Mode, ...] = ("computing", "claimed_unused", "transferring", "suspended", "claimed_unknown")
MEANINGS: dict[str, str] = {
    "computing": "claimed, and in use",
    "claimed_unused": "claimed, and not in use",
    "transferring": "claimed by a job that transfers files",
    "suspended": "claimed by a suspended job",
    "claimed_unknown": "claimed, and the use cannot be told",
    "free": "no waiting job could use them",
    "leftover": "free, with too little beside them for the waiting jobs",
    "withheld": "free, and jobs that fit wait for a limit or the negotiator",
    "draining": "kept empty by a drain",
    "owner": "kept for the machine's owner, or by its policy",
    "maintenance": "out of work on purpose",
    "lost": "away, broken or useless",
    "unknown": "out of sight",
}
THROWN_AWAY = "thrown_away"  # no mode, but a part of the claimed time: that of runs whose work was lost


class Share(Value, frozen=True):
    """Some of a machine's CPUs and GPUs, which are in one mode for one cause.

    | Mode              | Causes                                                                           |
    |-------------------|----------------------------------------------------------------------------------|
    | `claimed_unknown` | `not_advertised`: the ads do not tell the use; `host_busy`: other load hides it  |
    | `free`            | `not_analysed`, if nothing is known of the idle jobs                             |
    | `leftover`        | The resource that is short, such as `memory`                                     |
    | `withheld`        | The `WaitReason` of the jobs                                                     |
    | `maintenance`     | `switched_off`, if it hibernates or its group is optional                        |
    | `lost`            | As for an outage                                                                 |
    """

    mode: Mode
    cause: str
    cpus: float
    gpus: float


class GpuLoad(Value, frozen=True):
    """A machine's claimed GPUs whose slots advertise GPUsAverageUsage."""

    machine: str
    gpus: float
    in_use: float


class GpuUse(Value, frozen=True):
    loads: tuple[GpuLoad, ...] = ()
    good_until: float = 0.0  # it is not read again before then


class ModeKey(NamedTuple):
    """Names one total. It is stored, so its words are plain strings: a later release may have more of them."""

    group: str
    resource: str  # `cpu` or `gpu`
    mode: str  # a `Mode`, or THROWN_AWAY
    cause: str = ""


class ModePeriod(NamedTuple):
    """The CPU and GPU seconds that passed between two moments."""

    start: float
    end: float
    seconds: Mapping[ModeKey, float]
