"""Turn users' rows into a matrix of numbers, scaled from the pool."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fewlabels.arrays import Data, Floats, Matrix, blocks
from fewlabels.errors import InputError
from fewlabels.features.cells import Distinct
from fewlabels.features.columns import Column, read_pool, read_values
from fewlabels.features.inputs import Columns
from fewlabels.features.text import DEFAULT_EMBEDDING, embed
from fewlabels.features.typed import typed_frame
from fewlabels.features.words import fit_words, word_vectors

_FORMAT = 1
_MOST_LEVELS = 100
_CYCLE_DAYS = {"year": 365.2425, "week": 7.0, "day": 1.0}
_FARTHEST = 1e6
"""Standard deviations, beyond which a new value is clipped so that its square stays finite."""

Piece = Callable[[slice], Matrix]
"""Gives one column's part of the matrix for a block of rows."""


class Featurizer(TransformerMixin, BaseEstimator):
    """Features from numbers, categories, dates, gaps and prose, with no code of the user's.

    The result is a float32 array, or a CSR matrix for sparse input and for TF-IDF.

    Parameters
    ----------
    kinds
        Overrules how columns are read: a column's name to "number", "category", "date", "text" or
        "ignore". "number:point", "number:comma", "date:dmy" and "date:mdy" also fix the spelling.
    embedding
        The model for prose: a name on the Hugging Face hub, a folder, or "tfidf" for none.

    Attributes
    ----------
    columns_
        A `Column` for each column of the rows: its `name`, `kind` and `reason`, and the matrix
        columns `start:stop` that it became.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"id": [1, 2], "price": ["$1,000", "$3,000"], "town": ["Ayr", "Ely"]})
    >>> featurizer = Featurizer()
    >>> featurizer.fit_transform(rows).tolist()
    [[0.0, 0.0], [1.0, 1.0]]
    >>> [column.kind for column in featurizer.columns_]
    ['ignore', 'number', 'category']
    """

    def __init__(
        self, *, kinds: Mapping[Any, str] | None = None, embedding: str = DEFAULT_EMBEDDING
    ) -> None:
        self.kinds = kinds
        self.embedding = embedding

    def fit(self, X: Data, y: Any = None) -> Self:
        """Learn the kinds and the scales from the pool."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Data, y: Any = None) -> Matrix:
        """Learn from the pool and give its features, reading and embedding it once."""
        if sparse.issparse(X):
            self.columns_ = [_fit_sparse(X)]
            return self.transform(X)
        table = Columns(X)
        if not len(table) or not table.names:
            raise InputError("There are no rows, or no columns, to learn from.")
        columns, pieces, width = [], [], 0
        for column, values in read_pool(table, self.kinds):
            column.start = width
            if values is not None:
                pieces.append(self._piece(column, values, fit=True))
                width += pieces[-1](slice(0, 1)).shape[1]
            column.stop = width
            columns.append(column)
        if not pieces:
            reasons = "; ".join(f"{column.name!r} is {column.reason}" for column in columns[:5])
            raise InputError(f"No column is left to learn from: {reasons}. Give one a kind.")
        self.columns_ = columns
        return _assemble(pieces, len(table), width)

    def transform(self, X: Data) -> Matrix:
        """Give the features of new rows. Their columns may come in any order, among others."""
        check_is_fitted(self)
        if "divisors" in self.columns_[0].encoding:
            return _scale_sparse(X, self.columns_[0].encoding["divisors"])
        table = Columns(X.toarray() if sparse.issparse(X) else X)
        used = [column for column in self.columns_ if column.kind != "ignore"]
        table.match([column.name for column in self.columns_], [column.name for column in used])
        pieces = [
            self._piece(column, read_values(column, table[column.name]), fit=False)
            for column in used
        ]
        return _assemble(pieces, len(table), self.columns_[-1].stop)

    def typed(self, X: Data) -> Any:
        """Give a frame of the columns in use, as floats, dates and text, for another pipeline."""
        check_is_fitted(self)
        return typed_frame(self.columns_, X)

    def _piece(self, column: Column, values: Any, *, fit: bool) -> Piece:
        if column.kind == "text":
            return _text_piece(column, values, str(self.embedding), fit=fit)
        learn, piece = _ENCODINGS[column.kind]
        if fit:
            column.encoding = learn(values)
        return piece(values, column.encoding)

    def to_json(self) -> str:
        """Give the settings and all that was learnt, as text."""
        state: dict[str, Any] = {
            "format": _FORMAT,
            "kinds": self.kinds and {str(name): kind for name, kind in self.kinds.items()},
            "embedding": str(self.embedding),
        }
        if hasattr(self, "columns_"):
            state["columns"] = [asdict(column) for column in self.columns_]
        return json.dumps(state)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Restore what `to_json` gave."""
        featurizer = cls()
        featurizer.__setstate__({"json": text})
        return featurizer

    def __getstate__(self) -> dict[str, Any]:
        # As one string, the state needs no trusted types in a skops file.
        return {"json": self.to_json()}

    def __setstate__(self, packed: dict[str, Any]) -> None:
        state = json.loads(packed["json"])
        if state.get("format") != _FORMAT:
            raise InputError("These features were saved by another version of fewlabels.")
        self.kinds, self.embedding = state["kinds"], state["embedding"]
        if "columns" in state:
            self.columns_ = [Column(**column) for column in state["columns"]]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _assemble(pieces: list[Piece], count: int, width: int) -> Matrix:
    if any(sparse.issparse(piece(slice(0, 0))) for piece in pieces):
        parts = [sparse.csr_matrix(piece(slice(0, count)), dtype=np.float32) for piece in pieces]
        return sparse.hstack(parts, format="csr")
    matrix = np.empty((count, width), np.float32)
    for block in blocks(count, 4_096):
        start = 0
        for piece in pieces:
            part = piece(block)
            matrix[block, start : start + part.shape[1]] = part
            start += part.shape[1]
    return matrix


def _learn_number(values: Floats) -> dict[str, Any]:
    values = values.astype(np.float64)
    finite = np.isfinite(values)
    gaps = bool(np.isnan(values).any())
    present = values if finite.all() else values[finite]
    low, high = (float(present.min()), float(present.max())) if len(present) else (0.0, 0.0)
    # Dividing first keeps the squares of huge numbers finite.
    size = max(abs(low), abs(high)) or 1.0
    present = present / size if len(present) else np.zeros(1)
    fill = float(present.mean()) * size
    if ((values == low) | (values == high) | ~finite).all():
        centre, spread = low, high - low  # Two values are a category: 0 and 1.
    else:
        centre, spread = fill, float(present.std()) * size
    return {
        "centre": centre,
        "spread": spread or 1.0,
        "fill": fill,
        "range": [low, high],
        "gaps": gaps,
    }


def _number_piece(values: Floats, learnt: dict[str, Any]) -> Piece:
    """Standardise. A gap takes the mean and is flagged; an infinity takes the pool's extreme."""
    low, high = learnt["range"]

    def piece(block: slice) -> Floats:
        part = values[block].astype(np.float64)
        gaps = np.isnan(part)
        if not np.isfinite(part).all():
            part = np.nan_to_num(part, nan=learnt["fill"], posinf=high, neginf=low)
        part = ((part - learnt["centre"]) / learnt["spread"]).clip(-_FARTHEST, _FARTHEST)
        return np.column_stack([part, gaps]) if learnt["gaps"] else part[:, None]

    return piece


def _learn_date(days: Floats) -> dict[str, Any]:
    """Keep the cycles that the dates go round at least once, and in which they differ."""
    learnt = _learn_number(days)
    low, high = learnt["range"]
    present = days[np.isfinite(days)]
    learnt["cycles"] = [
        length
        for length in _CYCLE_DAYS.values()
        if high - low >= 0.9 * length and np.ptp(present % length) > 1e-6
    ]
    return learnt


def _date_piece(days: Floats, learnt: dict[str, Any]) -> Piece:
    time = _number_piece(days, learnt)

    def piece(block: slice) -> Floats:
        angles = days[block, None] * (2 * np.pi / np.array(learnt["cycles"]))
        return np.hstack([time(block), np.nan_to_num(np.hstack([np.sin(angles), np.cos(angles)]))])

    return piece


def _learn_category(distinct: Distinct) -> dict[str, Any]:
    """Give the commonest values a matrix column each; the others share one, as do the gaps."""
    counts = distinct.counts()
    commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    if len(counts) > _MOST_LEVELS:
        commonest = commonest[counts[commonest] > 1]
    return {
        "levels": sorted(distinct.values.take(commonest).to_pylist()),
        "others": len(commonest) < len(counts),
        "gaps": bool((distinct.codes < 0).any()) or not len(counts),
    }


def _category_piece(distinct: Distinct, learnt: dict[str, Any]) -> Piece:
    levels = learnt["levels"]
    width = len(levels) + learnt["others"] + learnt["gaps"]
    # The last line is for what the pool never had, and is equally far from all that it had.
    lines = np.eye(width + 1, width, dtype=np.float32)
    if width == 2:
        lines = np.array([[0.0], [1.0], [0.5]], np.float32)
    known = pc.index_in(distinct.values, pa.array(levels, distinct.values.type))
    known = known.fill_null(len(levels) if learnt["others"] else width).to_numpy()
    line_of_value = np.append(known, width - learnt["gaps"])
    return lambda block: lines[line_of_value[distinct.codes[block]]]


def _text_piece(column: Column, distinct: Distinct, model: str, *, fit: bool) -> Piece:
    """Give each text a vector of length one, and a gap zeros."""
    texts = distinct.values.to_pylist()
    if model.lower() == "tfidf":
        if fit:
            column.encoding, words = fit_words(texts)
        else:
            words = word_vectors(texts, column.encoding)
        words = sparse.vstack([words, sparse.csr_matrix((1, words.shape[1]))], format="csr")
        return lambda block: words[distinct.codes[block]]
    vectors = embed(texts or [""], model)
    if not fit and vectors.shape[1] != column.stop - column.start:
        raise InputError(f"The embedding model {model!r} is not the one that read the pool.")
    return lambda block: vectors[distinct.codes[block]] * (distinct.codes[block, None] >= 0)


_ENCODINGS: dict[str, tuple[Callable[[Any], dict[str, Any]], Callable[[Any, Any], Piece]]] = {
    "number": (_learn_number, _number_piece),
    "date": (_learn_date, _date_piece),
    "category": (_learn_category, _category_piece),
}


def _finite_csr(rows: Data) -> Matrix:
    matrix = sparse.csr_matrix(rows, dtype=np.float32, copy=True)
    np.nan_to_num(matrix.data, copy=False, posinf=0, neginf=0)
    return matrix


def _fit_sparse(rows: Matrix) -> Column:
    """Shrink the columns that exceed 1. Weights such as TF-IDF are left as the user made them."""
    if not min(rows.shape):
        raise InputError("There are no rows, or no columns, to learn from.")
    matrix = _finite_csr(rows)
    largest = np.ones(matrix.shape[1], np.float32)
    np.maximum.at(largest, matrix.indices, np.abs(matrix.data))
    encoding = {"divisors": largest.tolist()}
    return Column("matrix", "number", "a sparse matrix", stop=len(largest), encoding=encoding)


def _scale_sparse(rows: Data, divisors: list[float]) -> Matrix:
    shape = rows.shape if sparse.issparse(rows) else np.shape(rows)
    if len(shape) != 2 or shape[1] != len(divisors):
        raise InputError(
            f"The pool has {len(divisors):,} columns; the new rows have shape {shape}."
        )
    matrix = _finite_csr(rows)
    matrix.data /= np.asarray(divisors, np.float32)[matrix.indices]
    return matrix
