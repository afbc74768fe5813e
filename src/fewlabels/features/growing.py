"""Features for rows that go by once: new categories and words get new columns as they turn up.

Columns are read, and prose is embedded, as in pools. Numbers are left in their own units, since the
stream learner scales them as it goes.
"""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from scipy import sparse

from fewlabels._arrays import Floats, Ints, Matrix
from fewlabels.errors import InputError, unknown_name
from fewlabels.features.columns.cells import Distinct, folded, texts
from fewlabels.features.columns.column import Column
from fewlabels.features.columns.inputs import Columns
from fewlabels.features.columns.kinds import read_pool
from fewlabels.features.columns.reading import read_values
from fewlabels.features.encoders.pieces import Settings
from fewlabels.features.encoders.text import counts_words, encode_texts

DECIDING_ROWS = 2000
"""The kinds of the columns are decided on this many rows."""

# Past these, values share columns by their hashes, which keeps memory constant.
_OWN_LEVELS, _SHARED_LEVELS, _WORD_COLUMNS = 200, 2**10, 2**18
_CYCLE_DAYS = np.array([1, 7, 365.2425])
_WIDEST_DENSE = 1024
_WORD_BREAK = r"[^\pL\pM\pN]+"
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])"

Entries = tuple[Ints, Ints]
"""The rows and the matrix columns of some ones."""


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
        features._slots = {key: slot for slot, key in enumerate(state["slots"])}
        return features

    def _slot(self, name: str, what: str) -> int:
        return self._slots.setdefault(f"{name}\0{what}", len(self._slots))

    def _of_kind(self, *kinds: str) -> list[Column]:
        return [column for column in self.columns.values() if column.kind in kinds]

    def _embeds(self, column: Column) -> bool:
        return column.kind == "text" and not counts_words(self.embedding)

    def _is_vector(self, column: Column) -> bool:
        return column.kind == "vector" or self._embeds(column)

    def vectors(self) -> list[tuple[int, int]]:
        """The ranges of matrix columns that are compared whole, such as a text's embedding."""
        return [
            (self._slot(column.name, str(start)), self._slot(column.name, str(stop - 1)) + 1)
            for column in filter(self._is_vector, self.columns.values())
            for start, stop in column.blocks
        ]

    def _read(self, column: Column, table: Columns) -> Any:
        values: Any = read_values(column, table)
        if self._embeds(column):
            return encode_texts(column, values, Settings(False, self.embedding))(slice(None))
        return values

    def _decide(self, frame: pd.DataFrame) -> None:
        table, kinds = Columns(frame), {}
        for name in table.names:
            values = folded(texts(table[name])).values
            if name in self.kinds and (len(values) or self.kinds[name] == "ignore"):
                kinds[name] = self.kinds[name]
            elif not len(values):
                frame = frame.drop(columns=name)
            elif len(values) == 1:
                # In a pool such a column is left out, but a stream's may start to vary.
                is_number = pd.to_numeric(pd.Series(values.to_pylist()), errors="coerce").notna()
                kinds[name] = "number" if is_number.all() else "category"
        read = read_pool(Columns(frame), kinds)
        for column, values in read:
            if self._embeds(column):
                assert isinstance(values, Distinct)
                piece = encode_texts(column, values, Settings(True, self.embedding, read))
                values = piece(slice(0, 1))
            if isinstance(values, np.ndarray) and values.ndim == 2:
                column.stop = values.shape[1]
            elif isinstance(values, np.ndarray):
                finite = values[np.isfinite(values)]
                column.encoding = {"fill": float(np.median(finite)) if len(finite) else 0.0}
            if column.kind == "picture":
                column = Column(column.name, "ignore", "left out: a stream takes no pictures")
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
        if undecided := [name for name in self.names if name not in self.columns]:
            cells = {name: table.series(name).iloc[:DECIDING_ROWS] for name in undecided}
            self._decide(pd.DataFrame(cells))
        if len(self._of_kind("ignore")) == len(self.names):
            raise InputError("No column is left to learn from. Give one a kind with --kind.")
        measured = self._of_kind("number", "date")
        numbers = np.empty((len(table), len(measured)), order="F")
        for position, column in enumerate(measured):
            numbers[:, position] = _read_numbers(column, table, first)
        others = [(c, self._read(c, table)) for c in self._of_kind("category", "text", "vector")]
        return self._assemble(numbers, others)

    def takes_plain_numbers(self) -> bool:
        """Whether `transform_numbers` gives what `transform` would."""
        columns = self._of_kind("number", "ignore")
        return len(columns) == len(self.names) and all(c.style != "comma" for c in columns)

    def transform_numbers(self, numbers: Floats, names: list[str]) -> Matrix:
        """As `transform`, for finite numbers and NaN under these names. They are overwritten."""
        used = [column.name for column in self._of_kind("number")]
        if used != names:
            numbers = numbers[:, [names.index(name) for name in used]]
        return self._assemble(numbers, [])

    def _assemble(self, numbers: Floats, others: list[tuple[Column, Any]]) -> Matrix:
        measured = self._of_kind("number", "date")
        slots, parts = [self._slot(column.name, "") for column in measured], [numbers]
        for position, column in enumerate(measured):
            if column.kind == "date":
                angles = 2 * np.pi * (numbers[:, [position]] / _CYCLE_DAYS % 1)
                parts.append(np.nan_to_num(np.hstack([np.sin(angles), np.cos(angles)])))
                slots += [self._slot(column.name, f"cycle {k}") for k in range(6)]
        for column, vectors in others:
            if self._is_vector(column):
                parts.append(vectors)
                slots += [self._slot(column.name, str(k)) for k in range(column.stop)]
        # Less its usual value, a gap or a column that starts late can be 0.
        numbers -= [column.encoding["fill"] for column in measured]
        ones = [
            self._words(column, values) if column.kind == "text" else self._levels(column, values)
            for column, values in others
            if not self._is_vector(column)
        ]
        if (gaps := np.isnan(numbers)).any():
            numbers[gaps] = 0
            for position in np.flatnonzero(gaps.any(axis=0)).tolist():
                rows = np.flatnonzero(gaps[:, position])
                ones.append((rows, np.full(len(rows), self._slot(measured[position].name, "gap"))))
        values = np.hstack(parts) if len(parts) > 1 else numbers
        shape = len(numbers), max(len(self._slots), 1)
        if not ones and slots == list(range(shape[1])):
            return values
        words = self._of_kind("text") and counts_words(self.embedding)
        if shape[1] <= _WIDEST_DENSE + sum(c.stop for c in self._of_kind("text")) and not words:
            matrix = np.zeros(shape)
            matrix[:, slots] = values
            for entries in ones:
                matrix[entries] = 1
            return matrix
        rows, places = values.nonzero()
        data = np.concatenate([values[rows, places], *(np.ones(len(at)) for at, _ in ones)])
        where = np.hstack([(rows, np.array(slots, int)[places]), *ones])
        return sparse.csr_matrix((data, tuple(where)), shape=shape)

    def _levels(self, column: Column, distinct: Distinct) -> Entries:
        slots = []
        for value in distinct.values.to_pylist():
            key = f"={value}"
            if f"{column.name}\0{key}" not in self._slots:
                if column.encoding.get("levels", 0) < _OWN_LEVELS:
                    column.encoding["levels"] = column.encoding.get("levels", 0) + 1
                else:
                    key = f"#{zlib.crc32(value.encode()) % _SHARED_LEVELS}"
            slots.append(self._slot(column.name, key))
        gap = self._slot(column.name, "gap") if (distinct.codes < 0).any() else 0
        return np.arange(len(distinct.codes)), distinct.spread(slots, gap).astype(int)

    def _words(self, column: Column, distinct: Distinct) -> Entries:
        spaced = pc.replace_substring_regex(pc.utf8_lower(distinct.values), _UNSPACED, r" \1 ")
        lists = pc.split_pattern_regex(spaced, _WORD_BREAK)
        words = lists.flatten().dictionary_encode()
        hashes = [
            zlib.crc32(word.encode()) % _WORD_COLUMNS for word in words.dictionary.to_pylist()
        ]
        slots = np.array([self._slot(column.name, f"#{each}") for each in hashes], int)
        where = pc.list_parent_indices(lists).to_numpy(), slots[words.indices.to_numpy()]
        # The last line, which is empty, is for the gaps.
        shape = len(lists) + 1, len(self._slots) + 1
        counts = sparse.csr_matrix((np.ones(len(words)), where), shape=shape)
        return counts[distinct.codes].nonzero()


def _read_numbers(column: Column, table: Columns, first: int) -> Floats:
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
