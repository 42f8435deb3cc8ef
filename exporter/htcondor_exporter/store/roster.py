"""The roster on disk: SQLite, one row an entry, written only where it changed."""

import contextlib
import itertools
import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from htcondor_exporter import clock
from htcondor_exporter.errors import InputError
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.state.membership import forget

log = logging.getLogger(__name__)

FORMAT_VERSION = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS entries (kind TEXT, name TEXT, json TEXT NOT NULL, PRIMARY KEY (kind, name)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS forget_requests (name TEXT PRIMARY KEY);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_BUSY_SECONDS = 5
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


class DamagedRoster(InputError):
    pass


class RosterStore:
    """Each call opens the file anew and is one transaction, so other processes can use it beside a serving exporter."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stored = Roster()

    def read(self) -> Roster:
        """Changes nothing. A roster that does not exist yet is empty."""
        fields: dict[str, dict[str, object]] = {kind: {} for kind in Roster.__struct_fields__}
        with self._connect("ro") as db:
            rows = db.execute("SELECT kind, name, json FROM entries").fetchall() if db else []
        try:
            for kind, name, entry in rows:
                fields[kind][name] = msgspec.json.decode(entry)
            self._stored = msgspec.convert(fields, Roster)
        except (KeyError, TypeError, msgspec.DecodeError) as error:
            raise DamagedRoster(f"the roster is damaged: {error}", self.path) from None
        return self._stored

    def read_current(self) -> Roster:
        """Less what the exporter has been asked to forget."""
        forgotten = self.forget_requests()  # first, since the exporter deletes a request as it carries it out
        return forget(self.read(), forgotten, clock.now())

    def open(self, now: float) -> Roster:
        """Read it for serving: make sure that it can be written, and set a damaged one aside."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"the state folder cannot be made: {error.strerror}", self.path.parent) from None
        try:
            with self._connect("rwc"):  # a writer rolls back what a crash left half done
                pass
            return self.read()
        except DamagedRoster as damage:
            self._set_aside(damage, now)
            return self.open(now)

    def write(self, roster: Roster, forgotten: Iterable[str], now: float) -> None:
        """`forgotten` are the requests that this roster has taken in. After a failure, the next call catches up."""
        try:
            with self._connect("rwc") as db:
                assert db
                stored = self._stored if db.execute("SELECT 1 FROM entries LIMIT 1").fetchone() else Roster()
                for kind in Roster.__struct_fields__:
                    old, new = getattr(stored, kind), getattr(roster, kind)
                    changed = ((kind, k, msgspec.json.encode(v).decode()) for k, v in new.items() if old.get(k) != v)
                    db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", changed)
                    gone = ((kind, name) for name in old.keys() - new.keys())
                    db.executemany("DELETE FROM entries WHERE kind = ? AND name = ?", gone)
                db.executemany("DELETE FROM forget_requests WHERE name = ?", ((name,) for name in forgotten))
        except DamagedRoster as damage:
            self._set_aside(damage, now)
            return self.write(roster, forgotten, now)
        self._stored = roster
        return None

    def request_forgetting(self, names: Iterable[str]) -> None:
        """Only the serving exporter writes entries; it takes these up at its next poll, or its next start."""
        with self._connect("rwc") as db:
            assert db
            db.executemany("INSERT OR IGNORE INTO forget_requests VALUES (?)", ((name,) for name in names))

    def forget_requests(self) -> tuple[str, ...]:
        with self._connect("ro") as db:
            return tuple(name for (name,) in db.execute("SELECT name FROM forget_requests")) if db else ()

    @contextlib.contextmanager
    def _connect(self, mode: str) -> Iterator[sqlite3.Connection | None]:
        """None when there is nothing to read yet."""
        try:
            if mode == "ro" and not self.path.exists():
                yield None
                return
            if mode != "ro" and not os.access(self.path.parent, os.W_OK):
                raise InputError("the state folder cannot be written", self.path.parent)
            if mode != "ro" and self.path.exists() and not os.access(self.path, os.W_OK):
                raise InputError("the roster cannot be written", self.path)
            uri = f"{self.path.absolute().as_uri()}?mode={mode}"
            with contextlib.closing(sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS)) as db, db:
                (version,) = db.execute("PRAGMA user_version").fetchone()
                if version > FORMAT_VERSION:
                    raise InputError(f"the roster has format {version}, from a newer release; upgrade", self.path)
                if version == 0 and mode != "ro":
                    db.executescript(_SCHEMA)
                yield None if version == 0 and mode == "ro" else db
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "SQLITE_CORRUPT").startswith(_DAMAGE):
                raise DamagedRoster(f"the roster is damaged: {error}", self.path) from None
            raise InputError(f"the roster cannot be used: {error}", self.path) from None
        except OSError as error:
            raise InputError(f"the roster cannot be used: {error.strerror}", self.path) from None

    def _set_aside(self, damage: DamagedRoster, now: float) -> None:
        names = (self.path.with_name(f"{self.path.name}.damaged-{moment}") for moment in itertools.count(int(now)))
        try:
            aside = self.path.rename(next(name for name in names if not name.exists()))
        except OSError as error:
            raise InputError(f"the damaged roster cannot be set aside: {error.strerror}", self.path) from None
        log.error("%s; it is set aside as %s, and a new one is begun", damage, aside.name)
