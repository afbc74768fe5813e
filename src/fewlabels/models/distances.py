"""Distances between two sets of rows."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from fewlabels._arrays import Floats, Ints, Matrix, blocks
from fewlabels._compiled import compiled

_LANES = 64


def dense(X: Matrix) -> Floats:
    """`X` as an array."""
    return X.toarray() if sparse.issparse(X) else X


def squared(X: Matrix, Z: Matrix) -> Floats:
    """Squared Euclidean distances, in the precision of `X`.

    >>> squared(np.array([[0.0, 0.0]]), np.array([[3.0, 4.0]])).tolist()
    [[25.0]]
    """
    Z = Z.astype(X.dtype, copy=False)
    result = np.asarray(safe_sparse_dot(X, (-2 * Z).T, dense_output=True), order="C")
    result += row_norms(X, squared=True)[:, None]
    result += row_norms(Z, squared=True)
    return np.maximum(result, 0, out=result)


def manhattan(X: Floats, Z: Floats) -> Floats:
    """Sums of absolute differences, in the precision of `X`."""
    if X.shape[1:] != Z.shape[1:]:  # The compiled loop checks no bounds.
        raise ValueError(f"Rows of shapes {X.shape[1:]} and {Z.shape[1:]} have no distance.")
    return _manhattan(np.array(X, order="C"), np.array(Z.T, X.dtype, order="C"))


@compiled(nogil=True, fastmath=True)
def _manhattan(X: Floats, columns: Floats) -> Floats:
    result = np.zeros((len(X), columns.shape[1]), X.dtype)
    for i in range(len(X)):
        line = result[i]
        for column in range(X.shape[1]):
            value, others = X[i, column], columns[column]
            for j in range(len(line)):
                line[j] += abs(value - others[j])
    return result


@compiled(nogil=True, fastmath=True)
def weighted_differences(columns: Floats, pairs: Floats) -> Floats:
    """For each column, its absolute differences summed with the symmetric weights `pairs`."""
    result = np.zeros(len(columns))
    for i in range(len(pairs)):
        line = pairs[i]
        for column in range(len(columns)):
            values, total = columns[column], np.float32(0)
            for j in range(i):
                total += line[j] * abs(values[i] - values[j])
            result[column] += 2 * total
    return result


def nearest(X: Floats, Z: Floats, count: int) -> tuple[Ints, Floats]:
    """The `count` nearest rows of `Z` to each of `X`, and their squared distances, ascending.

    >>> nearest(np.array([[0.0]]), np.array([[5.0], [-1.0], [2.0]]), 2)
    (array([[1, 2]]), array([[1., 4.]]))
    """
    # With the lengths as one more column, a single product ranks the neighbours.
    left = np.column_stack([X, np.ones(len(X), X.dtype)])
    right = np.zeros((left.shape[1], len(Z) + -len(Z) % _LANES), X.dtype)
    right[-1] = np.finfo(X.dtype).max
    right[:-1, : len(Z)], right[-1, : len(Z)] = -2 * Z.T, row_norms(Z, squared=True)
    rows, ranks = np.zeros((len(X), count), np.intp), np.full((len(X), count), np.inf, X.dtype)
    for block in blocks(len(X), max(16, 2**18 // len(Z))):
        _keep_smallest(left[block] @ right, rows[block], ranks[block])
    # Where the products overflow, the padding can seem nearest.
    return rows.clip(max=len(Z) - 1), np.maximum(ranks + row_norms(X, squared=True)[:, None], 0)


@compiled(nogil=True, fastmath={"nnan", "nsz"})
def _keep_smallest(values: Floats, where: Ints, smallest: Floats) -> None:
    """Each lane's least value is found at vector speed; only the best lanes are then searched."""
    count = where.shape[1]
    least = np.empty(_LANES, values.dtype)
    for i in range(len(values)):
        line, kept, places = values[i], smallest[i], where[i]
        least[:] = np.inf
        for start in range(0, len(line), _LANES):
            part = line[start : start + _LANES]
            for lane in range(_LANES):
                least[lane] = part[lane] if part[lane] < least[lane] else least[lane]
        bound = np.inf
        for lane in range(_LANES):
            ahead = 0
            for other in range(_LANES):
                ahead += least[other] <= least[lane]
            bound = min(bound, least[lane] if ahead >= count else np.inf)
        for lane in range(_LANES):
            if least[lane] > bound:
                continue
            for j in range(lane, len(line), _LANES):
                if line[j] <= bound and line[j] < kept[-1]:
                    at = count - 1
                    while at > 0 and kept[at - 1] > line[j]:
                        kept[at], places[at] = kept[at - 1], places[at - 1]
                        at -= 1
                    kept[at], places[at] = line[j], j
