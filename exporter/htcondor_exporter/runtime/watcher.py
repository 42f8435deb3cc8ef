"""What the engine needs of a pool, whether it is a real one or the demo."""

import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from htcondor_exporter.bugs import Bugs
from htcondor_exporter.config import Config
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.probes import ProbeTarget
from htcondor_exporter.runtime.poller import Batch
from htcondor_exporter.state.advance import Memory


class Watcher(Protocol):
    def begin(self, config: Config, first_start: bool, bugs: Bugs) -> tuple[Config, Memory]:
        """The config as it applies to this pool, and what is known of the pool already."""

    def adopt(self, config: Config) -> Config:
        """A reloaded config as it applies to this pool."""

    def announce(self) -> None:
        """Log what is being watched."""

    def judge(self, memory: Memory, batch: Batch, config: Config, bugs: Bugs) -> Memory: ...

    def save_roster(self, memory: Memory) -> bool:
        """Like `save_history`, it returns False if saving failed."""

    def save_history(self, before: Pool, memory: Memory, config: Config) -> bool: ...

    @property
    def history(self) -> Path | None: ...

    # The rest is as in `Poller`.

    def poll(self, memory: Memory, config: Config) -> Iterator[tuple[Batch, bool]]: ...

    def probe(self, targets: tuple[ProbeTarget, ...], config: Config, seconds: float) -> None: ...

    def analyse(self, memory: Memory, config: Config) -> None: ...

    def rest(self, until: float, wake: socket.socket | None = None) -> Batch: ...

    def close(self) -> None: ...
