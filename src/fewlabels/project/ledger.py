"""The project file: one SQLite database, and all the SQL. `docs/format.md` describes it."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from fewlabels.errors import ProjectError
from fewlabels.state.history import Entry, History

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"fewL")
_LOCK_WAIT_SECONDS = 120
_OFFER_WAIT_MILLISECONDS = 100

_SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE parts (start INTEGER PRIMARY KEY, count INTEGER NOT NULL, source TEXT, rows BLOB);
CREATE TABLE ids (id TEXT PRIMARY KEY, row INTEGER NOT NULL UNIQUE) WITHOUT ROWID;
CREATE TABLE entries (
    position INTEGER PRIMARY KEY, at TEXT NOT NULL, kind TEXT NOT NULL, row INTEGER, label TEXT,
    purpose TEXT, chance REAL, who TEXT, detail TEXT
);
CREATE TABLE caches (name TEXT PRIMARY KEY, data BLOB NOT NULL);
"""

_EXPLANATIONS = {
    "SQLITE_NOTADB": "it is not a fewlabels project",
    "SQLITE_CORRUPT": "it is damaged or cut short; restore it from a copy",
    "SQLITE_FULL": "the disk is full; nothing was changed",
    "SQLITE_IOERR": "the disk failed or is full; nothing was changed",
    "SQLITE_READONLY": "it or its folder is read-only; nothing was changed",
    "SQLITE_CANTOPEN": "it or its folder cannot be opened for this; nothing was changed",
    "SQLITE_BUSY": "another program keeps it locked; nothing was changed",
}


def is_project(path: Path) -> bool:
    """Whether the file's header marks it as a project, of any format, whole or not."""
    with path.open("rb") as file:
        return int.from_bytes(file.read(72)[68:]) == _APPLICATION_ID


class Ledger:
    """An open project file. Use it from one thread at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise ProjectError(f"There is no project at {path}. `fewlabels init` makes one.")
        with self._explained():
            self._connection = sqlite3.connect(
                f"{path.resolve().as_uri()}?mode=rw",
                uri=True,
                timeout=_LOCK_WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
        try:
            self._check()
        except ProjectError:
            self.close()
            raise

    @classmethod
    def create(cls, path: Path) -> "Ledger":
        """Lay out the tables in a new or empty file."""
        try:
            with closing(sqlite3.connect(path)) as connection:
                connection.executescript(_SCHEMA)
        except sqlite3.Error as error:
            raise ProjectError(f"Cannot make a project in {path.parent}: {error}.") from error
        return cls(path)

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def transaction(self, *, writing: bool = True) -> Iterator[None]:
        """Hold the file still. What is written within is on disk, whole, at the end, or is not."""
        if self._connection.in_transaction:
            yield
            return
        self._run("BEGIN IMMEDIATE" if writing else "BEGIN")
        try:
            yield
            self._run("COMMIT")
        finally:
            if self._connection.in_transaction:
                self._run("ROLLBACK")

    def settings(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self._run("SELECT * FROM settings")}

    def save_settings(self, settings: dict[str, Any]) -> None:
        values = [(name, json.dumps(value)) for name, value in settings.items()]
        self._run_many("INSERT OR REPLACE INTO settings VALUES (?, ?)", values)

    def parts(self) -> list[tuple[int, int, dict[str, Any] | None]]:
        """Each part's first row and row count, and the outside file that holds it, if any."""
        found = self._run("SELECT start, count, source FROM parts ORDER BY start")
        return [(start, count, _loaded(source)) for start, count, source in found]

    def part_rows(self, start: int) -> bytes:
        return self._run("SELECT rows FROM parts WHERE start = ?", start)[0][0]

    def add_part(
        self, start: int, count: int, source: dict[str, Any] | None, rows: bytes | None
    ) -> None:
        self._run("INSERT INTO parts VALUES (?, ?, ?, ?)", start, count, _dumped(source), rows)

    def add_ids(self, ids: Iterable[str], start: int) -> None:
        self._run_many("INSERT INTO ids VALUES (?, ?)", ((i, n) for n, i in enumerate(ids, start)))

    def rows_of(self, ids: Sequence[str]) -> dict[str, int]:
        query = "SELECT id, row FROM ids WHERE id IN (SELECT value FROM json_each(?))"
        return dict(self._run(query, json.dumps(list(ids))))

    def ids_of(self, rows: Sequence[int]) -> dict[int, str]:
        query = "SELECT row, id FROM ids WHERE row IN (SELECT value FROM json_each(?))"
        return dict(self._run(query, json.dumps(list(rows))))

    def entries(self, start: int = 0) -> list[Entry]:
        """The entries from position `start` on."""
        query = (
            "SELECT kind, row, label, purpose, chance, who, detail FROM entries "
            "WHERE position >= ? ORDER BY position"
        )
        # Rows share a few labels, and the rows of one file share their detail.
        shared = cache(_loaded)
        return [
            Entry(
                kind,
                row,
                shared(label),
                purpose,
                chance,
                who,
                (_loaded if row is None else shared)(detail),
            )
            for kind, row, label, purpose, chance, who, detail in self._run(query, start)
        ]

    def times(self) -> list[str]:
        """When each entry was made."""
        return [at for (at,) in self._run("SELECT at FROM entries ORDER BY position")]

    def add_entries(self, entries: Iterable[Entry], start: int) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        values = (
            (n, now, e.kind, e.row, _dumped(e.label), e.purpose, e.chance, e.who, _dumped(e.detail))
            for n, e in enumerate(entries, start)
        )
        self._run_many("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)

    def cache(self, name: str) -> bytes | None:
        found = self._run("SELECT data FROM caches WHERE name = ?", name)
        return found[0][0] if found else None

    def save_cache(self, name: str, data: bytes) -> None:
        self._run("INSERT OR REPLACE INTO caches VALUES (?, ?)", name, data)

    def offer_cache(self, name: str, data: bytes) -> None:
        """Save what can be made again, unless the file is read-only, full or in use."""
        if self._connection.in_transaction:
            return  # A failure here would undo the caller's own writing.
        self._run(f"PRAGMA busy_timeout = {_OFFER_WAIT_MILLISECONDS}")
        try:
            with suppress(ProjectError), self.transaction():
                self.save_cache(name, data)
        finally:
            self._run(f"PRAGMA busy_timeout = {1_000 * _LOCK_WAIT_SECONDS}")

    def drop_caches(self) -> None:
        self._run("DELETE FROM caches")

    def _check(self) -> None:
        # The file is data: its views and triggers may call nothing with side effects.
        self._run("PRAGMA trusted_schema = OFF")
        # A commit is the journal's removal, which only this level flushes to disk.
        self._run("PRAGMA synchronous = EXTRA")
        with self.transaction(writing=False):
            application, version, pages, page_size = (
                self._run(f"PRAGMA {name}")[0][0]
                for name in ("application_id", "user_version", "page_count", "page_size")
            )
            whole = self.path.stat().st_size >= pages * page_size
        if application != _APPLICATION_ID:
            raise self._error(_EXPLANATIONS["SQLITE_NOTADB"])
        if version > FORMAT:
            raise self._error(
                f"it has format {version}, and this fewlabels reads up to {FORMAT}; "
                "upgrade fewlabels"
            )
        if not whole:
            raise self._error(_EXPLANATIONS["SQLITE_CORRUPT"])

    def _run(self, statement: str, *values: Any) -> list[Any]:
        with self._explained():
            return self._connection.execute(statement, values).fetchall()

    def _run_many(self, statement: str, values: Iterable[Any]) -> None:
        with self._explained():
            self._connection.executemany(statement, values)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            family = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            raise self._error(_EXPLANATIONS.get(family, str(error))) from error

    def _error(self, reason: str) -> ProjectError:
        return ProjectError(f"Cannot use {self.path}: {reason}.")


class SavedHistory(History):
    """A history whose entries are on disk before they count, and which others may add to."""

    def __init__(self, ledger: Ledger, on_append: Callable[[], None]) -> None:
        super().__init__()
        self._ledger = ledger
        self._on_append = on_append
        self.apply(ledger.entries())

    def refresh(self) -> None:
        segments = len(self.segments)
        self.apply(self._ledger.entries(len(self.entries)))
        if len(self.segments) != segments:
            self._on_append()

    @contextmanager
    def writing(self) -> Iterator[list[Entry]]:
        entries: list[Entry] = []
        with self._ledger.transaction():
            self.refresh()
            yield entries
            self._ledger.add_entries(entries, len(self.entries))
        # Reading them back gives the very values that a reopening would give.
        self.refresh()


def _dumped(value: Any) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False)


def _loaded(text: str | None) -> Any:
    return None if text is None else json.loads(text)
