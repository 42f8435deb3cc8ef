"""What the polling process hands to the web server: every answer, ready to send."""

import functools
import gzip
from typing import Self

import msgspec

# On metrics, level 1 takes an eighth of level 9's time for an output 40% larger.
GZIP_LEVEL = 1

AGE_MARK = b"<!--age-->"  # the server replaces this in each page with the age of the data


class Body(msgspec.Struct, frozen=True, dict=True):
    """One response body. Nearly every client takes it gzipped, so it is unpacked only for one that does not."""

    gzipped: bytes

    @classmethod
    def of(cls, data: bytes) -> Self:
        return cls(gzip.compress(data, GZIP_LEVEL, mtime=0))

    @functools.cached_property
    def plain(self) -> bytes:
        return gzip.decompress(self.gzipped)


class Departure(msgspec.Struct, frozen=True):
    """A machine is no longer expected."""

    at: float
    why: str


class Snapshot(msgspec.Struct, frozen=True, kw_only=True):
    text: Body  # Prometheus text format 0.0.4
    openmetrics: Body
    # The next four are None when a bug kept them from being rendered.
    report: bytes | None  # see render/packed_report.py
    page: Body | None  # HTML, for /
    machines: bytes | None = b""  # the Rows of rows.py, as MessagePack
    jobs: bytes | None = b""  # the Queues of queues.py, as MessagePack
    report_json: Body | None = None  # for /api/findings; None also when there are very many findings
    history: str = ""  # the path of the history file
    time: float = 0.0  # when the data was polled, by the wall clock
    moment: float = 0.0  # the same by `clock.now()`; 0 when there is no data
    departures: dict[str, Departure] = {}  # by machine
    simulated: bool = False
    verdict: tuple[str, str] = ("unknown", "")  # the verdict and its headline
    doubt: str = ""  # why the pages do not show the pool as it is now; each says so in a banner
    has_data: bool = True  # False in the first poll, and once polling has stopped
    ready: bool  # the first poll has ended
