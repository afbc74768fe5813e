"""What a project file holds, read and written. `docs/format.md` describes it."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from fewlabels.errors import ProjectError
from fewlabels.project.database import DAMAGED, Database
from fewlabels.project.formats import is_project as is_project
from fewlabels.project.formats import lay_out, make_current
from fewlabels.state.entries import as_stored
from fewlabels.state.history import Entry, History

_COMPARED = 16
_CHANGED = (
    "another file, such as an older copy, was put in its place while it was open; "
    "nothing was changed. Open it again"
)


class Ledger(Database):
    """An open project file. With `new`, its tables are first laid out in an empty file."""

    def __init__(self, path: Path, *, new: bool = False) -> None:
        if not path.is_file():
            raise ProjectError(f"There is no project at {path}. `fewlabels init` makes one.")
        super().__init__(path)
        try:
            self.configure()
            (lay_out if new else make_current)(self)
        except ProjectError:
            self.close()
            raise

    def settings(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self.run("SELECT * FROM settings")}

    def save_settings(self, settings: dict[str, Any]) -> None:
        values = [(name, json.dumps(value)) for name, value in settings.items()]
        self.run_many("INSERT OR REPLACE INTO settings VALUES (?, ?)", values)

    def parts(self) -> list[tuple[int, int, dict[str, Any] | None]]:
        """Each part's first row and row count, and the outside file that holds it, if any."""
        found = self.run("SELECT start, count, source FROM parts ORDER BY start")
        return [(start, count, _loaded(source)) for start, count, source in found]

    def row_count(self) -> int:
        return self.value("SELECT start + count FROM parts ORDER BY start DESC LIMIT 1")

    def part_rows(self, start: int) -> bytes:
        return self.run("SELECT rows FROM parts WHERE start = ?", start)[0][0]

    def add_part(
        self, start: int, count: int, source: dict[str, Any] | None, rows: bytes | None
    ) -> None:
        self.run("INSERT INTO parts VALUES (?, ?, ?, ?)", start, count, _dumped(source), rows)

    def add_ids(self, ids: Iterable[str], start: int) -> None:
        self.run_many("INSERT INTO ids VALUES (?, ?)", ((i, n) for n, i in enumerate(ids, start)))

    def rows_of(self, ids: Sequence[str]) -> dict[str, int]:
        query = "SELECT id, row FROM ids WHERE id IN (SELECT value FROM json_each(?))"
        return dict(self.run(query, json.dumps(list(ids))))

    def ids_of(self, rows: Sequence[int]) -> dict[int, str]:
        query = "SELECT row, id FROM ids WHERE row IN (SELECT value FROM json_each(?))"
        return dict(self.run(query, json.dumps(list(rows))))

    def entries(self, start: int = 0) -> list[Entry]:
        """The entries from position `start` on."""
        query = (
            "SELECT kind, row, label, purpose, chance, who, detail FROM entries "
            "WHERE position >= ? ORDER BY position"
        )
        # Rows share a few labels, and the rows of one file share their detail.
        shared = cache(lambda text: as_stored(_loaded(text)))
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
            for kind, row, label, purpose, chance, who, detail in self.run(query, start)
        ]

    def times(self) -> list[str]:
        """When each entry was made."""
        return [at for (at,) in self.run("SELECT at FROM entries ORDER BY position")]

    def add_entries(self, entries: Iterable[Entry], start: int) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        values = (
            (n, now, e.kind, e.row, _dumped(e.label), e.purpose, e.chance, e.who, _dumped(e.detail))
            for n, e in enumerate(entries, start)
        )
        self.run_many("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)

    def fingerprint(self, count: int) -> list[Any]:
        """What stays the same for as long as the first `count` entries are this project's own."""
        project = self.value("SELECT value FROM settings WHERE name = 'project'")
        last = (
            "SELECT position, at, kind, row, label, who FROM entries WHERE position BETWEEN ? AND ?"
        )
        return [project, *self.run(last, count - _COMPARED, count - 1)]

    def stored(self, name: str) -> bytes | None:
        return self.value("SELECT data FROM stored WHERE name = ?", name)

    def has_stored(self, name: str) -> bool:
        return bool(self.value("SELECT 1 FROM stored WHERE name = ?", name))

    def store(self, name: str, data: bytes) -> None:
        """Keep what cannot be made again."""
        with self.transaction():
            self.run("INSERT OR REPLACE INTO stored VALUES (?, ?)", name, data)

    def cache(self, name: str) -> bytes | None:
        return self.value("SELECT data FROM caches WHERE name = ?", name)

    def save_cache(self, name: str, data: bytes) -> None:
        self.run("INSERT OR REPLACE INTO caches VALUES (?, ?)", name, data)

    def offer_cache(self, name: str, data: bytes) -> None:
        """Save what can be made again, unless the file is read-only, full or in use."""
        if self.in_transaction:
            return  # A failure here would undo the caller's own writing.
        with self.impatient(), suppress(ProjectError), self.transaction():
            self.save_cache(name, data)

    def drop_caches(self, prefix: str) -> None:
        self.run("DELETE FROM caches WHERE name GLOB ?", f"{prefix}*")


class SavedHistory(History):
    """A history whose entries are on disk before they count, and which others may add to."""

    def __init__(self, ledger: Ledger, on_append: Callable[[], None]) -> None:
        super().__init__()
        self._ledger = ledger
        self._on_append = on_append
        with ledger.transaction(writing=False):
            self.apply(ledger.entries())
            self._fingerprint = ledger.fingerprint(len(self.entries))

    def refresh(self) -> None:
        """Take in what others have written, unless the file is no longer the one that was read."""
        ledger, segments = self._ledger, len(self.segments)
        with ledger.transaction(writing=False):
            if ledger.fingerprint(len(self.entries)) != self._fingerprint:
                ledger.refusal = ledger.error(_CHANGED)
                raise ledger.refusal
            if news := ledger.entries(len(self.entries)):
                self.apply(news)
                self._fingerprint = ledger.fingerprint(len(self.entries))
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

    def store(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        self._ledger.store(digest, data)
        return digest

    def stored(self, digest: str) -> bytes:
        data = self._ledger.stored(digest)
        if data is None or hashlib.sha256(data).hexdigest() != digest:
            raise self._ledger.error(DAMAGED)
        return data


def _dumped(value: Any) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False)


def _loaded(text: str | None) -> Any:
    return None if text is None else json.loads(text)
