"""The history on disk, and reading it: SQLite, in a file beside the roster. Its times are the wall clock's."""

import contextlib
import math
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import TypeVar, get_args

import msgspec

from htcondor_exporter.model.history import CpuTimeKey, Episode, EpisodeKind, Incident, Span
from htcondor_exporter.model.modes import ModePeriod
from htcondor_exporter.store.database import Database
from htcondor_exporter.store.history_clock import follow_clock, read_clock
from htcondor_exporter.store.mode_history import read_periods
from htcondor_exporter.store.stamps import Stamp

Row = TypeVar("Row")

COLUMNS = ", ".join(f'"{name}"' for name in Episode.__struct_fields__)

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS episodes ({COLUMNS});
CREATE INDEX IF NOT EXISTS by_end ON episodes (kind, "end");
CREATE INDEX IF NOT EXISTS by_machine ON episodes (machine);
CREATE TABLE IF NOT EXISTS totals (kind, name, reason, start, "end", seconds);
CREATE INDEX IF NOT EXISTS totals_by_end ON totals ("end");
CREATE TABLE IF NOT EXISTS watched (start, "end");
CREATE TABLE IF NOT EXISTS written (moment)
"""
_OF_MACHINES = "AND machine IN (SELECT value FROM json_each(:machines))"


def history_path(roster: Path) -> Path:
    return roster.with_suffix(".history")


def history_database(path: Path) -> Database:
    return Database(path, "history", 1, _SCHEMA)


class History:
    """Safe beside a serving exporter. A history that does not exist yet is empty."""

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
        select = f"""
            SELECT {COLUMNS} FROM episodes {"" if machines is None else "INDEXED BY by_machine"}
            WHERE kind IN (SELECT value FROM json_each(:kinds)) {"" if machines is None else _OF_MACHINES}
            AND start < :until AND "end" """
        names = {"machines": [*(machines or ())], "kinds": [*kinds]}
        values = {key: msgspec.json.encode(listed).decode() for key, listed in names.items()}
        query = f"{select} >= :since UNION ALL {select} IS NULL ORDER BY start"
        return self._rows(list[Episode], query, values | {"since": since, "until": until})

    def incidents(self, since: float, most: int) -> list[Incident]:
        """The latest first."""
        query = """SELECT alert, severity, min(start), CASE WHEN count("end") = count(*) THEN max("end") END,
                count(*), min(machine), min(text)
            FROM (SELECT * FROM episodes WHERE kind = 'finding' AND "end" >= :since
                UNION ALL SELECT * FROM episodes WHERE kind = 'finding' AND "end" IS NULL AND start >= :since)
            GROUP BY alert, severity, CAST(start / 3600 AS INT) ORDER BY 3 DESC LIMIT :most"""
        return self._rows(list[Incident], query, {"since": since, "most": most})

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
            FROM totals WHERE "end" > :since AND start < :until GROUP BY 1, 2, 3"""
        rows = self._rows(list[tuple[str, str, str, float]], query, {"since": since, "until": until})
        return {CpuTimeKey(kind, name, reason): seconds for kind, name, reason, seconds in rows}  # type: ignore[arg-type]

    def mode_periods(self, since: float, until: float) -> list[ModePeriod]:
        with self._reading() as db:
            return read_periods(db, since, until)

    def machines(self) -> set[str]:
        return {name for (name,) in self._rows(list[tuple[str]], "SELECT DISTINCT machine FROM episodes", {})} - {""}

    def groups(self, since: float, until: float) -> set[str]:
        """Those that were ever expected, and any other that has modes in that time, such as one of glideins."""
        query = "SELECT DISTINCT name FROM totals WHERE kind = 'expected'"
        expected = {name for (name,) in self._rows(list[tuple[str]], query, {})}
        return expected | {key.group for period in self.mode_periods(since, until) for key in period.seconds}

    def _rows(self, shape: type[list[Row]], query: str, values: Mapping[str, object]) -> list[Row]:
        with self._reading() as db:
            return msgspec.convert(db.execute(query, values).fetchall(), shape)

    @contextlib.contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        """If the clock was stepped since the last write, this gives a temporary copy whose times are corrected."""
        with self._database.reading() as db, contextlib.closing(sqlite3.connect("")) as copy:
            now = Stamp.now()
            if not now.step_since(read_clock(db).stamp):
                yield db
                return
            db.backup(copy)
            follow_clock(copy, now)
            yield copy
