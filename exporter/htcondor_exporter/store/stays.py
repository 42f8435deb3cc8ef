"""The history's table of when each machine was expected, and when it was offline.

0.2.0 does not know the table and leaves it alone, so a site can roll back.
"""

import sqlite3
from collections.abc import Collection, Mapping

import msgspec

from htcondor_exporter.model.history import Standing, Stay
from htcondor_exporter.store.database import has_table

_SCHEMA = (
    'CREATE TABLE IF NOT EXISTS stays (machine, standing, start, "end")',
    "CREATE INDEX IF NOT EXISTS stays_by_machine ON stays (machine)",
    'CREATE INDEX IF NOT EXISTS stays_by_end ON stays ("end")',
)


def write_stays(db: sqlite3.Connection, standings: Mapping[str, Standing], now: float) -> None:
    """Begin and end stays, so that the open ones are just these."""
    for statement in _SCHEMA:
        db.execute(statement)
    stored = dict(db.execute('SELECT machine, standing FROM stays WHERE "end" IS NULL'))
    ended = ((now, machine) for machine, standing in stored.items() if standings.get(machine) != standing)
    db.executemany('UPDATE stays INDEXED BY stays_by_machine SET "end" = ? WHERE machine = ? AND "end" IS NULL', ended)
    begun = ((machine, standing, now) for machine, standing in standings.items() if stored.get(machine) != standing)
    db.executemany("INSERT INTO stays VALUES (?, ?, ?, NULL)", begun)


def read_stays(db: sqlite3.Connection, machines: Collection[str], since: float, until: float) -> list[Stay]:
    """Those that overlap that time, uncut and oldest first."""
    if not has_table(db, "stays"):
        return []
    query = """SELECT machine, standing, start, "end" FROM stays WHERE machine IN (SELECT value FROM json_each(?))
        AND coalesce("end" >= ?, TRUE) AND start < ? ORDER BY start"""
    rows = db.execute(query, (msgspec.json.encode([*machines]).decode(), since, until)).fetchall()
    return msgspec.convert(rows, list[Stay])


def trim_stays(db: sqlite3.Connection, oldest: float) -> None:
    if has_table(db, "stays"):
        db.execute('DELETE FROM stays WHERE "end" < ?', (oldest,))
