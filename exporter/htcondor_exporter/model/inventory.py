"""A machine as an inventory lists it."""

from typing import Literal

import msgspec

HostStatus = Literal["active", "maintenance", "retired"]


class Host(msgspec.Struct, frozen=True, gc=False, array_like=True, omit_defaults=True):
    """`name` is normalised; None stands for what the inventory does not say.

    The roster stores the fields by position, and 0.1.0 reads the first five. So a new one goes last, with a default.
    """

    name: str
    slots: int | None = None
    cpus: int | None = None
    group: str | None = None
    status: HostStatus = "active"
    gpus: int | None = None
    memory: int | None = None  # bytes
    until: float | None = None  # when its maintenance ends, in Unix seconds
    traits: tuple[tuple[str, str], ...] = ()  # each name as the config's `traits` spells it, and its value
