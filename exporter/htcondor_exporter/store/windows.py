"""The maintenance windows. Only the `maintenance` command writes them.

They are a table in the roster's file, so that root can add one and the exporter's own user still reads it.
"""

from collections.abc import Collection, Iterable
from pathlib import Path

import msgspec

from htcondor_exporter.model.maintenance import Window
from htcondor_exporter.store.roster import roster_database

_TABLE = "CREATE TABLE IF NOT EXISTS windows (machine TEXT, start REAL, until REAL, reason TEXT, who TEXT)"


class WindowStore:
    def __init__(self, roster: Path) -> None:
        self._database = roster_database(roster)

    def read(self, now: float) -> tuple[Window, ...]:
        """Those that are open, or yet to come."""
        with self._database.reading() as db:
            if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'windows'").fetchone():
                return ()
            rows = db.execute("SELECT * FROM windows WHERE until > ? ORDER BY start, until", (now,)).fetchall()
        try:
            return tuple(Window(*row) for row in msgspec.convert(rows, list[tuple[str, float, float, str, str]]))
        except msgspec.ValidationError as error:
            raise self._database.damaged(error) from None

    def add(self, windows: Iterable[Window], now: float) -> None:
        with self._database.writing() as db:
            db.execute(_TABLE)
            db.execute("DELETE FROM windows WHERE until <= ?", (now,))
            db.executemany("INSERT INTO windows VALUES (?, ?, ?, ?, ?)", map(msgspec.structs.astuple, windows))

    def end(self, machines: Collection[str]) -> None:
        """Also those that have not begun."""
        with self._database.writing() as db:
            db.executemany("DELETE FROM windows WHERE machine = ?", ((name,) for name in machines))
