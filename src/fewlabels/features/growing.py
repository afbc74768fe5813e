"""Features for rows that go by once: new categories and words get new columns as they turn up.

Columns are read and encoded by the pool's code, fitted on the first rows. Each feature has a name,
and keeps the matrix column that it was given when it first occurred.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fewlabels._arrays import Floats, Matrix, blocks
from fewlabels.errors import InputError, unknown_name
from fewlabels.features.columns.cells import texts
from fewlabels.features.columns.column import Column
from fewlabels.features.columns.inputs import Columns
from fewlabels.features.columns.kinds import prose_words, read_pool
from fewlabels.features.columns.parsing import Cells
from fewlabels.features.columns.reading import read_values
from fewlabels.features.columns.vectors import as_vectors
from fewlabels.features.encoders.encodings import ENCODERS
from fewlabels.features.encoders.numbers import in_own_units
from fewlabels.features.encoders.open_ended import named_levels, named_words
from fewlabels.features.encoders.pieces import Settings
from fewlabels.features.encoders.text import counts_words

DECIDING_ROWS = 2000
"""The kinds of the columns are decided on this many rows; an empty one's, on the next so many."""

_WIDEST_DENSE = 1024
_MEASURED = {"number": ["", "gap"], "date": ["", "gap", *(f"cycle {k}" for k in range(6))]}
"""The names of these kinds' features. Dates that only rise have the last six."""


class GrowingFeatures:
    """Turns one chunk of a table after another into a matrix, which may grow wider.

    >>> features = GrowingFeatures()
    >>> features.transform(pd.DataFrame({"size": [1.5, 2.5], "town": ["Ayr", "ayr"]})).tolist()
    [[-0.5, 1.0], [0.5, 1.0]]
    >>> features.transform(pd.DataFrame({"size": [None], "town": ["Ely"]})).tolist()
    [[0.0, 0.0, 1.0, 1.0]]
    """

    def __init__(self, kinds: Mapping[str, str] | None = None, embedding: str = "tfidf") -> None:
        self.kinds, self.embedding = dict(kinds or {}), embedding
        self.names: list[str] = []
        # A column is missing here while it has been empty.
        self.columns: dict[str, Column] = {}
        self._slots: dict[str, int] = {}

    def state(self) -> dict[str, Any]:
        """Plain values, for `restored`."""
        columns = [asdict(column) for column in self.columns.values()]
        return {
            "kinds": self.kinds,
            "embedding": self.embedding,
            "names": self.names,
            "columns": columns,
            "slots": list(self._slots),
        }

    @classmethod
    def restored(cls, state: dict[str, Any]) -> GrowingFeatures:
        features = cls(state["kinds"], state.get("embedding", "tfidf"))
        features.names = state["names"]
        features.columns = {column["name"]: Column(**column) for column in state["columns"]}
        for column in features._of_kind(*_MEASURED):  # State 1 kept no more than the fill.
            column.encoding = in_own_units(column.encoding["fill"])
        features._slots = {key: slot for slot, key in enumerate(state["slots"])}
        return features

    def _slot(self, name: str, what: str) -> int:
        return self._slots.setdefault(f"{name}\0{what}", len(self._slots))

    def _of_kind(self, *kinds: str) -> list[Column]:
        return [column for column in self.columns.values() if column.kind in kinds]

    def _is_open_ended(self, column: Column) -> bool:
        return column.kind == "category" or (column.kind == "text" and counts_words(self.embedding))

    def vectors(self) -> list[tuple[int, int]]:
        """The ranges of matrix columns that are compared whole, such as a text's embedding."""
        return [
            (self._slot(column.name, str(start)), self._slot(column.name, str(stop - 1)) + 1)
            for column in self.columns.values()
            for start, stop in column.blocks
        ]

    def _decide(self, frame: pd.DataFrame) -> None:
        table, kinds = Columns(frame), {}
        for name in table.names:
            values = (cells := Cells(table[name])).folded.values
            if name in self.kinds and (len(values) or self.kinds[name] == "ignore"):
                kinds[name] = self.kinds[name]
            elif not len(values):
                frame = frame.drop(columns=name)
            elif len(values) == 1 and as_vectors(table.series(name)) is None:
                kinds[name] = _kind_of_one_value(name, cells)
        read = read_pool(Columns(frame), kinds)
        for column, values in read:
            if column.kind == "picture":
                column = Column(column.name, "ignore", "left out: a stream takes no pictures")
            elif column.kind in _MEASURED and isinstance(values, np.ndarray):
                finite = values[np.isfinite(values)]
                column.encoding = in_own_units(float(np.median(finite)) if len(finite) else 0.0)
            elif values is not None and not self._is_open_ended(column):
                piece = ENCODERS[column.kind](column, values, Settings(True, self.embedding, read))
                column.stop = piece(slice(0, 1)).shape[1]
            self.columns[column.name] = column

    def transform(self, frame: pd.DataFrame, first: int = 0) -> Matrix:
        """The features of the next rows. Messages count them from `first`."""
        table = Columns(frame)
        if not self.names:
            if unknown := [name for name in self.kinds if name not in table.names]:
                raise unknown_name("column", unknown[0], table.names)
            self.names = table.names
        left_out = {column.name for column in self._of_kind("ignore")}
        table.match(self.names, [name for name in self.names if name not in left_out])
        for block in blocks(len(table), DECIDING_ROWS):
            if undecided := [name for name in self.names if name not in self.columns]:
                self._decide(pd.DataFrame({n: table.series(n).iloc[block] for n in undecided}))
        if not (used := [column for column in self.columns.values() if column.kind != "ignore"]):
            raise InputError(
                "No column is left to learn from: each is empty or left out. Give one a kind with "
                "--kind."
            )
        return self._matrix([self._placed(c, _read(c, table, first)) for c in used])

    def takes_plain_numbers(self) -> bool:
        """Whether `transform_numbers` gives what `transform` would."""
        columns = self._of_kind("number", "ignore")
        return len(columns) == len(self.names) and all(c.style != "comma" for c in columns)

    def transform_numbers(self, numbers: Floats, names: list[str]) -> Matrix:
        """As `transform`, for finite numbers and NaN under these names. They are overwritten."""
        columns = [self.columns[name] for name in names]
        used = [at for at, column in enumerate(columns) if column.kind != "ignore"]
        gaps: Any = np.isnan(numbers).any(axis=0)
        placed = [self._placed(columns[at], numbers[:, at]) for at in used if gaps[at]]
        whole = [at for at in used if not gaps[at]]
        slots = [self._slot(names[at], "") for at in whole]
        numbers -= [column.encoding.get("centre", 0) for column in columns]
        if slots == whole and len(slots) == len(names) == len(self._slots):
            return numbers
        return self._matrix([(slots, numbers[:, whole]), *placed])

    def _placed(self, column: Column, values: Any) -> tuple[list[int], Matrix]:
        """A column's features, and their places in the matrix."""
        if column.kind == "category":
            names, part = named_levels(
                column, values, lambda name: f"{column.name}\0{name}" in self._slots
            )
        elif self._is_open_ended(column):
            names, part = named_words(values)
        else:
            piece = ENCODERS[column.kind](column, values, Settings(False, self.embedding))
            part = piece(slice(None))
            names = _MEASURED.get(column.kind, [*map(str, range(column.stop))])[-part.shape[1] :]
        if "gap" in names and not part[:, (gap := names.index("gap"))].sum():
            names, part = names[:gap] + names[gap + 1 :], part[:, np.arange(len(names)) != gap]
        return [self._slot(column.name, name) for name in names], part

    def _matrix(self, placed: list[tuple[list[int], Matrix]]) -> Matrix:
        shape = placed[0][1].shape[0], max(len(self._slots), 1)
        filled = sum(len(slots) for slots, part in placed if isinstance(part, np.ndarray))
        words = any(map(self._is_open_ended, self._of_kind("text")))
        if words or shape[1] - filled > _WIDEST_DENSE:
            whole = sparse.hstack([sparse.coo_matrix(part) for _, part in placed], "coo", float)
            places = np.array([slot for slots, _ in placed for slot in slots], int)
            return sparse.csr_matrix((whole.data, (whole.row, places[whole.col])), shape)
        matrix = np.zeros(shape, order="F")
        for slots, part in placed:
            if isinstance(part, np.ndarray):
                matrix[:, slots] = part
            else:
                cells = part.tocoo()
                matrix[cells.row, np.array(slots, int)[cells.col]] = cells.data
        return matrix


def _kind_of_one_value(name: str, cells: Cells) -> str:
    """In a pool such a column is left out, but a stream's may start to vary."""
    if cells.may_be("number"):
        return "number"
    if cells.folded.counts().sum() > 1:
        return "category"
    if cells.may_be("date"):
        return "date"
    return "text" if prose_words(name, cells.folded) else "category"


def _read(column: Column, table: Columns, first: int) -> Any:
    """As a pool's new rows are read, but a stream is too long to search for a bad number."""
    if column.kind not in _MEASURED:
        return read_values(column, table)
    try:
        values: Any = read_values(column, table)
        if not (faults := np.isinf(values)).any():
            return values
    except InputError:
        gaps: Any = read_values(replace(column, lenient=True), table)
        faults = np.isnan(gaps) & (texts(table[column.name]).codes >= 0)
    row = int(faults.argmax())
    cell = str(table[column.name][row])
    raise InputError(
        f"Row {first + row} has {cell!r} in column {column.name!r}, which holds finite "
        f"{column.kind}s. Correct or clear the cell, or pass --kind '{column.name}=category'."
    )
