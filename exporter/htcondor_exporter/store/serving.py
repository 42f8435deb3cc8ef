"""A serving exporter's roster: finding it, opening it, and saving it whatever the disk does."""

import contextlib
import logging
from pathlib import Path

from htcondor_exporter import clock
from htcondor_exporter.config import Config
from htcondor_exporter.errors import InputError
from htcondor_exporter.model.maintenance import Window
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.store.database import Damaged
from htcondor_exporter.store.history import history_path
from htcondor_exporter.store.location import pool_flags, roster_of_same_startds, roster_path
from htcondor_exporter.store.lock import RosterInUse, lock
from htcondor_exporter.store.memory import read_memory, write_memory
from htcondor_exporter.store.recorder import Recorder, news_of
from htcondor_exporter.store.roster import RosterStore
from htcondor_exporter.store.stamps import NO_OFFSETS, Offsets, Stamp, offsets_of
from htcondor_exporter.store.windows import WindowStore

log = logging.getLogger(__name__)

_SPARE_BYTES, _SPARE_BYTES_A_MACHINE = 2_000_000, 2_000


class ServedRoster:
    opened: Roster  # as it was on disk
    _awaits_collector: bool

    def __init__(self, config: Config, first_start: bool) -> None:
        self._config = config
        self._saved = True
        self._windows: tuple[Window, ...] = ()
        self._offsets: Offsets = NO_OFFSETS
        self._open(roster_path(config), must_exist=first_start)
        self._is_new = not any(record.heard for record in self.opened.machines.values())
        with contextlib.suppress(InputError):
            if self._is_new and (others := pool_flags(config, besides=self.path)):
                log.warning(
                    "a new roster is begun for --pool %s, beside that of %s. If that is the same pool and is not"
                    " recognised at the first answer, the machines that it misses go unnoticed: name one of its"
                    " collectors in --pool too, once, and delete %s",
                    *(",".join(config.collectors), others, self.path),
                )

    @property
    def path(self) -> Path:
        return self._store.path

    @property
    def memory(self) -> Memory:
        return read_memory(self.path, Memory(self.opened), clock.now(), self._offsets)

    def recognises(self, learned: Roster) -> bool:
        """If this roster is new and its first machines are those of another roster, open that one and return True."""
        if not self._is_new or not any(record.heard for record in learned.machines.values()):
            return False
        self._is_new, new = False, self.path
        if not (known := roster_of_same_startds(self._config, new, learned)):
            return False
        try:
            self._open(known, must_exist=False)
        except RosterInUse:
            return False
        log.warning("this pool has the startds of %s, so that roster is used and the new one is dropped", known.name)
        with contextlib.suppress(OSError):
            for file in new.parent.glob(f"{new.stem}.*"):
                file.unlink()
        return True

    def settles_clock(self, pool: Pool) -> bool:
        """If a collector's clock has just shown how long the host was down, read the roster again and return True."""
        self._offsets = offsets_of(pool)
        if not (self._awaits_collector and self._offsets):
            return False
        self._awaits_collector = False
        with contextlib.suppress(InputError):  # saving will fail too, and say why
            self.opened = self._store.read(self._offsets)
        return True

    def forget_requests(self) -> tuple[str, ...]:
        with contextlib.suppress(InputError):  # saving will fail too, and say why
            return self._store.forget_requests()
        return ()

    def windows(self) -> tuple[Window, ...]:
        """The maintenance windows. While they cannot be read, the last ones that were read stay in force."""
        now, store = clock.now() + clock.step(), WindowStore(self.path)
        with contextlib.suppress(InputError):  # saving will fail too, and say why
            try:
                self._windows = store.read(now, self._offsets)
            except Damaged as damage:
                self._store.begin_anew(damage, now, self._offsets)
                store.add(self._windows, now)
        return self._windows

    def record(self, before: Pool, memory: Memory, config: Config) -> bool:
        """The history stops short of a full disk, so that the roster can still be saved."""
        if self._awaits_collector:
            return True
        spare = _SPARE_BYTES + _SPARE_BYTES_A_MACHINE * len(memory.roster.machines)
        self.recorder.record(news_of(before, memory), config, spare)
        return self.recorder.saved

    def save(self, memory: Memory, forgotten: tuple[str, ...]) -> bool:
        if self._awaits_collector:
            return True
        try:
            self._store.write(memory.roster, forgotten, clock.now(), offsets_of(memory.pool))
            write_memory(self.path, memory)
        except InputError as error:
            if self._saved:
                log.error("%s; it is kept in memory until it can be saved", error)
            self._saved = False
        else:
            if not self._saved:
                log.info("the roster is being saved again")
            self._saved = True
        return self._saved

    def _open(self, path: Path, must_exist: bool) -> None:
        self._lock = lock(path)
        self._store, self.recorder = RosterStore(path), Recorder(history_path(path))
        try:
            self.opened = self._store.open(clock.now())
        except InputError:
            # With a full or read-only disk, go on from the roster that is there. Only a first start with none fails.
            if must_exist and not path.is_file():
                raise
            self.opened = self._store.read()
        # Nothing is written while only the wall clock says how long the host was down. It may be wrong, and a write
        # could not be undone.
        self._awaits_collector = Stamp.now().needs_collector(self._store.stamp)
