"""What a CPU or a GPU is doing. At any moment it has exactly one mode."""

from typing import Literal, NamedTuple, get_args

Mode = Literal[
    "computing", "claimed_unused", "transferring", "suspended", "claimed_unknown",
    "free", "leftover", "withheld",
    "draining", "owner", "maintenance",
    "lost", "unknown",
]  # fmt: skip
MODES: tuple[Mode, ...] = get_args(Mode)
CLAIMED_MODES: tuple[Mode, ...] = ("computing", "claimed_unused", "transferring", "suspended", "claimed_unknown")


class Share(NamedTuple):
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
