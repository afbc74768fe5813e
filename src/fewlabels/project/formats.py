"""The tables of a project file, and bringing an older or damaged file up to them."""

import json
from pathlib import Path
from typing import Any

from fewlabels.errors import ProjectError
from fewlabels.project.database import DAMAGED, NOT_A_PROJECT, Database

FORMAT = 2
_WITH_TARGET = 3
"""The same tables, for tags or a number. A release that knows only classes refuses such a file."""
_APPLICATION_ID = int.from_bytes(b"fewL")
_TABLES = {
    "settings": "(name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "parts": "(start INTEGER PRIMARY KEY, count INTEGER NOT NULL, source TEXT, rows BLOB)",
    "ids": "(id TEXT PRIMARY KEY, row INTEGER NOT NULL UNIQUE) WITHOUT ROWID",
    "entries": (
        "(position INTEGER PRIMARY KEY, at TEXT NOT NULL, kind TEXT NOT NULL, row INTEGER, "
        "label TEXT, purpose TEXT, chance REAL, who TEXT, detail TEXT)"
    ),
    "stored": "(name TEXT PRIMARY KEY, data BLOB NOT NULL)",
    "caches": "(name TEXT PRIMARY KEY, data BLOB NOT NULL)",
}


def is_project(path: Path) -> bool:
    """Whether the file's header marks it as a project, of any format, whole or not."""
    with path.open("rb") as file:
        return int.from_bytes(file.read(72)[68:]) == _APPLICATION_ID


def lay_out(file: Database) -> None:
    """Make the tables in an empty file."""
    file.run("PRAGMA page_size = 16384")
    with file.transaction():
        file.run(f"PRAGMA application_id = {_APPLICATION_ID}")
        file.run(f"PRAGMA user_version = {FORMAT}")
        for name, columns in _TABLES.items():
            file.run(f"CREATE TABLE {name} {columns}")


def mark_target(file: Database) -> None:
    """Mark a new file as one whose labels are no classes."""
    file.run(f"PRAGMA user_version = {_WITH_TARGET}")


def make_current(file: Database) -> None:
    """Refuse what is no whole project, upgrade an older format, and close gaps in the ledger.

    It is one transaction, which is checked before it ends. If the file cannot be written, the
    same changes go to temporary tables, which hide the file's own, and it is open for reading.
    """
    with file.transaction(writing=False):
        _check_header(file)
        if file.value("PRAGMA user_version") >= FORMAT and not _has_gaps(file):
            return
    try:
        with file.transaction():
            _renew(file, "main")
    except ProjectError as error:
        with file.transaction(writing=False):
            _renew(file, "temp")
        file.refusal = error


def _check_header(file: Database) -> None:
    if file.value("PRAGMA application_id") != _APPLICATION_ID:
        raise file.error(NOT_A_PROJECT)
    if (version := file.value("PRAGMA user_version")) > _WITH_TARGET:
        raise file.error(
            f"it has format {version}, and this fewlabels reads up to {_WITH_TARGET}; "
            "upgrade fewlabels"
        )
    if file.path.stat().st_size < file.value("PRAGMA page_count") * file.value("PRAGMA page_size"):
        raise file.error(DAMAGED)


def _renew(file: Database, schema: str) -> None:
    labels = "SELECT at, row, label, who FROM entries WHERE kind = 'label' AND row < ?"
    rows = file.value("SELECT sum(count) FROM parts")
    before = sorted(map(repr, file.run(labels, rows)))
    if file.value("PRAGMA user_version") == 1:
        file.run(f"CREATE TABLE {schema}.stored {_TABLES['stored']}")
        file.run("INSERT INTO stored SELECT * FROM caches WHERE name = 'featurizer'")
        if schema == "main":
            file.run("DELETE FROM caches WHERE name = 'featurizer'")
            file.run(f"PRAGMA user_version = {FORMAT}")
    if _has_gaps(file):
        _close_gaps(file, schema, rows)
    counted = file.value(
        "SELECT sum(json_extract(detail, '$.count')) FROM entries WHERE kind = 'rows'"
    )
    same = counted == rows and sorted(map(repr, file.run(labels, rows))) == before
    if not same or file.value("PRAGMA quick_check(1)") != "ok":
        raise file.error(DAMAGED)


def _has_gaps(file: Database) -> bool:
    return bool(file.value("SELECT max(position) + 1 != count(*) FROM entries"))


def _close_gaps(file: Database, schema: str, rows: int) -> None:
    """Mend a ledger that 0.2.0 went on writing after an older copy had replaced it.

    What was written after the gap may refer to rows or to a certification that the copy never
    had. Such entries cannot be applied, and are kept in the table `stored`.
    """
    records = file.run("SELECT * FROM entries ORDER BY position")
    gap = next(n for n, record in enumerate(records) if record[0] != n)
    kept, aside = records[:gap], list[Any]()
    frozen = any(record[2] == "freeze" for record in kept)
    checkable = False
    # Later commands may have written into the gap, so only the times give the order.
    for record in sorted(records[gap:], key=lambda record: (record[1], record[0])):
        _, _, kind, row, _, purpose, _, _, detail = record
        if kind == "freeze" and json.loads(detail)["action"] == "start":
            frozen = checkable = True
        unfit = (purpose == "certify" and not checkable) or (kind == "freeze" and not frozen)
        (aside if unfit or (row or 0) >= rows else kept).append(record)
    if schema == "main":
        file.run("DELETE FROM entries")
        if aside:
            file.run("INSERT INTO stored VALUES ('set aside', ?)", json.dumps(aside).encode())
    else:
        file.run(f"CREATE TABLE temp.entries {_TABLES['entries']}")
    renumbered = ((n, *record[1:]) for n, record in enumerate(kept))
    file.run_many("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", renumbered)
