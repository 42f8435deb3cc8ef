"""A snapshot's report, as the process that draws the pages reads it."""

import functools
import gzip
import io

from htcondor_exporter.render.packed_report import unpack
from htcondor_exporter.render.report import Report
from htcondor_exporter.web.replies import JSON, Reply
from htcondor_exporter.web.request import Request
from htcondor_exporter.web.snapshot import GZIP_LEVEL, Body, Snapshot

_unpacked = functools.lru_cache(maxsize=1)(unpack)


def report_of(snapshot: Snapshot) -> Report:
    return _unpacked(snapshot.report or b"")


def report_as_json(request: Request, snapshot: Snapshot) -> Reply:
    """For a report that is too large to be kept ready."""
    return Reply(Body(_gzipped_json(snapshot.report or b"")), JSON, 200 if snapshot.ready else 503)


@functools.lru_cache(maxsize=1)
def _gzipped_json(packed: bytes) -> bytes:
    gzipped = io.BytesIO()
    with io.BufferedWriter(gzip.GzipFile(fileobj=gzipped, mode="wb", compresslevel=GZIP_LEVEL, mtime=0)) as writer:
        writer.writelines(_unpacked(packed).json_pieces())
    return gzipped.getvalue()
