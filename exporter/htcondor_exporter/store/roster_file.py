"""The roster's SQLite file, which holds the maintenance windows too, and the stamp that dates both."""

import sqlite3
from pathlib import Path

import msgspec

from htcondor_exporter.store.database import Database, has_table
from htcondor_exporter.store.stamps import Stamp

FORMAT_VERSION = 1

_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (kind TEXT, name TEXT, json TEXT NOT NULL, PRIMARY KEY (kind, name)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS forget_requests (name TEXT PRIMARY KEY)
"""


def roster_database(path: Path) -> Database:
    return Database(path, "roster", FORMAT_VERSION, _SCHEMA)


def read_stamp(db: sqlite3.Connection) -> Stamp:
    """0.1.0 and 0.2.0 write entries without renewing the stamp. So a stamp that is not of the last poll is ignored."""
    polled = _last_poll(db)
    row = has_table(db, "stamp") and db.execute("SELECT json FROM stamp WHERE polled = ?", (polled,)).fetchone()
    return msgspec.json.decode(row[0], type=Stamp) if row else Stamp(wall=polled)


def write_stamp(db: sqlite3.Connection, stamp: Stamp) -> None:
    db.execute("CREATE TABLE IF NOT EXISTS stamp (polled REAL, json TEXT NOT NULL)")
    row = _last_poll(db), msgspec.json.encode(stamp).decode()
    db.execute("INSERT OR REPLACE INTO stamp (rowid, polled, json) VALUES (1, ?, ?)", row)


def _last_poll(db: sqlite3.Connection) -> float:
    (polled,) = db.execute("SELECT max(CAST(json AS REAL)) FROM entries WHERE kind = 'collectors'").fetchone()
    return polled or 0.0
