"""Moving the history when the clock has been stepped.

All of it moves, as the roster does, with one exception. A host that boots with its clock ahead seems to have been
down for longer than it was. So a step back that fits into that downtime leaves alone what was recorded before it.
"""

import sqlite3

import msgspec

from htcondor_exporter.store.database import has_table
from htcondor_exporter.store.stamps import Stamp


class HistoryClock(msgspec.Struct, frozen=True):
    """The history has an older part, from before the last reboot, and a newer part. A step may move them apart."""

    stamp: Stamp
    older_end: float = 0.0  # the last write before the last reboot
    older_moved: float = 0.0  # how far that part is from where it was recorded
    newer_moved: float = 0.0  # how far the rest has been moved without it
    downtime: float = 0.0  # from `older_end` to the next write, which no boot clock has measured


def read_clock(db: sqlite3.Connection) -> HistoryClock:
    """0.2.0 writes history without renewing the stamp. So a stamp that is not of the last write is ignored."""
    (written,) = db.execute("SELECT moment FROM written").fetchone() or (0.0,)
    row = has_table(db, "clock") and db.execute("SELECT json FROM clock").fetchone()
    stored = msgspec.json.decode(row[0], type=HistoryClock) if row else None
    return stored if stored and stored.stamp.wall == written else HistoryClock(Stamp(msgspec.convert(written, float)))


def follow_clock(db: sqlite3.Connection, now: Stamp) -> HistoryClock:
    """Move the history onto the wall clock of `now`. `write_clock` must follow in the same transaction."""
    before = read_clock(db)
    step = now.step_since(before.stamp)
    is_same_boot = now.shares_boot_with(before.stamp)
    # The newer part always moves by the whole step. The older part is spared what fits into the downtime, and what
    # only takes back a move that it never made.
    rest = step - _undoing(before.older_moved, step)
    fits_downtime = is_same_boot and -before.downtime <= rest < 0
    older_step = step - (rest if fits_downtime else _undoing(before.newer_moved, step))
    _move(db, before.older_end, older_step, step)
    if not is_same_boot:
        older_end = before.stamp.wall + step
        return HistoryClock(now, older_end, older_moved=older_step, downtime=now.wall - older_end)
    return HistoryClock(
        now,
        older_end=before.older_end + older_step,
        older_moved=before.older_moved + older_step,
        newer_moved=before.newer_moved + step - older_step,
        downtime=before.downtime + step - older_step,
    )


def write_clock(db: sqlite3.Connection, clock: HistoryClock) -> None:
    db.execute("INSERT OR REPLACE INTO written (rowid, moment) VALUES (1, ?)", (clock.stamp.wall,))
    db.execute("CREATE TABLE IF NOT EXISTS clock (json TEXT NOT NULL)")
    db.execute("INSERT OR REPLACE INTO clock (rowid, json) VALUES (1, ?)", (msgspec.json.encode(clock).decode(),))


def _undoing(move: float, step: float) -> float:
    """The part of a step that takes an earlier move back."""
    return min(step, max(0, -move)) if step > 0 else max(step, min(0, -move))


def _move(db: sqlite3.Connection, older_end: float, older_step: float, step: float) -> None:
    def moving(column: str) -> str:
        return f'"{column}" = "{column}" + CASE WHEN "{column}" <= :older_end THEN :older_step ELSE :step END'

    if step:
        values = {"older_end": older_end, "older_step": older_step, "step": step}
        for table in ("episodes", "totals", "watched", "modes", "stays"):
            if has_table(db, table):
                db.execute(f"UPDATE {table} SET {moving('start')}, {moving('end')}", values)
        db.execute(f"UPDATE written SET {moving('moment')}", values)
