"""A SQLite file that one exporter writes, other processes read beside it, and a crash may have interrupted."""

import contextlib
import itertools
import logging
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from htcondor_exporter.errors import InputError

log = logging.getLogger(__name__)

_BUSY_SECONDS = 5
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


class Damaged(InputError):
    pass


@dataclass(frozen=True)
class Database:
    """Each use opens the file anew, and is one transaction."""

    path: Path
    noun: str  # what messages call it
    version: int
    schema: str

    @contextlib.contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Changes nothing on disk. A file that does not exist yet reads as empty."""
        with self._errors(), contextlib.ExitStack() as stack:
            db = stack.enter_context(_connect(self.path, "ro" if self.path.exists() else "memory"))
            try:
                version = self._version(db)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_READONLY_ROLLBACK":
                    raise
                # Only a writer can roll back what a crash left half done, so that is done to a copy.
                folder = stack.enter_context(tempfile.TemporaryDirectory())
                with contextlib.suppress(FileNotFoundError):  # the exporter has just done it
                    shutil.copyfile(f"{self.path}-journal", Path(folder, "copy-journal"))
                db = stack.enter_context(_connect(shutil.copyfile(self.path, Path(folder, "copy")), "rw"))
                version = self._version(db)
            if version == 0:
                db = stack.enter_context(_connect(self.path, "memory"))
                db.executescript(self.schema)
            db.execute("PRAGMA temp_store = MEMORY")  # for sorting, since there may be no writable temporary folder
            db.execute("BEGIN")
            yield db

    @contextlib.contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._errors():
            if not os.access(self.path.parent, os.W_OK):
                raise InputError("the state folder cannot be written", self.path.parent)
            if self.path.exists() and not os.access(self.path, os.W_OK):
                raise InputError(f"the {self.noun} cannot be written", self.path)
            with _connect(self.path, "rwc") as db, db:
                if self._version(db) == 0:
                    db.executescript(f"BEGIN IMMEDIATE; {self.schema}; PRAGMA user_version = {self.version}; COMMIT;")
                db.execute("BEGIN IMMEDIATE")
                yield db

    def damaged(self, error: Exception) -> Damaged:
        return Damaged(f"the {self.noun} is damaged: {error}", self.path)

    def set_aside(self, damage: Damaged, now: float) -> None:
        """Rename the damaged file, so that the next write begins a new one."""
        names = (self.path.with_name(f"{self.path.name}.damaged-{moment}") for moment in itertools.count(int(now)))
        try:
            aside = self.path.rename(next(name for name in names if not name.exists()))
        except OSError as error:
            raise InputError(f"the damaged {self.noun} cannot be set aside: {error.strerror}", self.path) from None
        log.error("%s; it is set aside as %s, and a new one is begun", damage, aside.name)

    def _version(self, db: sqlite3.Connection) -> int:
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if version > self.version:
            raise InputError(f"the {self.noun} has format {version}, from a newer release; upgrade", self.path)
        return version

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "SQLITE_CORRUPT").startswith(_DAMAGE):
                raise self.damaged(error) from None
            raise InputError(f"the {self.noun} cannot be used: {error}", self.path) from None
        except msgspec.DecodeError as error:  # a row of the wrong shape
            raise self.damaged(error) from None
        except OSError as error:
            raise InputError(f"the {self.noun} cannot be used: {error.strerror}", self.path) from None


def has_table(db: sqlite3.Connection, name: str) -> bool:
    """Tables that were added without a new format version are missing until they are first written."""
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (name,)).fetchone())


def _connect(path: Path, mode: str) -> contextlib.AbstractContextManager[sqlite3.Connection]:
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    return contextlib.closing(sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS))
