"""Distances between two sets of rows."""

from types import ModuleType

import numpy as np
from scipy import sparse

from fewlabels._arrays import Floats, Ints, Matrix, blocks

GROUPS = 64
_WORK_THAT_REPAYS_NUMBA = 5e8
"""Absolute differences that NumPy sums, ten times slower, in the time that Numba takes to load."""
_WORK_A_CALL, _WORK_A_NEIGHBOUR = 5_000, 4
_CELLS_IN_CACHE = 2**16

_work_done = 0


def dense(X: Matrix) -> Floats:
    """`X` as an array."""
    return X.toarray() if sparse.issparse(X) else X


def squared_norms(X: Matrix) -> Floats:
    """Each row's squared length."""
    if sparse.issparse(X):
        return np.asarray(X.multiply(X).sum(axis=1)).ravel()
    return np.einsum("ij,ij->i", X, X)


def squared(X: Matrix, Z: Matrix) -> Floats:
    """Squared Euclidean distances, in the precision of `X`.

    >>> squared(np.array([[0.0, 0.0]]), np.array([[3.0, 4.0]])).tolist()
    [[25.0]]
    """
    Z = Z.astype(X.dtype, copy=False)
    result = np.asarray(dense(X @ Z.T), order="C")
    result *= -2
    result += squared_norms(X)[:, None]
    result += squared_norms(Z)
    return np.maximum(result, 0, out=result)


def manhattan(X: Floats, Z: Floats) -> Floats:
    """Sums of absolute differences, in the precision of `X`."""
    if X.shape[1:] != Z.shape[1:]:  # The compiled loop checks no bounds.
        raise ValueError(f"Rows of shapes {X.shape[1:]} and {Z.shape[1:]} have no distance.")
    columns, result = np.array(Z.T, X.dtype, order="C"), np.zeros((len(X), len(Z)), X.dtype)
    if loops := _compiled_loops(len(columns), result.size):
        loops.add_manhattan(np.array(X, order="C"), columns, result)
        return result
    for block in blocks(len(X), 1 + _CELLS_IN_CACHE // max(len(Z), 1)):
        differences = np.empty_like(result[block])
        for values, others in zip(X[block].T, columns, strict=True):
            np.subtract(values[:, None], others, out=differences)
            result[block] += np.abs(differences, out=differences)
    return result


def weighted_differences(columns: Floats, pairs: Floats) -> Floats:
    """For each column, its absolute differences summed with the symmetric weights `pairs`."""
    sums = np.zeros(columns.shape, columns.dtype)
    if loops := _compiled_loops(len(columns), pairs.size):
        loops.add_weighted_differences(columns, pairs, sums)
    else:
        below = np.tril(pairs, -1)
        for values, total in zip(columns, sums, strict=True):
            differences = values[:, None] - values
            np.abs(differences, out=differences)
            np.multiply(differences, below, out=differences).sum(axis=0, out=total)
    return 2 * sums.sum(axis=1, dtype=np.float64)


def _compiled_loops(steps: int, size: int) -> ModuleType | None:
    """Numba's loops, once this process has had enough work for them. A small command never has."""
    global _work_done
    _work_done += steps * (size + _WORK_A_CALL)
    if _work_done < _WORK_THAT_REPAYS_NUMBA:
        return None
    from fewlabels.models import distance_loops

    return distance_loops


def nearest(X: Floats, Z: Floats, count: int) -> tuple[Ints, Floats]:
    """The `count` nearest rows of `Z` to each of `X`, and their squared distances, ascending.

    >>> nearest(np.array([[0.0]]), np.array([[5.0], [-1.0], [2.0]]), 2)
    (array([[1, 2]]), array([[1., 4.]]))
    """
    # With the lengths as one more column, a single product ranks the neighbours.
    left = np.column_stack([X, np.ones(len(X), X.dtype)])
    right = np.zeros((left.shape[1], len(Z) + -len(Z) % GROUPS), X.dtype)
    right[-1] = np.finfo(X.dtype).max
    right[:-1, : len(Z)], right[-1, : len(Z)] = -2 * Z.T, squared_norms(Z)
    rows, ranks = np.zeros((len(X), count), np.intp), np.full((len(X), count), np.inf, X.dtype)
    loops = _compiled_loops(_WORK_A_NEIGHBOUR, len(X) * len(Z))
    keep_smallest = loops.keep_smallest if loops else _keep_smallest
    for block in blocks(len(X), max(16, 2**17 // len(Z))):
        keep_smallest(left[block] @ right, rows[block], ranks[block])
    # Where the products overflow, the padding can seem nearest.
    return rows.clip(max=len(Z) - 1), np.maximum(ranks + squared_norms(X)[:, None], 0)


def _keep_smallest(values: Floats, where: Ints, smallest: Floats) -> None:
    """Fill in the places and values of each line's smallest. Among equals, the first place wins.

    The least values of groups of places give a bound, below which little is left to sort.
    """
    count = where.shape[1]
    least = values.reshape(len(values), -1, GROUPS).min(axis=1)
    bound = np.sort(least, axis=1)[:, count - 1, None] if count <= GROUPS else np.inf
    lines, places = np.divmod(np.flatnonzero(~(values > bound)), values.shape[1])
    kept = values[lines, places]
    firsts = np.searchsorted(lines, np.arange(len(values)))
    chosen = np.lexsort((kept, lines))[firsts[:, None] + np.arange(count)]
    where[:], smallest[:] = places[chosen], np.fmin(kept[chosen], np.inf)
