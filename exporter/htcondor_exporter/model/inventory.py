"""A machine as an inventory lists it."""

from typing import Literal

import msgspec

HostStatus = Literal["active", "maintenance", "retired"]


class Host(msgspec.Struct, frozen=True, gc=False, array_like=True):
    """`name` is normalised; None stands for what the inventory does not say."""

    name: str
    slots: int | None = None
    cpus: int | None = None
    group: str | None = None
    status: HostStatus = "active"
