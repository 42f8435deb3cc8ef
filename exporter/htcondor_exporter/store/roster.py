"""The roster on disk: SQLite, one row an entry, written only where it changed."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from htcondor_exporter import clock
from htcondor_exporter.errors import InputError
from htcondor_exporter.model.roster import Roster
from htcondor_exporter.state.membership import forget
from htcondor_exporter.store.database import Damaged, Database

FORMAT_VERSION = 1

_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (kind TEXT, name TEXT, json TEXT NOT NULL, PRIMARY KEY (kind, name)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS forget_requests (name TEXT PRIMARY KEY)
"""


def roster_database(path: Path) -> Database:
    return Database(path, "roster", FORMAT_VERSION, _SCHEMA)


class RosterStore:
    """Each call is one transaction, so other processes can use it beside a serving exporter."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._database = roster_database(path)
        self._stored = Roster()

    def read(self) -> Roster:
        """Changes nothing. A roster that does not exist yet is empty."""
        fields: dict[str, dict[str, object]] = {kind: {} for kind in Roster.__struct_fields__}
        with self._database.reading() as db:
            rows = db.execute("SELECT kind, name, json FROM entries").fetchall()
        try:
            for kind, name, entry in rows:
                fields[kind][name] = msgspec.json.decode(entry)
            self._stored = msgspec.convert(fields, Roster)
        except (KeyError, TypeError, msgspec.DecodeError) as error:
            raise self._database.damaged(error) from None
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
            with self._database.writing():  # a writer rolls back what a crash left half done
                pass
            return self.read()
        except Damaged as damage:
            self._database.set_aside(damage, now)
            return self.open(now)

    def write(self, roster: Roster, forgotten: Iterable[str], now: float) -> None:
        """`forgotten` are the requests that this roster has taken in. After a failure, the next call catches up."""
        try:
            with self._database.writing() as db:
                stored = self._stored if db.execute("SELECT 1 FROM entries LIMIT 1").fetchone() else Roster()
                for kind in Roster.__struct_fields__:
                    old, new = getattr(stored, kind), getattr(roster, kind)
                    changed = ((kind, k, msgspec.json.encode(v).decode()) for k, v in new.items() if old.get(k) != v)
                    db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", changed)
                    gone = ((kind, name) for name in old.keys() - new.keys())
                    db.executemany("DELETE FROM entries WHERE kind = ? AND name = ?", gone)
                db.executemany("DELETE FROM forget_requests WHERE name = ?", ((name,) for name in forgotten))
        except Damaged as damage:
            self._database.set_aside(damage, now)
            return self.write(roster, forgotten, now)
        self._stored = roster
        return None

    def request_forgetting(self, names: Iterable[str]) -> None:
        """Only the serving exporter writes entries; it takes these up at its next poll, or its next start."""
        with self._database.writing() as db:
            db.executemany("INSERT OR IGNORE INTO forget_requests VALUES (?)", ((name,) for name in names))

    def forget_requests(self) -> tuple[str, ...]:
        with self._database.reading() as db:
            return tuple(name for (name,) in db.execute("SELECT name FROM forget_requests"))
