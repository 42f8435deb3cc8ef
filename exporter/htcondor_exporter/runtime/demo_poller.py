"""Stands in for the poller, with the simulated pool."""

import select
import socket
from collections.abc import Iterator

from htcondor_exporter import clock
from htcondor_exporter.config import Config
from htcondor_exporter.findings import judge
from htcondor_exporter.model.probes import ProbeTarget
from htcondor_exporter.runtime.poller import Batch
from htcondor_exporter.sources.demo import Demo
from htcondor_exporter.state.advance import Memory


class DemoPoller:
    def __init__(self, config: Config) -> None:
        self._demo = Demo(clock.now(), config)
        self.config = self._demo.config

    def catch_up(self) -> Memory:
        """Live through the demo's past, so that its incidents are under way."""
        memory = Memory()
        for moment in self._demo.past():
            memory = judge(memory, self._demo.answers(moment, memory.pool.to_probe), self.config, moment)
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
        """It holds nothing."""
