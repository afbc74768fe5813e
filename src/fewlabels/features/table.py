"""Turn users' rows into a matrix of numbers, scaled from the pool."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from fewlabels._arrays import Data, Floats, Ints, Matrix, blocks
from fewlabels._parallel import threaded
from fewlabels.errors import InputError
from fewlabels.features.columns.column import Column, Values
from fewlabels.features.columns.inputs import Columns
from fewlabels.features.columns.kinds import read_pool
from fewlabels.features.columns.parsing import STYLE_WORDS
from fewlabels.features.columns.reading import read_again, read_values
from fewlabels.features.encoders.encodings import ENCODERS
from fewlabels.features.encoders.numbers import array_piece
from fewlabels.features.encoders.pieces import Piece, Settings
from fewlabels.features.encoders.rare import shareable
from fewlabels.features.encoders.sparse_rows import fit_sparse, scale_sparse
from fewlabels.features.encoders.text import (
    DEFAULT_EMBEDDING,
    column_model,
    column_vectors,
    language_notes,
    model_identity,
)
from fewlabels.features.typed import typed_frame

_FORMAT = 2
_QUOTES = re.compile(r"(?:, counting |; a full stop ).*", re.DOTALL)
_COPIED_BYTES = 2**26
_PIECE_CELLS = 2**16


class TableEncoder:
    """All that `Featurizer` does, without scikit-learn, which takes long to load."""

    def __init__(
        self,
        *,
        kinds: Mapping[Any, str] | None = None,
        embedding: str = DEFAULT_EMBEDDING,
        allow_empty: bool = False,
    ) -> None:
        self.kinds = kinds
        self.embedding = embedding
        self.allow_empty = allow_empty

    def fit(self, X: Data, y: Any = None) -> Self:
        """Learn the kinds and the scales from the pool."""
        self._fit(X)
        return self

    def fit_transform(self, X: Data, y: Any = None) -> Matrix:
        """Learn from the pool and give its features, reading and embedding it once."""
        features = self._fit(X)
        return features if sparse.issparse(X) else features[:]

    def pool_features(self, X: Data) -> Matrix:
        """`fit_transform` for the package's own use: a large array is scaled on demand."""
        large = isinstance(X, np.ndarray) and X.nbytes > _COPIED_BYTES
        return self._fit(X) if large else self.fit_transform(X)

    def transform(self, X: Data) -> Matrix:
        """Give the features of new rows. Their columns may come in any order, among others."""
        if self.columns_ and "divisors" in self.columns_[0].encoding:
            return scale_sparse(X, self.columns_[0].encoding["divisors"])
        table = Columns(X.toarray() if sparse.issparse(X) else X)
        used = [column for column in self.columns_ if column.kind != "ignore"]
        table.match([column.name for column in self.columns_], [column.name for column in used])
        settings = Settings(False, str(self.embedding))
        pieces = [ENCODERS[c.kind](c, read_values(c, table), settings) for c in used]
        return self._matrix(X, pieces, len(table))[:]

    def refit_transform(self, X: Data, *, start: int | None = None) -> Matrix:
        """Learn again from a pool that has grown, and give its features.

        Every column keeps its kind and its pretrained model, and every old row its values; scales,
        categories and words are learnt anew. The rows from `start` on are one appended file, which
        is read with its own order of day and month and its own decimal mark. `notes_` then says
        where those differ from the pool's. If this raises, the featurizer is unchanged.
        """
        table, known = Columns(X), [column.name for column in self.columns_]
        extra = [name for name in table.names if table.named and name not in known]
        table.match(known, [column.name for column in self.columns_ if column.kind != "ignore"])
        start = len(table) if start is None else start
        read = [read_again(column, table, start) for column in self.columns_]
        read += [(Column(name, "ignore", "left out: the pool lacked it"), None) for name in extra]
        features = self._encode(X, read, len(table))[:]
        self.notes_ = [
            f"Column {column.name!r} is read {STYLE_WORDS[style]} in the new rows."
            for column in self.columns_
            for first, style in column.files
            if first == start and style and style != column.style
        ]
        self.notes_ += language_notes(self.columns_, table, start)
        return features

    def _fit(self, X: Data) -> Matrix:
        if sparse.issparse(X):
            self.columns_ = [fit_sparse(X)]
            return self.transform(X)
        table = Columns(X)
        if not len(table) or not (table.names or self.allow_empty):
            raise InputError("There are no rows, or no columns, to learn from.")
        return self._encode(X, read_pool(table, self.kinds), len(table))

    def _encode(self, X: Data, read: list[tuple[Column, Values | None]], count: int) -> Matrix:
        """Fit each column's encoder, and give it its place in the matrix."""
        settings = Settings(True, str(self.embedding), read)
        columns, pieces, width = [], [], 0
        for column, values in read:
            start = width
            if values is not None:
                pieces.append(ENCODERS[column.kind](column, values, settings))
                width += pieces[-1](slice(0, 1)).shape[1]
            column.start, column.stop = start, width
            columns.append(column)
        if not pieces and not self.allow_empty:
            reasons = "; ".join(f"{column.name!r} is {column.reason}" for column in columns[:5])
            raise InputError(f"No column is left to learn from: {reasons}. Give one a kind.")
        self.columns_ = columns
        return self._matrix(X, pieces, count)

    def _matrix(self, X: Data, pieces: list[Piece], count: int) -> "_OnDemand":
        if not pieces:
            return _OnDemand([np.zeros((count, 1), np.float32).__getitem__], (count, 1))
        numbers = isinstance(X, np.ndarray) and X.dtype.kind in "iuf"
        if numbers and X.shape[1:] == (len(self.columns_),):
            pieces = [whole] if (whole := array_piece(X, self.columns_)) else pieces
        return _OnDemand(pieces, (count, self.columns_[-1].stop))

    def typed(self, X: Data, *, positions: Ints | None = None) -> Any:
        """Give a frame of the columns in use, as floats, dates and text, for another pipeline.

        For rows of the pool, `positions` has each read in the style of the file that it came in.
        """
        return typed_frame(self.columns_, X, positions)

    @property
    def embedded_columns(self) -> list[Column]:
        """The columns that a pretrained text model reads."""
        return [c for c in self.columns_ if c.kind == "text" and "terms" not in c.encoding]

    def model_identity(self) -> str:
        """Changes when the files of a pretrained model in use do; empty if there is none."""
        models = [column_model(column, str(self.embedding)) for column in self.embedded_columns]
        return "".join(map(model_identity, models[:1]))

    def embed(self, texts: list[str]) -> Floats:
        """The features that these texts would have in any of the `embedded_columns`."""
        return column_vectors(self.embedded_columns[0], texts, str(self.embedding))

    def to_json(self, *, private: bool = False) -> str:
        """Give the settings and all that was learnt, as text.

        It holds no word or category that only one row has, unless it is `private`: then the
        columns' reasons also quote their odd cells.
        """
        state: dict[str, Any] = {
            "format": _FORMAT,
            "kinds": self.kinds and {str(name): kind for name, kind in self.kinds.items()},
            "embedding": str(self.embedding),
            "allow_empty": self.allow_empty,
        }
        if hasattr(self, "columns_"):
            state["columns"] = [asdict(c if private else _shareable(c)) for c in self.columns_]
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
        if state.get("format") not in (1, _FORMAT):
            raise InputError("These features were saved by a later version of fewlabels.")
        self.kinds, self.embedding = state["kinds"], state["embedding"]
        self.allow_empty = state.get("allow_empty", False)
        if "columns" in state:
            self.columns_ = [Column(**column) for column in state["columns"]]


def _shareable(column: Column) -> Column:
    reason = _QUOTES.sub("", column.reason)
    return replace(column, reason=reason, encoding=shareable(column.encoding))


@dataclass(frozen=True)
class _OnDemand:
    """A feature matrix whose rows are worked out when they are indexed."""

    pieces: list[Piece]
    shape: tuple[int, int]
    dtype = np.dtype(np.float32)

    def __getitem__(self, rows: Ints | slice) -> Matrix:
        if any(sparse.issparse(piece(slice(0, 0))) for piece in self.pieces):
            parts = [sparse.csr_matrix(piece(rows), dtype=np.float32) for piece in self.pieces]
            return sparse.hstack(parts, format="csr")
        wanted = range(self.shape[0])[rows] if isinstance(rows, slice) else rows
        matrix = np.empty((len(wanted), self.shape[1]), np.float32)

        def fill(block: slice) -> None:
            some, start = wanted[block], 0
            for piece in self.pieces:
                part = piece(slice(some.start, some.stop) if isinstance(some, range) else some)
                matrix[block, start : start + part.shape[1]] = part
                start += part.shape[1]

        # Each piece's numbers should fit the processor's cache.
        size = np.clip(_PIECE_CELLS * len(self.pieces) // max(1, self.shape[1]), 64, 8_192)
        list(threaded(fill, blocks(len(wanted), int(size))))
        return matrix
