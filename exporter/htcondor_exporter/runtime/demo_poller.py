"""Stands in for the poller, with the simulated pool."""

import contextlib
import select
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

from htcondor_exporter import clock
from htcondor_exporter.config import Config
from htcondor_exporter.demo import Demo
from htcondor_exporter.findings import judge
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.probes import ProbeTarget
from htcondor_exporter.runtime.poller import Batch
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.store.recorder import Recorder, news_of


class DemoPoller:
    def __init__(self, config: Config) -> None:
        self._demo = Demo(clock.now(), config)
        self.config = self._demo.config
        self.recorder: Recorder | None = None
        self._folders = contextlib.ExitStack()

    def keep_history(self) -> None:
        """In a temporary folder, if there can be one."""
        with contextlib.suppress(OSError):
            folder = self._folders.enter_context(tempfile.TemporaryDirectory(prefix="htcondor-exporter-demo-"))
            self.recorder = Recorder(Path(folder, "demo.history"))

    def record(self, before: Pool, memory: Memory) -> None:
        if self.recorder:
            self.recorder.record(news_of(before, memory), self.config)

    def catch_up(self) -> Memory:
        """Live through the demo's past, so that its incidents are under way."""
        memory = Memory()
        for moment in self._demo.past():
            before = memory.pool
            memory = judge(memory, self._demo.answers(moment, before.to_probe), self.config, moment)
            self.record(before, memory)
        return memory

    def poll(self, memory: Memory, config: Config) -> Iterator[tuple[Batch, bool]]:
        yield self._demo.answers(clock.now(), memory.pool.to_probe), True

    def probe(self, targets: tuple[ProbeTarget, ...], config: Config, seconds: float) -> None:
        """Nothing is probed: the simulation's replies come with the next poll."""

    def analyse(self, memory: Memory, config: Config) -> None:
        """The simulation's analysis comes with its polls too."""

    def rest(self, until: float, wake: socket.socket | None = None) -> Batch:
        select.select([wake] if wake else [], [], [], max(0, until - clock.now()))
        return []

    def finish(self) -> Batch:
        return []

    def close(self) -> None:
        self._folders.close()
