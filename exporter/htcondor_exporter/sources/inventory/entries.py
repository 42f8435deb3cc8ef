"""What every reader yields, and what it raises."""

import itertools
import re
from typing import NamedTuple

from htcondor_exporter.hostnames import MACHINE_LIMIT
from htcondor_exporter.model.inventory import HostStatus
from htcondor_exporter.text import MEGABYTE

SIZE_LIMIT = 100 * MEGABYTE
VALUE_LIMIT = 10 * MACHINE_LIMIT  # lines, or values of YAML and JSON


class Facts(NamedTuple):
    """What a source says about a machine; None where it is silent."""

    slots: int | None = None
    cpus: int | None = None
    group: str | None = None
    status: HostStatus | None = None

    def over(self, defaults: "Facts") -> "Facts":
        if self in (NO_FACTS, defaults):
            return defaults
        if defaults == NO_FACTS:
            return self
        return Facts._make(default if own is None else own for own, default in zip(self, defaults, strict=True))


NO_FACTS = Facts()

Entry = tuple[str, Facts, int | None]  # a name or range, its facts, and its line


class ContentError(Exception):
    """A fault in an inventory's text; `load_hosts` adds the file or URL."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


def too_many_machines(line: int | None = None) -> ContentError:
    return ContentError(f"lists more than the limit of {MACHINE_LIMIT:,} machines", line)


def check_rows(text: str, start: str = r"[ \t]*+[^\s#;]", headings: int = 0) -> None:
    """Refuse more rows than machines are allowed, in a fraction of the time that parsing them would take."""
    if text.count("\n") >= MACHINE_LIMIT:
        rows = re.finditer("\n" + start, "\n" + text)
        if next(itertools.islice(rows, MACHINE_LIMIT + headings, None), None):
            raise too_many_machines()


def quoted(text: str) -> str:
    return f"`{text}`" if len(text) <= 60 else f"`{text[:60]}...`"
