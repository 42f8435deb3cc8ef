"""Writing the history, poll by poll. A failure here never stops polling, or the saving of the roster."""

import logging
import shutil
import sqlite3
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import astuple

from htcondor_exporter.config import Config
from htcondor_exporter.errors import InputError
from htcondor_exporter.model.findings import Finding
from htcondor_exporter.model.history import CpuTimeKey, Episode, Past, Standing
from htcondor_exporter.model.modes import THROWN_AWAY, ModeKey, ModePeriod
from htcondor_exporter.model.moments import moved
from htcondor_exporter.model.pool import Pool
from htcondor_exporter.signals.jobs.wasted import DRAINED, WASTAGE, wasted_cpu_seconds
from htcondor_exporter.signals.machines.mode_seconds import MODE_COUNTERS
from htcondor_exporter.signals.machines.outages import OUTAGES
from htcondor_exporter.state.advance import Memory
from htcondor_exporter.store.database import Damaged
from htcondor_exporter.store.finding_history import add_findings
from htcondor_exporter.store.history import COLUMNS, history_database
from htcondor_exporter.store.history_clock import HistoryClock, follow_clock, write_clock
from htcondor_exporter.store.mode_history import add_periods, is_in_hour_of, joined, trim_periods
from htcondor_exporter.store.stamps import NO_OFFSETS, Offsets, Stamp, offsets_of
from htcondor_exporter.store.stays import trim_stays, write_stays

log = logging.getLogger(__name__)

_HOUR = 3600
_JOINED_SECONDS = 600  # additions this close together share a row, to keep the table small
_MOST_UNSAVED = 100_000  # episodes, and polls, that wait in memory for the disk
_MOST_UNSAVED_HOURS = 1000
_MODES_SHARE = 0.5  # of the size limit, that the modes may fill
_TRIMMED_SHARE = 0.05  # the share of the history's time that each step towards the size limit deletes
_MARKS = ", ".join("?" * len(Episode.__struct_fields__))
_OF_MACHINES = "kind IN ('outage', 'restart', 'maintenance')"
_ANY_KIND = "kind IN ('outage', 'restart', 'maintenance', 'finding')"  # lets SQLite use its index


class News(NamedTuple):
    """All that one poll adds to the history."""

    now: float
    seen: float | None  # when a collector last answered; None if none does
    lasting: Sequence[Episode] = ()  # outages and maintenance
    ended: Sequence[Episode] = ()
    added: Mapping[CpuTimeKey, float] = {}  # CPU seconds
    clock_step: float = 0.0  # turns these times into the wall clock's
    offsets: Offsets = NO_OFFSETS
    modes: ModePeriod | None = None
    standings: Mapping[str, Standing] | None = None  # by machine; None while the pool is out of sight
    findings: Sequence[Finding] = ()  # those that last


def news_of(before: Pool, memory: Memory) -> News:
    pool, outages = memory.pool, OUTAGES(memory.pool)
    findings = [finding for finding in memory.tracked.findings if not (finding.pending or finding.unconfirmed)]
    lasting = [seen.episode for seen in outages.machines.values() if seen.episode]
    earlier = _totals(before)
    added = {key: seconds - earlier.get(key, 0) for key, seconds in _totals(pool).items()}
    seen_at = outages.at if pool.visible else None
    modes = _mode_period(before, pool)
    standings = _standings(pool) if pool.visible else None
    return News(
        pool.now, seen_at, lasting, outages.ended, added, pool.clock_step, offsets_of(pool), modes, standings, findings
    )


def _standings(pool: Pool) -> dict[str, Standing]:
    return {
        name: "offline" if machine.status == "offline" else "expected"
        for name, machine in pool.machines.items()
        if machine.status and not machine.ephemeral
    }


def _mode_period(before: Pool, pool: Pool) -> ModePeriod | None:
    """By how much the counters rose, and what the runs that have just been thrown away cost."""
    earlier, counters = MODE_COUNTERS(before), MODE_COUNTERS(pool)
    if counters is earlier or not counters.at:
        return None
    risen = ((key, total - earlier.seconds.get(key, 0)) for key, total in counters.seconds.items())
    seconds = {key: amount for key, amount in risen if amount > 0}
    known = {run.identity for memory in (DRAINED, WASTAGE) for run in memory(before).runs}
    for run in (*DRAINED(pool).runs, *WASTAGE(pool).runs):
        # A job that flocked took no time from this pool.
        if run.identity not in known and (run.machine in pool.machines or run.machine in pool.former_groups):
            key = ModeKey(pool.group_of(run.machine), "cpu", THROWN_AWAY, run.reason)
            seconds[key] = seconds.get(key, 0) + run.cpu_seconds
    return ModePeriod(counters.at - counters.last_step, counters.at, seconds) if counters.last_step or seconds else None


def _totals(pool: Pool) -> dict[CpuTimeKey, float]:
    expected = {CpuTimeKey("expected", group): seconds for group, seconds in OUTAGES(pool).expected.items()}
    wasted = {
        CpuTimeKey("wasted", schedd, reason): seconds
        for schedd, reasons in wasted_cpu_seconds(pool).items()
        for reason, seconds in reasons.items()
    }
    return expected | wasted


class Recorder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.saved = True
        self._database = history_database(path)
        self._added = Counter[CpuTimeKey]()  # these three hold what has not been written yet
        self._ended = deque[Episode](maxlen=_MOST_UNSAVED)
        self._seen = deque[float](maxlen=_MOST_UNSAVED)
        self._periods = deque[ModePeriod](maxlen=_MOST_UNSAVED_HOURS)

    def begin_with(self, past: Past) -> None:
        """For a history that is still empty."""
        with self._database.writing() as db:
            db.execute("INSERT INTO watched VALUES (?, ?)", (past.periods[0].start, past.periods[-1].end))
            db.executemany(f"INSERT INTO episodes VALUES ({_MARKS})", map(astuple, past.episodes))
            add_periods(db, past.periods)
            write_stays(db, dict.fromkeys(past.machines, "expected"), past.periods[0].start)
            for period, totals in zip(past.periods, past.totals, strict=True):
                rows = ((*key, period.start, period.end, seconds) for key, seconds in totals.items())
                db.executemany("INSERT INTO totals VALUES (?, ?, ?, ?, ?, ?)", rows)

    def record(self, news: News, config: Config, spare_bytes: int = 0) -> None:
        """After a failure, the next call catches up. `spare_bytes` of the disk are left to the roster."""
        self._ended += news.ended
        if news.seen:
            self._seen.append(news.seen)
        self._added.update({key: seconds for key, seconds in news.added.items() if seconds > 0})
        if news.modes and self._periods and is_in_hour_of(self._periods[-1], news.modes):
            self._periods[-1] = joined([self._periods[-1], news.modes])
        elif news.modes:
            self._periods.append(news.modes)
        try:
            try:
                self._write(news, config, spare_bytes)
            except Damaged as damage:
                self._database.set_aside(damage, news.now)
                self._write(news, config, spare_bytes)
        except InputError as error:
            if self.saved:
                log.error("%s; what happens is kept in memory until it can be saved", error)
            self.saved = False
            return
        if not self.saved:
            log.info("the history is being saved again")
        self.saved = True
        for waiting in (self._added, self._ended, self._seen, self._periods):
            waiting.clear()

    def _write(self, news: News, config: Config, spare_bytes: int) -> None:
        stamp = Stamp.of(news.now, news.clock_step, news.offsets)
        now, gap = stamp.wall, config.poll.longest_gap
        seen = [moment + stamp.step for moment in self._seen]
        ended, lasting = (moved([*episodes], list[Episode], stamp.step) for episodes in (self._ended, news.lasting))
        periods = [ModePeriod(start + stamp.step, end + stamp.step, seconds) for start, end, seconds in self._periods]
        with self._database.writing() as db:
            if shutil.disk_usage(self.path.parent).free < spare_bytes:
                raise InputError("the disk is nearly full, and the rest is left to the roster", self.path)
            try:
                clock = follow_clock(db, stamp)
                (last,) = db.execute("SELECT moment FROM written").fetchone() or (now,)
                write_clock(db, clock)
                for moment in seen:
                    _add_watched(db, moment, gap)
                _add_episodes(db, ended, lasting, last)
                add_findings(db, news.findings, stamp.step, last)
                since = min(now - 0.001, max(last, min(seen, default=now) - gap))
                for key, seconds in self._added.items():
                    _add_total(db, key, seconds, since, now)
                add_periods(db, periods)
                if news.standings is not None:
                    write_stays(db, news.standings, now)
                if now // _HOUR != last // _HOUR:
                    _trim(db, clock, config)
            except TypeError as error:  # a column holds something else than a number
                raise self._database.damaged(error) from None


def _add_watched(db: sqlite3.Connection, moment: float, gap: float) -> None:
    rowid, end = db.execute('SELECT rowid, max("end") FROM watched').fetchone()
    if rowid and moment - end <= gap:
        db.execute('UPDATE watched SET "end" = ? WHERE rowid = ?', (max(moment, end), rowid))
    else:
        db.execute("INSERT INTO watched VALUES (?, ?)", (moment, moment))


def _add_episodes(db: sqlite3.Connection, ended: Sequence[Episode], lasting: Sequence[Episode], last: float) -> None:
    """Insert the new episodes, and update the stored ones that are still open.

    An open one that is in neither list, as after a crash, is closed at the time of the `last` write.
    """
    rows = db.execute(f'SELECT rowid, {COLUMNS} FROM episodes WHERE {_OF_MACHINES} AND "end" IS NULL').fetchall()
    stored = {}
    for rowid, *columns in rows:
        episode = msgspec.convert(columns, Episode)
        stored[episode.key] = rowid, episode
    update = 'UPDATE episodes SET "end" = max(start, ?), cause = ? WHERE rowid = ?'
    for episode in (*ended, *{episode.key: episode for episode in lasting}.values()):
        if episode.key not in stored or episode.start > last:
            db.execute(f"INSERT INTO episodes VALUES ({_MARKS})", astuple(episode))
            continue
        rowid, old = stored.pop(episode.key)
        if episode.end or episode.cause != old.cause:
            db.execute(update, (episode.end, episode.cause or old.cause, rowid))
    db.executemany(update, ((last, old.cause, rowid) for rowid, old in stored.values()))


def _add_total(db: sqlite3.Connection, key: CpuTimeKey, seconds: float, start: float, end: float) -> None:
    """Add to the latest row if it ended lately and covers under an hour. Otherwise begin a new row."""
    update = """UPDATE totals SET "end" = ?, seconds = seconds + ?
        WHERE "end" >= ? AND "end" <= ? AND start > ? AND kind = ? AND name = ? AND reason = ?"""
    if not db.execute(update, (end, seconds, start - _JOINED_SECONDS, end, end - _HOUR, *key)).rowcount:
        db.execute("INSERT INTO totals VALUES (?, ?, ?, ?, ?, ?)", (*key, start, end, seconds))


def _trim(db: sqlite3.Connection, clock: HistoryClock, config: Config) -> None:
    """Delete the oldest time from every table, so that it reads as not watched, and not as free of outages."""
    first, age = _oldest(db, clock, "modes")
    trim_periods(db, first + age, config.history.keep_totals, _MODES_SHARE * config.history.max_megabytes * 1e6)
    for oldest in _cuts(db, clock, config):
        db.execute(f'DELETE FROM episodes WHERE {_ANY_KIND} AND "end" < ?', (oldest,))
        trim_stays(db, oldest)
        db.execute('DELETE FROM totals WHERE "end" < ?', (oldest,))
        db.execute('DELETE FROM watched WHERE "end" < ?', (oldest,))
        db.execute("UPDATE watched SET start = ? WHERE start < ?", (oldest, oldest))


def _cuts(db: sqlite3.Connection, clock: HistoryClock, config: Config) -> Iterator[float]:
    """The moments before which to delete: first by age, then again and again until the file is small enough."""
    first, age = _oldest(db, clock)
    yield first + age - config.history.keep
    size = """SELECT (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    while db.execute(size).fetchone()[0] > config.history.max_megabytes * 1e6:
        first, age = _oldest(db, clock)
        if age < _HOUR:
            return
        yield first + _TRIMMED_SHARE * age


def _oldest(db: sqlite3.Connection, clock: HistoryClock, table: str = "watched") -> tuple[float, float]:
    """The first moment, and its age. The last downtime is left out, or a clock far ahead would empty the history."""
    now = clock.stamp.wall
    (first,) = db.execute(f"SELECT coalesce(min(start), ?) FROM {table}", (now,)).fetchone()
    return first, now - first - (clock.downtime if first <= clock.older_end else 0)
