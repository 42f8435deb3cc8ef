"""The history's table of modes: a row for each hour at first, and later one for each day.

0.2.0 does not know the table and leaves it alone, so a site can roll back.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date

import msgspec

from htcondor_exporter.model.modes import ModeKey, ModePeriod
from htcondor_exporter.store.database import has_table

HOURS_KEPT_SECONDS = 35 * 86400  # so that a month's report is right to the hour

_HOUR = 3600
_SLACK_SECONDS = 10  # a step of the clock is known only to some seconds
_LONGEST_JOINED_SECONDS = 900  # a longer step, such as the exporter's downtime, keeps a row of its own

_decode = msgspec.msgpack.Decoder(dict[ModeKey, float]).decode


def add_periods(db: sqlite3.Connection, periods: Iterable[ModePeriod]) -> None:
    """The periods come oldest first, so the rows are in the order of time."""
    db.execute('CREATE TABLE IF NOT EXISTS modes (start, "end", is_daily, seconds)')
    for period in periods:
        last = next(_rows(db, "ORDER BY rowid DESC LIMIT 1"), None)
        if last and is_in_hour_of(last[1], period):
            _write(db, last[0], joined([last[1], period]))
        else:
            _write(db, None, period)


def is_in_hour_of(earlier: ModePeriod, later: ModePeriod) -> bool:
    is_short = later.end - later.start <= _LONGEST_JOINED_SECONDS
    return is_short and follows(earlier.end, later.start) and earlier.start // _HOUR == later.start // _HOUR


def follows(end: float, start: float) -> bool:
    return abs(start - end) <= _SLACK_SECONDS


def joined(periods: list[ModePeriod]) -> ModePeriod:
    seconds = Counter[ModeKey]()
    for period in periods:
        seconds.update(period.seconds)
    return ModePeriod(periods[0].start, periods[-1].end, seconds)


def read_periods(db: sqlite3.Connection, since: float, until: float) -> list[ModePeriod]:
    """Oldest first. A row that lies partly outside that time counts in proportion."""
    if not has_table(db, "modes"):
        return []
    rows = _rows(db, 'WHERE "end" > ? AND start < ? ORDER BY start', since, until)
    return [_cut(period, since, until) for _, period in rows]


def trim_periods(db: sqlite3.Connection, now: float, keep: float, most_bytes: float) -> None:
    """Drops the oldest rows, and joins the hours of each old day, by local time."""
    db.execute('DELETE FROM modes WHERE "end" < ?', (now - keep,))
    last_old_day = date.fromtimestamp(max(0, now - HOURS_KEPT_SECONDS))
    days: list[list[tuple[int, ModePeriod]]] = []
    for rowid, period in _rows(db, 'WHERE NOT is_daily AND "end" < ? ORDER BY rowid', now - HOURS_KEPT_SECONDS):
        if days and _is_in_day_of(days[-1][-1][1], period):
            days[-1].append((rowid, period))
        elif date.fromtimestamp(period.start) < last_old_day:  # the hours of that day are not all old yet
            days.append([(rowid, period)])
    for (first_rowid, first), *others in days:
        _write(db, first_rowid, joined([first, *(period for _, period in others)]), is_daily=True)
        db.executemany("DELETE FROM modes WHERE rowid = ?", ((rowid,) for rowid, _ in others))
    too_many = """SELECT rowid FROM (SELECT rowid, sum(length(seconds)) OVER (ORDER BY rowid DESC) AS size FROM modes)
        WHERE size > ?"""
    db.execute(f"DELETE FROM modes WHERE rowid IN ({too_many})", (most_bytes,))


def _is_in_day_of(earlier: ModePeriod, later: ModePeriod) -> bool:
    is_hourly = later.end - later.start <= 2 * _HOUR
    is_same_day = date.fromtimestamp(earlier.start) == date.fromtimestamp(later.start)
    return is_hourly and is_same_day and follows(earlier.end, later.start)


def _cut(period: ModePeriod, since: float, until: float) -> ModePeriod:
    if since <= period.start and period.end <= until:
        return period
    start, end = max(since, period.start), min(until, period.end)
    share = (end - start) / (period.end - period.start)
    return ModePeriod(start, end, {key: seconds * share for key, seconds in period.seconds.items()})


def _rows(db: sqlite3.Connection, selection: str, *values: float) -> Iterator[tuple[int, ModePeriod]]:
    for row in db.execute(f'SELECT rowid, start, "end", seconds FROM modes {selection}', values).fetchall():
        rowid, start, end, seconds = msgspec.convert(row, tuple[int, float, float, bytes])
        yield rowid, ModePeriod(start, end, _decode(seconds))


def _write(db: sqlite3.Connection, rowid: int | None, period: ModePeriod, is_daily: bool = False) -> None:
    values = rowid, period.start, period.end, is_daily, msgspec.msgpack.encode(dict(period.seconds))
    db.execute('INSERT OR REPLACE INTO modes (rowid, start, "end", is_daily, seconds) VALUES (?, ?, ?, ?, ?)', values)
