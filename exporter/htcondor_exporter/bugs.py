"""An exception in one part of the exporter costs only that part."""

import contextlib
from collections.abc import Iterator
from traceback import format_exc
from typing import NamedTuple


class Part(NamedTuple):
    """Something that can fail alone: a signal, a page or the history."""

    name: str  # the `part` label of htcondor_exporter_part_failing
    loss: str  # what the exporter cannot do without it, such as "cannot draw its overview page"
    alerts: frozenset[str] = frozenset()  # the alerts that cannot be judged without it


class Bug(NamedTuple):
    part: Part
    error: str  # the name of the exception's type
    traceback: str

    @property
    def for_the_log(self) -> str:
        return f"the exporter {self.part.loss}, because of a bug; please report this: {self.traceback}"


Bugs = list[Bug] | None  # where to note them; with None, they are raised


@contextlib.contextmanager
def contained(part: Part, bugs: Bugs) -> Iterator[None]:
    """Note an exception, and carry on after the block. Only the first of each part is noted."""
    try:
        yield
    except Exception as error:
        if bugs is None:
            raise
        if all(bug.part != part for bug in bugs):
            bugs.append(Bug(part, type(error).__name__, format_exc()))
