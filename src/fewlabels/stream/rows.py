"""Rows as the compiled code takes them, and the checks on the way in."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np

from fewlabels._arrays import Data, Floats, Ints, Matrix, blocks
from fewlabels.errors import InputError


def frozen(array: Any, dtype: Any) -> Any:
    """A contiguous read-only view. Numba would compile again for each other kind of array."""
    view = np.ascontiguousarray(array, dtype).view()
    view.setflags(write=False)
    return view


NO_COLUMNS = frozen([], np.uint32)
NO_STARTS = frozen([], np.int64)


class Rows(NamedTuple):
    """A block in CSR form. Dense rows have `values` alone."""

    values: Floats
    columns: Ints
    starts: Ints
    width: int


def is_sparse(X: Data) -> bool:
    # Whoever holds a sparse matrix has imported SciPy's module; nobody else should wait for it.
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(X)


def packed(X: Matrix, *, single: bool = False) -> Rows:
    dtype = np.float32 if single else np.float64
    if not isinstance(X, np.ndarray):
        columns = X.indices.astype(np.int32, copy=False).view(np.uint32)
        starts = frozen(X.indptr, np.int64)
        return Rows(frozen(X.data, dtype), frozen(columns, np.uint32), starts, X.shape[1])
    return Rows(frozen(X, dtype).reshape(-1), NO_COLUMNS, NO_STARTS, X.shape[1])


def needs_copy(X: Matrix) -> bool:
    """Whether `packed` would copy the values."""
    return X.dtype not in (np.float64, np.float32) or not (is_sparse(X) or X.flags.c_contiguous)


def dense(X: Matrix) -> Floats:
    return np.asarray(X.toarray() if is_sparse(X) else X, np.float64)


def widened(X: Matrix, width: int) -> Matrix:
    """The same rows with columns of zeros added."""
    if X.shape[1] == width:
        return X
    if is_sparse(X):
        return type(X)((X.data, X.indices, X.indptr), shape=(X.shape[0], width))
    return np.pad(X, ((0, 0), (0, width - X.shape[1])))


def as_matrix(X: Data, first: int = 0) -> Matrix:
    """Rows of numbers as an array or a CSR matrix. Messages count rows from `first`."""
    if isinstance(X, list | tuple) and len(X) and hasattr(X[0], "__len__"):
        for row, cells in enumerate(X):
            if np.size(cells) != np.size(X[0]):
                raise wrong_width(first + row, np.size(cells), np.size(X[0]))
    matrix = X.tocsr() if is_sparse(X) else np.asarray(X)
    if matrix.dtype.kind == "c":
        raise InputError("Complex data not supported: rows must hold real numbers.")
    if matrix.dtype.kind not in "fiub":
        try:
            matrix = (
                X.to_numpy(float, na_value=np.nan)
                if hasattr(X, "columns")
                else matrix.astype(float)
            )
        except ValueError as error:
            raise InputError(
                f"Rows must hold numbers only ({error}). Encode other columns first, for example "
                "with fewlabels.Featurizer, or use `fewlabels stream`."
            ) from error
    if matrix.ndim != 2:
        raise InputError(
            f"Expected a table of rows, not an array of shape {matrix.shape}. "
            "Reshape your data, with X.reshape(1, -1) for one row."
        )
    if not matrix.shape[1]:
        raise InputError(
            f"Found 0 feature(s) (shape={matrix.shape}) while a minimum of 1 is required."
        )
    return matrix


def wrong_width(row: int, width: int, expected: int) -> InputError:
    return InputError(
        f"Row {row} has the wrong width: X has {width} features, "
        f"but StreamClassifier is expecting {expected} features as input."
    )


def not_finite(row: int) -> InputError:
    return InputError(f"Row {row} holds NaN or infinity. Fill in the value, or leave the row out.")


def check_finite(X: Matrix, first: int = 0) -> None:
    if is_sparse(X):
        finite = np.isfinite(X.data)
        if not finite.all():
            raise not_finite(first + int(np.searchsorted(X.indptr, finite.argmin(), "right")) - 1)
        return
    for block in blocks(len(X)):
        finite = np.isfinite(X[block])
        if not finite.all():
            raise not_finite(first + block.start + int(finite.all(axis=1).argmin()))
