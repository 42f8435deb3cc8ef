"""The history on disk, and reading it: SQLite, in a file beside the roster. Its times are the wall clock's."""

import contextlib
import itertools
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from operator import attrgetter
from pathlib import Path
from typing import TypeVar, get_args

import msgspec

from htcondor_exporter.model.history import CpuTimeKey, Episode, EpisodeKind, Span, Stay
from htcondor_exporter.model.modes import ModePeriod
from htcondor_exporter.store.database import Database, has_table
from htcondor_exporter.store.history_clock import follow_clock, read_clock
from htcondor_exporter.store.mode_history import read_periods
from htcondor_exporter.store.stamps import Stamp
from htcondor_exporter.store.stays import read_stays

Row = TypeVar("Row")

COLUMNS = ", ".join(f'"{name}"' for name in Episode.__struct_fields__)
_COLUMNS_OF_OUTAGES = COLUMNS.partition(', "alert"')[0]  # the others are empty

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS episodes ({COLUMNS});
CREATE INDEX IF NOT EXISTS by_end ON episodes (kind, "end");
CREATE INDEX IF NOT EXISTS by_machine ON episodes (machine);
CREATE TABLE IF NOT EXISTS totals (kind, name, reason, start, "end", seconds);
CREATE INDEX IF NOT EXISTS totals_by_end ON totals ("end");
CREATE TABLE IF NOT EXISTS watched (start, "end");
CREATE TABLE IF NOT EXISTS written (moment)
"""
_WEEK = 7 * 86400
_MOST_WEEKS = 520


def history_path(roster: Path) -> Path:
    return roster.with_suffix(".history")


def history_database(path: Path) -> Database:
    return Database(path, "history", 1, _SCHEMA)


class History:
    """Safe beside a serving exporter. A history that does not exist yet is empty.

    The exporter cannot write while a query runs, so a long time is read a week at a time.
    """

    def __init__(self, path: Path) -> None:
        self._database = history_database(path)

    def episodes(
        self,
        since: float,
        until: float = math.inf,
        machines: Collection[str] | None = None,
        kinds: Collection[EpisodeKind] = get_args(EpisodeKind),
    ) -> list[Episode]:
        """The episodes that overlap that time, uncut and oldest first. One with no end lasted until the last write."""
        values = {"kinds": msgspec.json.encode([*kinds]).decode(), "since": since, "until": until}
        overlapping = "kind IN (SELECT value FROM json_each(:kinds)) AND start < :until"
        if machines is None:
            columns = _COLUMNS_OF_OUTAGES if set(kinds) == {"outage"} else COLUMNS
            select = f'SELECT {columns} FROM episodes WHERE {overlapping} AND "end"'
            query = f'{select} >= :first AND "end" < :last UNION ALL {select} IS NULL AND :is_last'
            episodes: Iterable[Episode] = self._rows_by_week(list[Episode], query, values, since)
        else:
            query = f"""SELECT {COLUMNS} FROM episodes INDEXED BY by_machine WHERE {overlapping}
                AND machine IN (SELECT value FROM json_each(:machines)) AND coalesce("end" >= :since, TRUE)"""
            episodes = self._rows(
                list[Episode], query, values | {"machines": msgspec.json.encode([*machines]).decode()}
            )
        return sorted(episodes, key=attrgetter("start"))

    def findings_by_machine(self, since: float) -> list[Episode]:
        """As `episodes`, but of findings that differ only by the slot, one stands for all. There may be very many."""
        firsts = """SELECT min(rowid) FROM episodes WHERE kind = 'finding' AND "end" {}
            GROUP BY machine, alert, severity, cause, start, "end", CASE machine WHEN '' THEN subject END"""
        ended, lasting = firsts.format(">= :since"), firsts.format("IS NULL")
        query = f"SELECT {COLUMNS} FROM episodes WHERE rowid IN ({ended} UNION ALL {lasting})"
        episodes = self._rows(list[Episode], query, {"since": since})
        return sorted(episodes, key=attrgetter("start"))

    def outages_that_ended(self, spans: Collection[Span]) -> set[Episode]:
        query = f"""SELECT {COLUMNS} FROM episodes WHERE kind = 'outage' AND "end" BETWEEN ? AND ?"""
        with self._reading() as db:
            return msgspec.convert([row for span in spans for row in db.execute(query, span)], set[Episode])

    def restarts(self, since: float, until: float) -> dict[str, Counter[str]]:
        """How many, by group and machine."""
        query = """SELECT "group", json_group_array(machine) FROM episodes
            WHERE kind = 'restart' AND "end" >= :first AND "end" < min(:last, :until) GROUP BY 1"""
        restarts = defaultdict[str, Counter[str]](Counter)
        for group, machines in self._rows_by_week(list[tuple[str, str]], query, {"until": until}, since):
            restarts[group].update(msgspec.json.decode(machines))
        return restarts

    def stays(self, machines: Collection[str], since: float, until: float = math.inf) -> list[Stay]:
        with self._reading() as db:
            return read_stays(db, machines, since, until)

    def watched(self, since: float, until: float = math.inf) -> list[Span]:
        """The parts of that time in which an exporter saw the pool. Nothing is known of the rest."""
        query = """SELECT max(start, :since), min("end", :until) FROM watched
            WHERE "end" > :since AND start < :until ORDER BY start"""
        return self._rows(list[Span], query, {"since": since, "until": until})

    def unwatched(self, since: float, until: float) -> list[Span]:
        edges = [since, *(edge for span in self.watched(since, until) for edge in span), until]
        return [Span(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]

    def totals(self, since: float, until: float) -> dict[CpuTimeKey, float]:
        """CPU seconds in that time. A row covers at most an hour; one that lies partly outside counts in proportion."""
        query = """SELECT kind, name, reason,
            total(seconds * (min("end", :until) - max(start, :since)) / ("end" - start))
            FROM totals WHERE "end" >= :first AND "end" < :last AND start < :until GROUP BY 1, 2, 3"""
        totals = Counter[CpuTimeKey]()
        values = {"since": since, "until": until}
        for kind, name, reason, seconds in self._rows_by_week(list[tuple[str, str, str, float]], query, values, since):
            totals[CpuTimeKey(kind, name, reason)] += seconds  # type: ignore[arg-type, assignment]
        return dict(+totals)

    def mode_periods(self, since: float, until: float) -> list[ModePeriod]:
        with self._reading() as db:
            return read_periods(db, since, until)

    def machines(self) -> set[str]:
        """All that it has anything of. The query leaps through the index, from each name to the next."""
        query = """WITH RECURSIVE names (name) AS (
                SELECT '' UNION ALL SELECT (SELECT min(machine) FROM episodes WHERE machine > name)
                FROM names WHERE name IS NOT NULL)
            SELECT name FROM names WHERE name > '' """
        with self._reading() as db:
            query += " UNION SELECT machine FROM stays" if has_table(db, "stays") else ""
            return {name for (name,) in msgspec.convert(db.execute(query).fetchall(), list[tuple[str]])}

    def groups(self, since: float, until: float) -> set[str]:
        """Those that were ever expected, and any other that has modes in that time, such as one of glideins."""
        query = """SELECT DISTINCT name FROM totals WHERE kind = 'expected' AND "end" >= :first AND "end" < :last"""
        expected = {name for (name,) in self._rows_by_week(list[tuple[str]], query, {}, 0)}
        return expected | {key.group for period in self.mode_periods(since, until) for key in period.seconds}

    def _rows(self, shape: type[list[Row]], query: str, values: Mapping[str, object]) -> list[Row]:
        with self._reading() as db:
            return msgspec.convert(db.execute(query, values).fetchall(), shape)

    def _rows_by_week(
        self, shape: type[list[Row]], query: str, values: Mapping[str, object], since: float
    ) -> Iterator[Row]:
        """Runs the query for each week from `:first` to `:last`. The last has no end, and `:is_last` is true for it."""
        with self._reading() as db:
            written = read_clock(db).stamp.wall
            weeks = int(min(_MOST_WEEKS, (written - since) // _WEEK))
            edges = [since, *(written - back * _WEEK for back in range(weeks, 0, -1)), math.inf]
            for first, last in itertools.pairwise(edges):
                week = {"first": first, "last": last, "is_last": last == math.inf}
                yield from msgspec.convert(db.execute(query, {**values, **week}).fetchall(), shape)

    @contextlib.contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        """If the clock was stepped since the last write, this gives a temporary copy whose times are corrected."""
        with self._database.reading() as db, contextlib.closing(sqlite3.connect("")) as copy:
            now = Stamp.now()
            if not now.step_since(read_clock(db).stamp):
                db.rollback()  # from here on, each query locks the file only while it runs
                yield db
                return
            db.backup(copy)
            db.rollback()
            follow_clock(copy, now)
            yield copy
