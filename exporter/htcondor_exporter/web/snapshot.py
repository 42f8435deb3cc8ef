"""What the polling process hands to the web server: every answer, ready to send."""

import gzip
from typing import Self

import msgspec

# On metrics, level 1 takes an eighth of level 9's time for an output 40% larger.
GZIP_LEVEL = 1

AGE_MARK = b"<!--age-->"  # in each page, for the server to fill in


class Body(msgspec.Struct, frozen=True):
    """One response body, in both encodings."""

    plain: bytes
    gzipped: bytes

    @classmethod
    def of(cls, data: bytes) -> Self:
        return cls(data, gzip.compress(data, GZIP_LEVEL, mtime=0))


class Snapshot(msgspec.Struct, frozen=True, kw_only=True):
    text: Body  # Prometheus text format 0.0.4
    openmetrics: Body
    # The next three are None when a bug kept them from being rendered.
    findings: Body | None  # JSON, for /api/findings
    page: Body | None  # HTML, for /
    machines: bytes | None = b""  # the packed rows
    history: str = ""  # the path of its file
    time: float = 0.0  # of the data, by the wall clock
    moment: float = 0.0  # of the data, on the exporter's timeline; 0 when there is none
    simulated: bool = False
    verdict: tuple[str, str] = ("unknown", "")  # with its headline
    ready: bool  # the first poll has ended
