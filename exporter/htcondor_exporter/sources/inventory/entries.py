"""What every reader yields, and its limits."""

import itertools
import re
from typing import NamedTuple

from htcondor_exporter.errors import ContentError
from htcondor_exporter.hostnames import MACHINE_LIMIT
from htcondor_exporter.model.inventory import HostStatus
from htcondor_exporter.text import MEGABYTE

SIZE_LIMIT = 100 * MEGABYTE
VALUE_LIMIT = 10 * MACHINE_LIMIT  # lines, or values of YAML and JSON


class Details(NamedTuple):
    """What a source says about a machine; None where it is silent."""

    slots: int | None = None
    cpus: int | None = None
    group: str | None = None
    status: HostStatus | None = None
    gpus: int | None = None
    memory: int | None = None
    until: float | None = None
    traits: tuple[tuple[str, str], ...] = ()

    def over(self, defaults: "Details") -> "Details":
        """These details, with `defaults` wherever they are silent."""
        if self in (NO_DETAILS, defaults):
            return defaults
        if defaults == NO_DETAILS:
            return self
        details = Details._make(default if said is None else said for said, default in zip(self, defaults, strict=True))
        return (
            details._replace(traits=tuple(dict(defaults.traits + self.traits).items())) if defaults.traits else details
        )


NO_DETAILS = Details()

Entry = tuple[str, Details, int | None]  # a name or range, its details, and its line


def one_page() -> ContentError:
    return ContentError("is one page of several; ask for all machines at once, as NetBox's `limit=0` does")


def too_many_machines(line: int | None = None) -> ContentError:
    return ContentError(f"lists more than the limit of {MACHINE_LIMIT:,} machines", line)


def check_rows(text: str, start: str = r"[ \t]*+[^\s#;]", headings: int = 0) -> None:
    """Refuse more rows than machines are allowed, in a fraction of the time that parsing them would take."""
    if text.count("\n") >= MACHINE_LIMIT:
        rows = re.finditer("\n" + start, "\n" + text)
        if next(itertools.islice(rows, MACHINE_LIMIT + headings, None), None):
            raise too_many_machines()
