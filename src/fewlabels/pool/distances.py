"""Squared distances between rows, dense or sparse, a cache-sized block at a time."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from fewlabels.arrays import Floats, Ints, Matrix, blocks

_CELLS = 1 << 17


def squared_distances(X: Matrix, Z: Matrix) -> Floats:
    """From each row of `X` to each row of `Z`, in their own precision.

    >>> squared_distances(np.array([[0.0, 0.0]]), np.array([[3.0, 4.0]]))
    array([[25.]])
    """
    return _finish(safe_sparse_dot(X, -2 * Z.T, dense_output=True), X, row_norms(Z, squared=True))


def row_blocks(X: Matrix, rows: Ints, others: int) -> Iterator[tuple[slice, Matrix]]:
    """Slices of `rows` with those rows of `X`, few enough to set against some `others` in cache.

    They are fetched many blocks at once, since a large pool works out its features on demand.
    """
    size = min(max(_CELLS // others, 256), 4096)
    for outer in blocks(len(rows)):
        fetched = X[rows[outer]]
        for inner in blocks(fetched.shape[0], size):
            yield slice(outer.start + inner.start, outer.start + inner.stop), fetched[inner]


def distance_blocks(X: Matrix, rows: Ints, Z: Matrix) -> Iterator[tuple[slice, Floats]]:
    """Slices of `rows`, each with the squared distances from those rows of `X` to all of `Z`."""
    norms = row_norms(Z, squared=True)
    doubled = (-2 * Z.T).tocsr() if sparse.issparse(Z) else -2 * Z.T
    for block, part in row_blocks(X, rows, len(norms)):
        yield block, _finish(safe_sparse_dot(part, doubled, dense_output=True), part, norms)


def nearest_distances(X: Matrix, rows: Ints, Z: Matrix) -> Floats:
    """The squared distance from each of those rows of `X` to its nearest row of `Z`."""
    result = np.empty(len(rows), X.dtype)
    norms, doubled = row_norms(Z, squared=True)[:, None], -2 * Z
    for block, part in row_blocks(X, rows, len(norms)):
        # With `Z` down the side, the minimum runs over whole lines, which vectorises.
        cells = safe_sparse_dot(doubled, part.T, dense_output=True)
        cells += norms
        result[block] = cells.min(axis=0) + row_norms(part, squared=True)
    return np.maximum(result, 0, out=result)


def _finish(products: Floats, X: Matrix, norms: Floats) -> Floats:
    products += norms
    products += row_norms(X, squared=True)[:, None]
    return np.maximum(products, 0, out=products)
