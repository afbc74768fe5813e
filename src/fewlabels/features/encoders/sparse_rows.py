"""Features of rows that come as a sparse matrix, and stay one."""

import numpy as np
from scipy import sparse

from fewlabels._arrays import Data, Matrix, blocks
from fewlabels.errors import InputError
from fewlabels.features.columns.column import Column

_CELLS = 2**20


def fit_sparse(rows: Matrix) -> Column:
    """Shrink the columns that exceed 1. Weights such as TF-IDF are left as the user made them."""
    if not min(rows.shape):
        raise InputError("There are no rows, or no columns, to learn from.")
    matrix = rows.tocsr()
    largest = np.ones(matrix.shape[1], np.float32)
    for cells in blocks(matrix.nnz, _CELLS):
        np.maximum.at(largest, matrix.indices[cells], np.abs(_finite(matrix.data[cells])))
    encoding = {"divisors": largest.tolist()}
    return Column("matrix", "number", "a sparse matrix", stop=len(largest), encoding=encoding)


def scale_sparse(rows: Data, divisors: list[float]) -> Matrix:
    """The rows as a float32 CSR matrix, each column divided by its divisor."""
    shape = rows.shape if sparse.issparse(rows) else np.shape(rows)
    if len(shape) != 2 or shape[1] != len(divisors):
        raise InputError(
            f"The pool has {len(divisors):,} columns; the new rows have shape {shape}."
        )
    matrix = sparse.csr_matrix(rows)
    # The user's indices are shared only if they are in order, as SciPy may sort them in place.
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    by_column, data = np.asarray(divisors, np.float32), np.empty(matrix.nnz, np.float32)
    for cells in blocks(matrix.nnz, _CELLS):
        data[cells] = _finite(matrix.data[cells]) / by_column[matrix.indices[cells]]
    return sparse.csr_matrix((data, matrix.indices, matrix.indptr), shape)


def _finite(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
