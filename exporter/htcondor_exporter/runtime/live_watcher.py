"""A real pool as the engine watches it: a poller, and the state on disk."""

import logging
from pathlib import Path

from msgspec.structs import replace

from htcondor_exporter import clock
from htcondor_exporter.bugs import Bugs
from htcondor_exporter.config import Config
from htcondor_exporter.findings import judge
from htcondor_exporter.model.answers import Answer, SourceId
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.runtime.poller import Batch, Poller
from htcondor_exporter.sources.kinds import FORGET
from htcondor_exporter.sources.preflight import check_files, with_pool
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.store.serving import ServedRoster

log = logging.getLogger(__name__)


class LiveWatcher(Poller):
    def begin(self, config: Config, first_start: bool, bugs: Bugs) -> tuple[Config, Memory]:
        config = with_pool(config)
        self._collectors = config.collectors
        self._store = ServedRoster(config, first_start)
        self._forgotten: tuple[str, ...] = ()
        self._reopened: Pool | None = None
        memory = self._store.memory
        if first_start:  # a broken inventory stops the start only if the roster has no good copy of it
            known = memory.roster.inventories
            check_files(config, in_use=[listed for listed in config.inventory_settings if listed.name in known])
        return config, memory

    def adopt(self, config: Config) -> Config:
        return replace(config, pool=self._collectors)

    def announce(self) -> None:
        log.info("polling %s; the roster is %s", ", ".join(self._collectors), self._store.path)

    def judge(self, memory: Memory, batch: Batch, config: Config, bugs: Bugs) -> Memory:
        """Judge the answers, with what `roster forget` and `maintenance` have stored since the last call."""
        now = clock.now()
        self._forgotten = self._store.forget_requests()
        answers = [*batch, Answer(SourceId(FORGET, ""), now, self._forgotten)]
        judged = judge(replace(memory, windows=self._store.windows()), answers, config, now, clock.step(), bugs)
        if not (self._store.recognises(judged.roster) or self._store.settles_clock(judged.pool)):
            return judged
        # The collector has shown that the pool has a roster under other names, or how old the roster really is.
        # Judge the same answers again with that.
        stored = self._store.memory
        roster = replace(stored.roster, inventories=stored.roster.inventories | memory.roster.inventories)
        memory = replace(stored, roster=roster, pool=replace(memory.pool, remembered=stored.pool.remembered))
        self._reopened = memory.pool
        return self.judge(memory, batch, config, bugs)

    def save_roster(self, memory: Memory) -> bool:
        return self._store.save(memory, self._forgotten)

    def save_history(self, before: Pool, memory: Memory, config: Config) -> bool:
        # The history records how much the totals rose. If the roster was opened again, compare with that one's totals.
        before, self._reopened = self._reopened or before, None
        return self._store.record(before, memory, config)

    @property
    def history(self) -> Path:
        return self._store.recorder.path
