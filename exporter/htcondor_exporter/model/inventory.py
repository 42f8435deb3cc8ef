"""A machine as an inventory lists it."""

from typing import Literal

import msgspec

HostStatus = Literal["active", "maintenance", "retired"]
Traits = tuple[tuple[str, str], ...]  # names and values, such as the kernel, that failing machines may have in common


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
    traits: Traits = ()  # named as in the config


class Inventory(msgspec.Struct, frozen=True):
    """One reading of a source."""

    hosts: tuple[Host, ...]
    column: str = ""  # the column that the names came from, if the format has columns
    notes: tuple[str, ...] = ()  # what was skipped or is in doubt
    marks_only: bool = False  # it is a table of nothing but names and statuses, so it may have no rows

    @property
    def summary(self) -> str:
        count = len(self.hosts)
        column = f" from the column `{self.column}`" if self.column else ""
        names = ", ".join(host.name for host in self.hosts[:3]) + (", ..." if count > 3 else "")
        return f"read {count:,} machine{'' if count == 1 else 's'}{column}{': ' if names else ''}{names}"
