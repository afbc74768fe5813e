"""A connection to a project file: its transactions, and its errors in words."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fewlabels.errors import ProjectError

NOT_A_PROJECT = "it is not a fewlabels project"
DAMAGED = "it is damaged or cut short; restore it from a copy"
_LOCK_WAIT_SECONDS = 120
_EXPLANATIONS = {
    "SQLITE_NOTADB": NOT_A_PROJECT,
    "SQLITE_CORRUPT": DAMAGED,
    "SQLITE_FULL": "the disk is full; nothing was changed",
    "SQLITE_IOERR": "the disk failed or is full; nothing was changed",
    "SQLITE_READONLY": "it or its folder is read-only; nothing was changed",
    "SQLITE_READONLY_DBMOVED": (
        "it was moved, replaced or deleted while it was open; nothing was changed. Open it again"
    ),
    "SQLITE_CANTOPEN": "it or its folder cannot be opened for this; nothing was changed",
    "SQLITE_BUSY": "another program keeps it locked; nothing was changed",
}


class Database:
    """An open SQLite file. Use it from one thread at a time.

    Once `refusal` is set, every attempt to write raises it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.refusal: ProjectError | None = None
        with self._explained():
            # A plain name, since SQLite refuses a URI that names a Windows server.
            self._connection = sqlite3.connect(
                path.absolute(),
                timeout=_LOCK_WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )

    def configure(self) -> None:
        """Make the connection safe. This is the first thing that reads the file."""
        # The file is data: its views and triggers may call nothing with side effects.
        self.run("PRAGMA trusted_schema = OFF")
        # A commit is the journal's removal, which only this level flushes to disk.
        self.run("PRAGMA synchronous = EXTRA")
        # On macOS, a plain fsync leaves the data in the drive's own cache.
        self.run("PRAGMA fullfsync = ON")
        self.run("PRAGMA temp_store = MEMORY")

    def close(self) -> None:
        self._connection.close()

    @property
    def in_transaction(self) -> bool:
        return self._connection.in_transaction

    @contextmanager
    def transaction(self, *, writing: bool = True) -> Iterator[None]:
        """Hold the file still. What is written within is on disk, whole, at the end, or is not."""
        if writing and self.refusal:
            raise self.refusal
        if self.in_transaction:
            yield
            return
        if writing:
            # SQLite trusts its cached pages while a counter is unchanged, and a file that was
            # copied over this one may have the same count.
            self.run("PRAGMA shrink_memory")
        self.run("BEGIN IMMEDIATE" if writing else "BEGIN")
        try:
            yield
            self.run("COMMIT")
        finally:
            if self.in_transaction:
                self.run("ROLLBACK")

    @contextmanager
    def impatient(self) -> Iterator[None]:
        """Give up on a locked file after a tenth of a second."""
        self.run("PRAGMA busy_timeout = 100")
        try:
            yield
        finally:
            self.run(f"PRAGMA busy_timeout = {1_000 * _LOCK_WAIT_SECONDS}")

    def run(self, statement: str, *values: Any) -> list[Any]:
        with self._explained():
            return self._connection.execute(statement, values).fetchall()

    def run_many(self, statement: str, values: Iterable[Any]) -> None:
        with self._explained():
            self._connection.executemany(statement, values)

    def value(self, query: str, *values: Any) -> Any:
        """The first cell of the result, or None if it has no row."""
        found = self.run(query, *values)
        return found[0][0] if found else None

    def error(self, reason: str) -> ProjectError:
        return ProjectError(f"Cannot use {self.path}: {reason}.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            family = "_".join(name.split("_")[:2])
            reason = _EXPLANATIONS.get(name) or _EXPLANATIONS.get(family, str(error))
            raise self.error(reason) from error
