"""The roster on disk: one row an entry, written only where it changed."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path

import msgspec

from htcondor_exporter import clock
from htcondor_exporter.errors import InputError
from htcondor_exporter.model.moments import moved
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.state.membership import forget
from htcondor_exporter.store.database import Damaged
from htcondor_exporter.store.roster_file import read_stamp, roster_database, write_stamp
from htcondor_exporter.store.stamps import NO_OFFSETS, Offsets, Stamp
from htcondor_exporter.store.windows import move_windows

_KINDS = Roster.__struct_fields__


class RosterStore:
    """Each call is one transaction, so other processes can use it beside a serving exporter.

    The rosters that it takes and gives are on this process's timeline.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.stamp = Stamp(wall=0.0)  # the file's, when it was last read
        self._database = roster_database(path)
        self._stored = Roster()
        self._ahead = 0.0  # how far the file's moments are ahead of those in `_stored`

    def read(self, offsets: Offsets = NO_OFFSETS) -> Roster:
        """Changes nothing. A roster that does not exist yet is empty."""
        entries: dict[str, dict[str, object]] = {kind: {} for kind in _KINDS}
        with self._database.reading() as db:
            rows, self.stamp = db.execute("SELECT kind, name, json FROM entries").fetchall(), read_stamp(db)
        try:
            for kind, name, entry in rows:
                entries[kind][name] = msgspec.json.decode(entry)
            roster = msgspec.convert(entries, Roster)
        except (KeyError, TypeError, msgspec.DecodeError) as error:
            raise self._database.damaged(error) from None
        now = Stamp.now(offsets)
        self._ahead = now.step - now.step_since(self.stamp)
        self._stored = moved(roster, Roster, -self._ahead)
        return self._stored

    def read_current(self) -> Roster:
        """The roster, without the names that the exporter has been asked to forget."""
        forgotten = self.forget_requests()  # first, since the exporter deletes a request as it carries it out
        return forget(self.read(), forgotten, clock.now())

    def open(self, now: float) -> Roster:
        """Read it for serving: make sure that it can be written, and set a damaged one aside."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"the state folder cannot be made: {error.strerror}", self.path.parent) from None
        try:
            with self._database.writing():  # a writer rolls back what a crash left half done
                pass
            return self.read()
        except Damaged as damage:
            self._database.set_aside(damage, now)
            return self.open(now)

    def write(self, roster: Roster, forgotten: Iterable[str], now: float, offsets: Offsets = NO_OFFSETS) -> None:
        """`forgotten` are the requests that this roster has taken in. After a failure, the next call catches up."""
        stamp = Stamp.now(offsets)
        try:
            with self._database.writing() as db:
                move_windows(db, stamp.step_since(read_stamp(db)))
                self._write_entries(db, roster, stamp.step)
                write_stamp(db, stamp)
                db.executemany("DELETE FROM forget_requests WHERE name = ?", ((name,) for name in forgotten))
        except Damaged as damage:
            self._database.set_aside(damage, now)
            self.write(roster, forgotten, now, offsets)
        self._stored, self._ahead = roster, stamp.step

    def begin_anew(self, damage: Damaged, now: float, offsets: Offsets) -> None:
        """Set the file aside, and write into a new one the roster that it held."""
        self._database.set_aside(damage, now)
        self.write(self._stored, (), now, offsets)

    def request_forgetting(self, names: Iterable[str]) -> None:
        """Only the serving exporter writes entries; it takes these up at its next poll, or its next start."""
        with self._database.writing() as db:
            db.executemany("INSERT OR IGNORE INTO forget_requests VALUES (?)", ((name,) for name in names))

    def forget_requests(self) -> tuple[str, ...]:
        with self._database.reading() as db:
            return tuple(name for (name,) in db.execute("SELECT name FROM forget_requests"))

    def _write_entries(self, db: sqlite3.Connection, roster: Roster, step: float) -> None:
        stored = self._stored
        if step != self._ahead or not db.execute("SELECT 1 FROM entries LIMIT 1").fetchone():
            db.execute("DELETE FROM entries")  # the clock has stepped or the file is new, so every entry is written
            stored = Roster()
        changes = moved(_changes(stored, roster), Roster, step)
        for kind in _KINDS:
            rows = ((kind, name, msgspec.json.encode(entry).decode()) for name, entry in getattr(changes, kind).items())
            db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
            gone = getattr(stored, kind).keys() - getattr(roster, kind).keys()
            db.executemany("DELETE FROM entries WHERE kind = ? AND name = ?", ((kind, name) for name in gone))


def _changes(before: Roster, after: Roster) -> Roster:
    """The entries that are new or changed."""
    changes = {}
    for kind in _KINDS:
        old, new = getattr(before, kind), getattr(after, kind)
        changes[kind] = {name: entry for name, entry in new.items() if old.get(name) != entry}
    return Roster(**changes)
