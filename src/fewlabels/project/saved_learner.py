"""A learner on an open project file: its rows by id, its columns and its counts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd

from fewlabels._arguments import checked_rows
from fewlabels._arrays import Ints, Label
from fewlabels.errors import InputError, examples, unknown_name
from fewlabels.io import parts
from fewlabels.io.names import column_named
from fewlabels.labels.spelling import as_class, is_skip
from fewlabels.learner import Learner
from fewlabels.project import creation
from fewlabels.project.ledger import Ledger, SavedHistory
from fewlabels.project.results import Results
from fewlabels.project.stored import StoredPool
from fewlabels.state.answers import is_disputed
from fewlabels.state.history import Entry
from fewlabels.state.state import positions

_LEFT_OUT = {
    "answers": "left out: looks like the answers",
    "details": "left out: describes the record, not its subject",
    "exported": "left out: added by the export",
}


@dataclass(frozen=True)
class Counts:
    """How many rows are in the pool, and in which state. `rows` leaves out the withdrawn."""

    rows: int
    labeled: int
    pending: int
    skipped: int
    withdrawn: int
    finished: bool


@dataclass(frozen=True)
class ColumnUse:
    """How a column was read. `kind` is one of `Featurizer`'s, or a special use.

    Those are "id", "label", "guess" and a guess's "confidence".
    """

    name: str
    kind: str
    reason: str = ""


class SavedLearner(Learner):
    """The part of `Project` on which its imports and exports are built."""

    def __init__(
        self,
        path: str | PathLike[str],
        *,
        model: Any = None,
        strategy: str | Callable[..., Any] | None = None,
    ) -> None:
        self.path = Path(path)
        self.ledger = Ledger(self.path)
        self.notes: list[str] = []
        self._own = model, strategy
        try:
            with self.ledger.transaction(writing=False):
                self._load(SavedHistory(self.ledger, lambda: self._load(self._state.history)))
        except BaseException:
            self.close()
            raise

    def _load(self, history: Any) -> None:
        pool = creation.open_pool(self.ledger)
        saved, (model, strategy) = pool.settings, self._own
        strategy = saved["strategy"] if strategy is None else strategy
        self._start(pool, history, model, strategy, saved["debias"], saved["audit"], saved["seed"])
        # Nothing tells whether a user's own model or strategy is the same as last time.
        if all(own is None for own in self._own):
            self._state.keeper = Results(self.ledger, history, pool.identity)

    def close(self) -> None:
        """Let go of the file. Nothing is left to save."""
        self.ledger.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def pool(self) -> StoredPool:
        """The stored rows. It is for the package's own use, and may change."""
        pool = self.state.pool
        assert isinstance(pool, StoredPool)
        return pool

    def ids(self, rows: Any) -> list[str]:
        """The ids of rows: the id column's values, or else their positions, counted from 0."""
        rows = checked_rows(rows, len(self.pool))
        if self.pool.layout.id is None:
            return [str(row) for row in rows]
        found = self.ledger.ids_of(rows)
        return [found[row] for row in rows]

    def find_ids(self, ids: Sequence[str]) -> dict[str, int]:
        """The position of each of `ids` that the project has."""
        if self.pool.layout.id is not None:
            return self.ledger.rows_of(ids)
        count = len(self.pool)
        numbers = {id: int(id) for id in ids if id.isascii() and id.isdigit() and len(id) < 19}
        return {id: row for id, row in numbers.items() if row < count and str(row) == id}

    def positions(self, ids: Iterable[Any]) -> Ints:
        """The positions of the rows with these ids, for `tell`."""
        texts = [str(id) for id in ids]
        found = self.find_ids(texts)
        if unknown := [id for id in texts if id not in found]:
            raise InputError(f"The project has no row with id {examples(unknown)}.")
        return positions([found[id] for id in texts])

    def table(self, rows: Any) -> pd.DataFrame:
        """Rows as they came, with the columns that someone labelling them should see."""
        pool = self.pool
        rows = positions(checked_rows(rows, len(pool)))
        hidden = self._state.history.hidden_columns
        shown = [name for name in pool.layout.shown if name not in hidden]
        return parts.as_written(pool.table(rows, shown)).set_axis(rows)

    @contextmanager
    def snapshot(self) -> Iterator[Self]:
        """Let all that is read within describe one moment, whatever others write meanwhile."""
        with self.state.history.held():
            yield self

    @property
    def counts(self) -> Counts:
        """The numbers of `rows`, `labeled`, `pending`, `skipped` and `withdrawn`; `finished`."""
        with self.snapshot():
            past = self._state.history
            states = past.labels, past.pending, past.skipped, past.withdrawn
            labeled, pending, skipped, withdrawn = map(len, states)
            return Counts(past.size, labeled, pending, skipped, withdrawn, self.finished)

    @property
    def classes(self) -> list[Label]:
        """Every class that is declared, in use or guessed, sorted, as plain values."""
        return self.state.classes

    @property
    def declared_classes(self) -> list[Label]:
        """The declared classes, in their order. If there are none, any label is welcome."""
        return list(self.state.history.declared)

    def class_counts(self) -> Counter[Label]:
        """How many labelled rows have each class or tag, the unused among them."""
        history = self._having("list of classes").history
        counts = Counter(dict.fromkeys(self.classes, 0))
        counts.update(
            c for label in history.labels.values() for c in history.target.classes_in(label)
        )
        return counts

    def label_text(self, label: Label) -> str:
        """A label as it is written in a cell."""
        return self._state.target.text(label)

    def known_label(self, text: str) -> Label:
        """What to `tell` for a typed answer, which must name no new class or tag."""
        state = self.state
        if state.target.numeric:
            labels = [None if is_skip(text) else text]  # Telling it notes its unit.
        elif not (classes := state.classes):
            raise InputError(
                f"There are no {state.target.plural} yet. Declare them: `fewlabels classes --add`."
            )
        else:
            is_one = state.target.exclusive
            labels = [as_class(text, classes)] if is_one else state.target.checked([text], classes)
            if new := state.target.classes_among(labels).difference(classes):
                raise unknown_name(state.target.singular, min(new), classes)
        if labels[0] is None:
            raise InputError(f"{text!r} is no label.")
        return labels[0]

    @property
    def unit(self) -> str | None:
        """The unit in which numbers have been typed, if any has."""
        history = self.state.history
        return history.notation.get("unit") if history.labels else None

    @property
    def id_column(self) -> str | None:
        """The column that holds the ids, if there is one."""
        return self.pool.layout.id

    @property
    def picture_folder(self) -> Path | None:
        """The folder from which the paths of the rows' pictures start, if they have any."""
        return self.pool.picture_folder

    @property
    def columns(self) -> list[ColumnUse]:
        """How each of your columns was read: its `name`, its `kind` and the `reason`."""
        pool = self.pool
        layout, vectors = pool.layout, set(pool.layout.vectors)
        uses = [ColumnUse(c.name, c.kind, c.reason) for c in pool.columns]
        for setting, why in _LEFT_OUT.items():
            uses += [ColumnUse(name, "ignore", why) for name in pool.settings.get(setting, [])]
        uses += [ColumnUse(name, kind) for name, kind in layout.special.items()]
        if layout.id and layout.id_is_picture:
            uses.append(ColumnUse(layout.id, "picture", "also the id"))
        by_name = {use.name: use for use in uses}
        return [by_name[name] for name in layout.columns if name not in vectors]

    def column(self, name: str) -> pd.Series:
        """One column's cells as they came, indexed by position."""
        pool = self.pool
        name = column_named(name, list(pool.layout.written(pool.layout.columns)))
        return pool.table(slice(None), [name])[name].to_pandas().rename(name)

    def withdraw(self, rows: Any) -> None:
        """Take rows out of the pool: out of batches, training, figures and exports.

        They keep their positions and ids, and `restore` brings them back with their labels.
        """
        history = self._state.history
        with history.writing() as entries:
            rows = dict.fromkeys(checked_rows(rows, sum(history.segments)))
            entries += [Entry("withdraw", row) for row in rows if row not in history.withdrawn]
            if len(entries) == history.size:
                raise InputError("That would leave no row in the pool.")

    def restore(self, rows: Any) -> None:
        """Put withdrawn rows back."""
        history = self._state.history
        with history.writing() as entries:
            rows = dict.fromkeys(checked_rows(rows, sum(history.segments)))
            entries += [Entry("restore", row) for row in rows if row in history.withdrawn]

    @property
    def withdrawn(self) -> Ints:
        """The positions of the rows that are out of the pool."""
        return positions(sorted(self.state.history.withdrawn))

    def remove_class(self, label: Label) -> None:
        """Remove a class that no row has. To empty one, merge it with `rename_class`."""
        history = self._having("list of classes").history
        with history.writing() as entries:
            noun = history.target.singular
            if label not in self.classes:
                raise unknown_name(noun, label, self.classes)
            if label not in history.classes:
                raise InputError(
                    f"Only the guesses name {label!r}. Merge it into another class by renaming "
                    "it, or make the project with a list of classes that leaves it out."
                )
            if count := self.class_counts()[label]:
                raise InputError(
                    f"{count:,} row(s) have the {noun} {label!r}. Correct them first, or merge it "
                    f"into another {noun} by renaming it."
                )
            if history.pursuit and history.pursuit.wanted == label:
                raise InputError(f"The goal is to find {label!r}. Clear the goal first.")
            entries.append(Entry("remove", label=label))

    def _rows(self, rows: Any) -> list[int]:
        rows = super()._rows(rows)
        if gone := [row for row in rows if row in self._state.history.withdrawn]:
            raise InputError(f"Rows {examples(self.ids(gone))} are withdrawn. Restore them first.")
        return rows

    def disagreements(self) -> dict[int, dict[str | None, Label]]:
        """Each person's label, for rows where people differ. The latest counts until `settle`.

        Any two different numbers disagree. Tags do only over those that both people could give.
        """
        history = self.state.history
        votes = {row: history.votes[row] for row in sorted(history.labels)}
        return {
            row: {who: history.target.given(label) for who, label in given.items()}
            for row, given in votes.items()
            if len(set(given.values())) > 1 and is_disputed(history, row)
        }

    def settle(self, rows: Any, labels: Any, *, who: str | None = None) -> None:
        """Give rows their final labels, which ends any disagreement about them."""
        with self._state.history.writing() as entries:
            told = self._label_entries(rows, labels, who)
            entries += [e if e.row is None else e._replace(detail=_settling(e)) for e in told]


def _settling(entry: Entry) -> dict[str, Any]:
    return (entry.detail or {}) | {"settles": True}
