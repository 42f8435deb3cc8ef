"""The simulated pool, behind the same interface as a real one."""

import contextlib
import logging
import select
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

from htcondor_exporter import clock
from htcondor_exporter.bugs import Bugs, contained
from htcondor_exporter.config import Config
from htcondor_exporter.demo import Demo
from htcondor_exporter.errors import InputError
from htcondor_exporter.findings import judge
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.probes import ProbeTarget
from htcondor_exporter.render.own_metrics import HISTORY_PART
from htcondor_exporter.runtime.poller import Batch
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.store.recorder import Recorder, news_of

log = logging.getLogger(__name__)


class DemoPoller:
    def __init__(self, config: Config) -> None:
        self._demo = Demo(clock.now(), config)
        self.config, self.world = self._demo.config, self._demo.world
        self.recorder: Recorder | None = None
        self._folders = contextlib.ExitStack()

    def keep_history(self) -> None:
        """In a temporary folder, if there can be one."""
        with contextlib.suppress(OSError, InputError):
            folder = self._folders.enter_context(tempfile.TemporaryDirectory(prefix="htcondor-exporter-demo-"))
            self.recorder = Recorder(Path(folder, "demo.history"))
            self.recorder.begin_with(self._demo.earlier_days())

    def catch_up(self, bugs: Bugs = None) -> Memory:
        """Live through the demo's past, so that its incidents are under way."""
        memory = Memory()
        for moment in self._demo.past():
            before = memory.pool
            memory = judge(memory, self._demo.answers(moment, before.to_probe), self.config, moment, bugs=bugs)
            with contained(HISTORY_PART, bugs):
                self.save_history(before, memory, self.config)
        return memory

    def play_until_now(self, bugs: Bugs = None) -> Memory:
        """The past and one poll of the present, for the commands that do not go on polling."""
        before, now = self.catch_up(bugs), self._demo.now  # not the clock's, or a slow host would print other figures
        memory = judge(before, self._demo.answers(now, before.pool.to_probe), self.config, now, bugs=bugs)
        with contained(HISTORY_PART, bugs):
            self.save_history(before.pool, memory, self.config)
        return memory

    def begin(self, config: Config, first_start: bool, bugs: Bugs) -> tuple[Config, Memory]:
        self.keep_history()
        return self.config, self.catch_up(bugs)

    def adopt(self, config: Config) -> Config:
        return Demo(clock.now(), config).config

    def announce(self) -> None:
        log.warning("serving the demo pool: every machine, job and fault is simulated")

    def judge(self, memory: Memory, batch: Batch, config: Config, bugs: Bugs) -> Memory:
        return judge(memory, batch, config, clock.now(), clock.step(), bugs)

    def save_roster(self, memory: Memory) -> bool:
        """The demo begins anew at every start, so there is nothing to save."""
        return True

    def save_history(self, before: Pool, memory: Memory, config: Config) -> bool:
        if self.recorder:
            self.recorder.record(news_of(before, memory), config)
        return True

    @property
    def history(self) -> Path | None:
        return self.recorder.path if self.recorder else None

    def poll(self, memory: Memory, config: Config) -> Iterator[tuple[Batch, bool]]:
        yield self._demo.answers(clock.now(), memory.pool.to_probe), True

    def probe(self, targets: tuple[ProbeTarget, ...], config: Config, seconds: float) -> None:
        """Nothing is probed: the simulation's replies come with the next poll."""

    def analyse(self, memory: Memory, config: Config) -> None:
        """The simulation's analysis comes with its polls too."""

    def rest(self, until: float, wake: socket.socket | None = None) -> Batch:
        select.select([wake] if wake else [], [], [], max(0, until - clock.now()))
        return []

    def close(self) -> None:
        self._folders.close()
