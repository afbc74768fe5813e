"""Distances from many rows of a pool, dense or sparse, a cache-sized block at a time."""

from collections.abc import Iterator

import numpy as np
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from fewlabels._arrays import Floats, Ints, Matrix, blocks
from fewlabels.models.distances import squared

_CELLS = 1 << 17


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
    for block, part in row_blocks(X, rows, Z.shape[0]):
        yield block, squared(part, Z)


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
