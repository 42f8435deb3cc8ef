"""Asking a query that the answer can do without."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from typing import TypeVar

import htcondor2

from htcondor_exporter import clock
from htcondor_exporter.model.queries import LesserQuery

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_SHORTEST_TIMEOUT_SECONDS = 5
_DEFAULT_TIMEOUT_SECONDS = 60  # HTCondor's own


class LesserQueries:
    """Asks the lesser queries of one question, and notes which failed.

    It gives no reason. If the daemon is down, the main query fails too, and its error says why.
    """

    def __init__(self, deadline: float) -> None:
        self._deadline = deadline
        self.failed: tuple[LesserQuery, ...] = ()

    def ask(self, query: LesserQuery, read: Callable[[], Result]) -> Result | None:
        """What `read` gives, or None. One that hangs is given up after half the time left, so the rest have some."""
        try:
            with _query_timeout(max(_SHORTEST_TIMEOUT_SECONDS, (self._deadline - clock.now()) / 2)):
                return read()
        except Exception:  # also a bug of ours in reading it
            log.debug("the query for %s failed", query, exc_info=True)
            self.failed += (query,)
            return None


@contextlib.contextmanager
def _query_timeout(seconds: float) -> Iterator[None]:
    """Set QUERY_TIMEOUT for a while. It limits queries for ads; those for jobs have a fixed timeout of 20 seconds."""
    before = htcondor2.param.get("QUERY_TIMEOUT", _DEFAULT_TIMEOUT_SECONDS)
    htcondor2.param["QUERY_TIMEOUT"] = str(int(seconds))
    try:
        yield
    finally:
        htcondor2.param["QUERY_TIMEOUT"] = str(before)
