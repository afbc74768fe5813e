"""Adding rows to a project. What was read stays read."""

from dataclasses import replace
from shlex import quote
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fewlabels._arrays import Ints, Label
from fewlabels.errors import InputError, ProjectError, examples
from fewlabels.features.copies import fingerprints
from fewlabels.io import references
from fewlabels.io.layout import ENDS, MARK, OURS, VECTOR_PREFIX, Layout
from fewlabels.io.mangling import survives_as
from fewlabels.io.names import likely_answers, with_columns
from fewlabels.io.parts import as_written
from fewlabels.io.records import cell_texts
from fewlabels.io.tag_answers import prefixed
from fewlabels.labels.target import Target
from fewlabels.project import creation, intake
from fewlabels.project.outside import OutsidePool
from fewlabels.project.saved_learner import SavedLearner
from fewlabels.project.stored import StoredPool
from fewlabels.state.answers import answer_entries, confirmed, file_context, preamble
from fewlabels.state.history import Entry, History

# Where more of the pool's rows than this are copies, equal cells do not make the same row.
_FEW_COPIES = 0.05
# How far a row's own features may move, as a share of the rows' usual distance from their mean.
_MOST_MOVED = 0.1


def append(
    project: SavedLearner,
    frame: pd.DataFrame,
    *,
    labels: list[str],
    who: str | None,
    keep_copies: bool,
    said: dict[str, Any],
) -> tuple[Ints, list[str]]:
    """Add the rows that are new, and any labels. Gives their positions, and what was done.

    `said` is what the user says of the labels, as their `Context` takes it.
    """
    history = project.state.history
    while True:
        pool = project.pool
        if isinstance(pool, OutsidePool):
            raise ProjectError(
                "This project's rows are in a folder; rows cannot be appended to it."
            )
        start = len(pool)
        answers = intake.as_table(fitted := _fitted_columns(frame, pool))
        asked = _with_label(pool, fitted, labels, history.target)
        given = answers.drop_columns(_not_stored(pool.layout, answers, asked.label_columns))
        old, table = intake.aligned(pool.table(slice(None)), given)
        rows = _known_rows(project, old, table, set(given.column_names), keep_copies)
        is_new = rows < 0
        rows[is_new] = start + np.arange(is_new.sum())
        # Bad labels are refused, and the slow work is done, before others are locked out.
        _labels(history, asked, answers, rows, who, said)
        if len(new := table.filter(pa.array(is_new))):
            layout = pool.layout.widened(table.column_names)
            grown = pool.grown(pa.concat_tables([old, new]).to_pandas()[layout.inputs])
        with history.writing() as entries:
            if sum(history.segments) != start:
                continue  # Someone else has appended meanwhile.
            told, notes = _labels(history, asked, answers, rows, who, said)
            if len(new):
                _store(project, new, pool)
                stored = StoredPool(project.ledger)
                _ = stored.guesses  # Reading them checks the new confidences.
                stored.adopt(grown)
                stored.save_caches()
                entries.append(Entry("rows", detail={"count": len(new)}))
                notes += _column_notes(pool, old, given) + grown.featurizer.notes_
            entries += told
        if not set(asked.label_columns).intersection(answers.column_names):
            notes += _unread_answers(pool, given, history)
        if known := len(rows) - len(new):
            way = "" if pool.layout.id else " To add them as further rows: --keep-copies."
            notes.insert(0, f"Passed over {known:,} row(s) that the project already has.{way}")
        return rows[is_new], notes


def holds_references(project: SavedLearner) -> bool:
    """Whether the rows are papers to screen, of which several databases may have a record."""
    pursuit = project.state.history.pursuit
    screening = pursuit is not None and pursuit.detail["kind"] == "find"
    return screening or bool(references.details(project.pool.layout.columns))


def _fitted_columns(frame: pd.DataFrame, pool: StoredPool) -> pd.DataFrame:
    """The frame under the project's headers, if it has enough of them."""
    layout = pool.layout
    frame = with_columns(frame, layout)
    pool.check_vectors(frame)
    if layout.id is not None and layout.id not in frame:
        raise InputError(f"The new rows lack the id column {layout.id!r}.")
    if not set(frame).intersection(pool.used_columns or layout.guesses):
        raise InputError(
            f"The new rows have the columns {examples(frame)}, and none that the project learns "
            f"from: {examples(pool.used_columns or layout.guesses)}."
        )
    return frame


def _with_label(pool: StoredPool, frame: pd.DataFrame, labels: list[str], target: Target) -> Layout:
    """The layout, with the label columns that were named for this file."""
    if not labels:
        return pool.layout
    names = creation.label_columns(labels, frame, target)
    for name in names:
        if name in pool.used_columns or pool.layout.special.get(name, "label") != "label":
            raise InputError(
                f"Column {name!r} has another use in the project, so it holds no labels."
            )
    uses = creation.label_uses(names)
    return replace(pool.layout, label=uses["label"], tag_columns=uses.get("tag_columns", ()))


def _not_stored(layout: Layout, table: pa.Table, labels: list[str]) -> list[str]:
    """The new columns that are no part of the rows: labels, and those that we wrote."""
    known, names = set(layout.columns), table.column_names
    plain = {name.removeprefix("fewlabels:") for name in names}
    is_ours = set(OURS) <= plain or set(ENDS) <= plain
    ours = {*labels, MARK, *((*OURS, *ENDS, *prefixed(names)) if is_ours else ())}
    return [n for n in names if n not in known and (n in ours or n.startswith("fewlabels:"))]


def _known_rows(
    project: SavedLearner, old: pa.Table, new: pa.Table, given: set[str], keep_copies: bool
) -> Ints:
    """For each new row, its position if the project has it already, or else -1."""
    pool = project.pool
    layout, first = pool.layout, set(pool.first_columns)
    shared = [name for name in layout.inputs if name in given and name in first]
    # A user's own features may have been worked out again since.
    shared = [name for name in shared if not name.startswith(VECTOR_PREFIX)] or shared
    if layout.id is not None:
        ids = intake.checked_ids(new[layout.id], layout.id)
        found = project.find_ids(ids)
        rows: Ints = np.array([found.get(id, -1) for id in ids], dtype=np.intp)
        at = np.flatnonzero(rows >= 0)
        _check_same(
            old.select(shared).take(rows[at]), new.select(shared).take(at), [*np.take(ids, at)]
        )
        return rows
    if keep_copies or not shared:
        return np.full(len(new), -1)
    cells = pa.concat_tables([old, new]).select(shared).to_pandas()
    segments = project.state.history.segments
    rows = _same_rows(fingerprints(cells), segments)
    measured = [c for c in pool.columns if c.name in shared and c.kind in ("number", "date")]
    if measured and (rows < 0).any():
        from fewlabels.features.typed import typed_frame

        # Another program spells the same numbers and dates in its own way.
        before, now = cells[: len(old)], cells[len(old) :].reset_index(drop=True)
        values = (
            typed_frame(measured, before, np.arange(len(old))),
            typed_frame(measured, now, None),
        )
        cells = cells.assign(**pd.concat(values, ignore_index=True))
        by_value = _same_rows(fingerprints(cells), segments)
        rows = max(rows, by_value, key=lambda found: np.sum(found >= 0))
    if layout.vectors:
        rows = _with_like_vectors(rows, old.select(layout.vectors), new.select(layout.vectors))
    # A review counts what a second search found again, so those records are added, then merged.
    counted = (rows < 0).any() and bool(references.details(layout.columns))
    return np.full(len(new), -1) if counted else rows


def _with_like_vectors(rows: Ints, old: pa.Table, new: pa.Table) -> Ints:
    """Unpair rows whose own features differ by more than working them out again would cause."""
    moved, spread = np.zeros(len(new)), 0.0
    for name in old.column_names:
        before, now = (table[name].to_pandas().astype(float) for table in (old, new))
        moved += np.nan_to_num((now - before.to_numpy()[rows]) ** 2)
        spread += np.nan_to_num(before.var())
    return np.where(moved <= _MOST_MOVED**2 * spread, rows, -1)


def _check_same(old: pa.Table, new: pa.Table, ids: list[str]) -> None:
    for name in old.column_names:
        if old[name].equals(new[name]):
            continue
        cells = (cell_texts(as_written(table.select([name]))[name]) for table in (old, new))
        for id, before, now in zip(ids, *cells, strict=True):
            if before.strip() and now.strip() and not survives_as(before, now):
                raise InputError(
                    f"The project already has a row with id {str(id)!r}, whose {name!r} is "
                    f"{before[:60]!r}; the new one's is {now[:60]!r}. A row never changes: give "
                    "new rows ids of their own, and leave changed ones out."
                )


def _same_rows(prints: np.ndarray, segments: list[int]) -> Ints:
    """Pair the rows that follow the pool's `segments` with old ones, each with one at most.

    Where rows are often alike by chance, only a file that repeats earlier files in order is known.

    >>> _same_rows(np.array([7, 8, 9, 9, 1, 9]), [3])
    array([ 2, -1, -1])
    >>> [_same_rows(np.array([7, 7, 8, *new]), [3]) for new in ([8, 7], [7, 7, 8, 7])]
    [array([-1, -1]), array([ 0,  1,  2, -1])]
    """
    old, new = np.split(prints, [sum(segments)])
    if pd.Index(old).duplicated().mean() <= _FEW_COPIES:
        before, now = (
            pd.MultiIndex.from_arrays([some, pd.Series(some).groupby(some).cumcount()])
            for some in (old, new)
        )
        return before.get_indexer(now)
    rows, stops = np.full(len(new), -1), np.cumsum(segments)
    for start, count in zip(stops - segments, segments, strict=True):
        run = old[start : start + len(new)]
        if len(run) >= count and np.array_equal(run, new[: len(run)]):
            rows[: len(run)] = start + np.arange(len(run))
            break
    return rows


def _labels(
    history: History,
    layout: Layout,
    given: pa.Table,
    rows: Ints,
    who: str | None,
    said: dict[str, Any],
) -> tuple[list[Entry], list[str]]:
    """The entries for the table's labels, which are checked as `add` checks them; and notes."""
    target, context = history.target, file_context(history, history.classes, **said)
    if not set(layout.label_columns).intersection(given.column_names):
        return [], []
    reading = replace(context, classes=[*context.classes, *confirmed(context)])
    labels = intake.labels_in(given, given.column_names, layout, target, reading)
    if target.classes_among(labels.values()):
        # This finds slips, and classes that were not declared.
        target.typed(list(map(target.text, labels.values())), context)
    positions = rows.tolist()
    news = {
        at: label
        for at, label in labels.items()
        # A label that the row once had must not undo a later correction.
        if positions[at] not in history.withdrawn
        and label not in map(history.label_now, history.answers(positions[at]))
    }
    entries = preamble(history, news.values(), context)
    entries += answer_entries(news, positions, reading, who)
    return entries, reading.notes + _label_notes(history, entries)


def _store(project: SavedLearner, new: pa.Table, pool: StoredPool) -> None:
    ledger, settings = project.ledger, pool.settings
    extra = new.column_names[len(settings["columns"]) :]
    kinds = settings["kinds"] | dict.fromkeys(extra, "ignore")
    ledger.save_settings(
        {"columns": new.column_names, "kinds": kinds, "first_columns": pool.first_columns}
    )
    creation.store_table(ledger, new, len(pool))


def _label_notes(history: History, entries: list[Entry]) -> list[str]:
    labels: dict[int | None, Label] = {e.row: e.label for e in entries if e.kind == "label"}
    notes = [f"Took {len(labels):,} label(s) from the label column."] * bool(labels)
    if corrected := sum(row in history.labels for row in labels):
        notes.append(f"Corrected: {corrected:,}.")
    if fresh := sorted(history.target.classes_among(labels.values()).difference(history.classes)):
        notes.append(f"New {history.target.plural}: {examples(fresh, most=20)}.")
    return notes


def _unread_answers(pool: StoredPool, given: pa.Table, history: History) -> list[str]:
    others = set(given.column_names).difference(pool.layout.columns).union(pool.settings["answers"])
    frame = given.select([name for name in given.column_names if name in others]).to_pandas()
    return [
        f"Column {name!r} looks like the answers. To take its labels, append the file again with "
        f"--label {quote(name)}."
        for name in likely_answers(frame, history.classes, history.target)
    ]


def _column_notes(pool: StoredPool, old: pa.Table, given: pa.Table) -> list[str]:
    known, names = set(pool.layout.columns), set(given.column_names)
    columns = {
        "New columns, which are kept but not learned from": [
            name for name in given.column_names if name not in known
        ],
        "Columns that the new rows lack, which are blank there": [
            name for name in pool.layout.inputs if name not in names
        ],
        "Columns that are now stored in a wider type, to fit the new cells": [
            field.name for field in pool.schema if field.type != old[field.name].type
        ],
    }
    return [f"{what}: {examples(found, most=20)}." for what, found in columns.items() if found]
