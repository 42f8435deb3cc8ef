"""The maintenance windows, which the `maintenance` command adds and ends. Their times are the wall clock's.

They are a table in the roster's file, so that root can add one and the exporter's own user still reads it.
A window that began when it was added lasts for so many hours, so it moves when the clock is stepped. One that was
given a start is a date in somebody's calendar, and stays.
"""

import sqlite3
from collections.abc import Collection, Iterable
from pathlib import Path

import msgspec

from htcondor_exporter.model.maintenance import Window
from htcondor_exporter.store.database import has_table
from htcondor_exporter.store.roster_file import read_stamp, roster_database
from htcondor_exporter.store.stamps import NO_OFFSETS, Offsets, Stamp

_TABLE = "CREATE TABLE IF NOT EXISTS windows (machine TEXT, start REAL, until REAL, reason TEXT, who TEXT)"
# A table of its own, because 0.2.0 could not write to `windows` if that had another column.
_DATES_TABLE = "CREATE TABLE IF NOT EXISTS given_starts (start REAL PRIMARY KEY)"
# Windows with a given start are kept this long after their end, in case the clock is ahead.
_DATES_KEPT_SECONDS = 365 * 86400


class WindowStore:
    def __init__(self, roster: Path) -> None:
        self._database = roster_database(roster)

    def read(self, now: float, offsets: Offsets = NO_OFFSETS) -> tuple[Window, ...]:
        """Those that are open, or yet to come."""
        with self._database.reading() as db:
            if not has_table(db, "windows"):
                return ()
            query = f"""SELECT machine, start, until, reason, who, CASE WHEN {_moves(db)} THEN ? ELSE 0 END
                FROM windows ORDER BY start, until"""
            rows = db.execute(query, (Stamp.now(offsets).step_since(read_stamp(db)),)).fetchall()
            checked = msgspec.convert(rows, list[tuple[str, float, float, str, str, float]])
        return tuple(
            Window(machine, start + step, until + step, reason, who)
            for machine, start, until, reason, who, step in checked
            if until + step > now
        )

    def add(self, windows: Iterable[Window], now: float) -> None:
        """A window that starts at `now` moves with the clock. Any other start was given by the user, and stays."""
        with self._database.writing() as db:
            db.execute(_TABLE)
            db.execute(_DATES_TABLE)
            step = Stamp.now().step_since(read_stamp(db))  # a step that the file does not reflect yet
            ended = f"until <= CASE WHEN {_moves(db)} THEN ? ELSE ? END"
            db.execute(f"DELETE FROM windows WHERE {ended}", (now - step, now - _DATES_KEPT_SECONDS))
            db.execute("DELETE FROM given_starts WHERE start NOT IN (SELECT start FROM windows)")
            for window in windows:
                row = window.machine, window.start, window.until, window.reason, window.who
                if window.start == now:
                    db.execute("INSERT INTO windows VALUES (?1, ?2 - ?6, ?3 - ?6, ?4, ?5)", (*row, step))
                else:
                    db.execute("INSERT INTO windows VALUES (?, ?, ?, ?, ?)", row)
                    db.execute("INSERT OR IGNORE INTO given_starts VALUES (?)", (window.start,))

    def end(self, machines: Collection[str]) -> None:
        """Delete these machines' windows, also those that have not begun."""
        names = msgspec.json.encode([*machines]).decode()
        with self._database.writing() as db:
            db.execute("DELETE FROM windows WHERE machine IN (SELECT value FROM json_each(?))", (names,))


def move_windows(db: sqlite3.Connection, step: float) -> None:
    if step and has_table(db, "windows"):
        db.execute(
            f"UPDATE windows SET start = start + :step, until = until + :step WHERE {_moves(db)}", {"step": step}
        )


def _moves(db: sqlite3.Connection) -> str:
    """The condition, in SQL, on which a window moves with the clock."""
    return "start NOT IN (SELECT start FROM given_starts)" if has_table(db, "given_starts") else "true"
