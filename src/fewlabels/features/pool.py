"""The rows to choose from, as the user gave them and as features."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fewlabels._arrays import Data, Floats, Ints, Matrix, blocks
from fewlabels._parallel import one_thread, threaded
from fewlabels._progress import track
from fewlabels.errors import InputError, examples
from fewlabels.features.copies import find_originals

if TYPE_CHECKING:
    from fewlabels.features.table import TableEncoder
    from fewlabels.io.layout import Layout
    from fewlabels.labels.guesses import Guesses

_LEAST_BLOCK, _BLOCK = 1_024, 16_384


def as_data(X: Data) -> Data:
    """Give rows as a frame, an array (of one dimension for texts) or a CSR matrix."""
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "tocsr"):
        return X.tocsr()
    if isinstance(X, str | bytes | dict) or not hasattr(X, "__len__"):
        raise InputError(
            f"Expected a data frame, an array, a sparse matrix or a list of texts, "
            f"not a {type(X).__name__}."
        )
    if hasattr(X, "to_pandas"):
        return as_data(X.to_pandas())
    if isinstance(X, list | tuple) and X and isinstance(X[0], dict):
        return pd.DataFrame(X)
    array = X if isinstance(X, np.ndarray) else pd.DataFrame(X).to_numpy()
    if np.ndim(X[:1]) == 1:
        return array.reshape(-1, 1) if array.dtype.kind in "biuf" else array.reshape(-1)
    return np.asarray(array)


def as_texts(X: Data) -> Data:
    """The texts of a one-column table, or of a list. A gap is an empty text.

    >>> as_texts(pd.DataFrame({"note": ["late", None]})).tolist()
    ['late', '']
    """
    frame = pd.DataFrame(X)
    if frame.shape[1] != 1:
        raise InputError(
            f"The model starts by reading one text a row, but the rows have the columns "
            f"{examples(frame.columns)}. Give it one, or pick one with a ColumnTransformer."
        )
    return frame.iloc[:, 0].to_numpy(dtype=object, na_value="")


def take(X: Data, rows: Ints | slice) -> Data:
    """Rows of `X` by position."""
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def scan_blocks(count: int, *, threads: bool) -> list[slice]:
    """The blocks in which rows are scored. For threads, even a few rows are cut into several."""
    size = int(np.clip(count // 8, _LEAST_BLOCK, _BLOCK)) if threads else _BLOCK
    return list(blocks(count, size))


def joined_results(
    function: Callable[[Any], Floats], parts: Iterable[Any], *, threads: bool
) -> Floats:
    """The function's results on each part, one below the other."""
    if not threads:
        return np.concatenate(list(map(function, parts)))
    # Set from several threads at once, the limit would not be taken back.
    with one_thread():
        return np.concatenate(list(threaded(function, parts)))


class Pool:
    """Rows in memory. Features are computed on first use, as a user's pipeline may need none."""

    _guesses: Guesses | None = None

    def __init__(
        self,
        X: Data,
        featurizer: TableEncoder | None = None,
        guesses: Any = None,
        guess_confidence: Any = None,
    ) -> None:
        self._data = as_data(X)
        self._unfitted = featurizer
        if guesses is not None or guess_confidence is not None:
            from fewlabels.labels.guesses import read_guesses

            self._guesses = read_guesses(guesses, guess_confidence, len(self))
        if not len(self) or (0 in self._data.shape and self._guesses is None):
            raise InputError(f"The pool needs rows and columns; its shape is {self._data.shape}.")

    def __len__(self) -> int:
        return int(self._data.shape[0])

    def rows(self, positions: Ints | slice) -> Data:
        """Rows as a user's pipeline takes them."""
        return take(self._data, positions)

    def alike(self, X: Data) -> Data:
        """New rows in the form of `rows`, with the pool's columns in the pool's order."""
        X, ours = as_data(X), self.rows(slice(0, 1))
        if isinstance(ours, pd.DataFrame) and isinstance(X, pd.DataFrame):
            if missing := [name for name in ours.columns if name not in X.columns]:
                raise InputError(f"The new rows lack these columns: {examples(missing, most=20)}.")
            return X[ours.columns]
        if {X.shape[1:], ours.shape[1:]} == {(), (1,)}:  # A list of texts is a single column.
            X = np.asarray(X).reshape(-1, *ours.shape[1:])
        if X.shape[1:] != ours.shape[1:]:
            raise InputError(
                f"Each new row has shape {X.shape[1:]}, but the pool's have {ours.shape[1:]}."
            )
        return pd.DataFrame(X, columns=ours.columns) if isinstance(ours, pd.DataFrame) else X

    def new_features(self, X: Data) -> Matrix:
        """New rows in the form of `features`."""
        return self.featurizer.transform(as_data(X))

    def embedded(self, texts: list[str]) -> Floats:
        """Vectors for a few texts, by the model that read the pool's."""
        return self.featurizer.embed(texts)

    def kept(self, name: str, compute: Callable[[], Any], key: str = "") -> Any:
        """Arrays or stored parts that follow from the rows and `key`. A project keeps them."""
        return compute()

    def scan(
        self,
        function: Callable[..., Any],
        rows: Ints,
        *,
        features: bool,
        threads: bool = False,
        beside: Callable[[Ints], tuple[Any, ...]] | None = None,
    ) -> Floats:
        """Apply a function to the features of `rows`, or to the rows themselves, block by block.

        `threads` says that the function can be called on several blocks at once. `beside` gives
        its further arguments, from the positions of a block's rows.
        """
        fetch = self.features.__getitem__ if features else self.rows

        def fetched(block: slice) -> tuple[Data, Ints, Ints | slice]:
            part = rows[block]
            first, stop = int(part.min()), int(part.max()) + 1
            if stop - first <= 1.3 * len(part):
                # With few rows left out, scoring those too is cheaper than copying the others.
                return fetch(slice(first, stop)), np.arange(first, stop), part - first
            return fetch(part), part, slice(None)

        def applied(block: tuple[Data, Ints, Ints | slice]) -> Floats:
            X, positions, wanted = block
            return np.asarray(function(X, *(beside(positions) if beside else ())))[wanted]

        parts = map(fetched, track(scan_blocks(len(rows), threads=threads), "Scoring rows"))
        return joined_results(applied, parts, threads=threads)

    @property
    def guesses(self) -> Guesses | None:
        """What machines say about the rows. It is never among `rows` or `features`."""
        return self._guesses

    @property
    def guess_columns(self) -> Layout | None:
        """The columns in which new rows may bring guesses, if the pool's came in columns."""
        return None

    @property
    def has_features(self) -> bool:
        """Whether any column can be learnt from. A pool with guesses need have none."""
        return self.guesses is None or any(c.kind != "ignore" for c in self.featurizer.columns_)

    @property
    def featurizer(self) -> TableEncoder:
        """The transformer that made `features`, fitted on the pool."""
        return self._featurized[0]

    @property
    def features(self) -> Matrix:
        """Scaled numbers for every row."""
        return self._featurized[1]

    @cached_property
    def texts(self) -> pd.DataFrame:
        """The columns of prose, with "" for a gap. Nothing is embedded for this."""
        from fewlabels.features.columns.inputs import Columns
        from fewlabels.features.columns.kinds import read_pool
        from fewlabels.features.typed import typed_frame

        data = self._data
        if 0 in data.shape or (not isinstance(data, pd.DataFrame) and data.dtype.kind in "biuf"):
            return pd.DataFrame()
        kinds = None if self._unfitted is None else self._unfitted.kinds
        columns = [column for column, _ in read_pool(Columns(data), kinds)]
        typed = typed_frame(columns, data, None)
        return typed[[column.name for column in columns if column.kind == "text"]]

    @cached_property
    def originals(self) -> Ints:
        """For each row, the position of its first exact copy, which is usually its own."""
        return find_originals(self._data) if self.has_features else np.arange(len(self))

    @cached_property
    def _featurized(self) -> tuple[TableEncoder, Matrix]:
        if self._unfitted is None:
            from fewlabels.features.table import TableEncoder

            featurizer = TableEncoder()
        else:
            from sklearn.base import clone

            featurizer = clone(self._unfitted)
        if self.guesses is not None:
            featurizer.allow_empty = True
        return featurizer, featurizer.pool_features(self._data)
