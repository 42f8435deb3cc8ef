"""What the serving process and the engine say to each other."""

from typing import NamedTuple

import msgspec

from htcondor_exporter.bugs import Bug
from htcondor_exporter.config import Config
from htcondor_exporter.web.snapshot import Snapshot


class Start(NamedTuple):
    config: Config
    first: bool  # a mistake in a file stops the first start, but not a restarted engine


class Reload(NamedTuple):
    """A new config. The first one also tells the engine to begin, since the server is then listening."""

    config: Config | None  # None when the new one was bad


class PageFailed(NamedTuple):
    """The server has met a bug while drawing a page. The engine logs it, and tells of it in the metrics."""

    bug: Bug


class StartFailed(msgspec.Struct, tag=True):
    error: str


class Started(msgspec.Struct, tag=True):
    before_first_poll: Snapshot
    when_stale: Snapshot


class Polled(msgspec.Struct, tag=True):
    snapshot: Snapshot


FromEngine = StartFailed | Started | Polled
