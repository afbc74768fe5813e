"""Readying labelled rows for the default model."""

import numpy as np
from scipy import sparse

from fewlabels._arrays import Floats, Ints, Matrix
from fewlabels.models.distances import dense

_HEAVIEST = 30.0
"""The most times the mean weight that a row may have, which keeps the systems well posed."""


def merge_copies(X: Matrix, y: Ints, weights: Floats) -> tuple[Ints, Floats, Ints]:
    """Distinct labelled rows, their weights, and which of them each given row became.

    Copies would pass for proof that labels have no noise, and would vouch for one another when
    left out. The order depends on the values alone, so the order of the given rows does not matter.
    """
    probe = np.random.default_rng(0).random(X.shape[1]) / X.shape[1]
    if sparse.issparse(X):
        keys = X.sorted_indices() @ probe
    else:
        # Each cell's bits are scrambled, since a sum of values would lose a small column's.
        bits = np.ascontiguousarray(X + 0.0, np.float64).view(np.uint64)
        keys = ((bits ^ bits >> 32) * ((probe * X.shape[1] * 2**63).astype(np.uint64) | 1)).sum(1)
    keys = np.unique(keys, return_inverse=True)[1] * (y.max() + 1) + y
    used = np.flatnonzero(weights)
    _, first, inverse = np.unique(keys[used], return_index=True, return_inverse=True)
    merged = np.zeros(len(y), np.intp)
    merged[used] = inverse
    totals = np.bincount(inverse, weights[used])
    return used[first], (totals / totals.mean()).clip(1e-6, _HEAVIEST), merged


def scales(X: Matrix) -> tuple[Floats | None, Floats]:
    """Centres and spreads. Two-valued columns end one apart; sparse ones are only ever shrunk."""
    if sparse.issparse(X):
        return None, np.maximum(dense(abs(X).max(axis=0)).ravel(), 1)
    X = X.astype(np.float64)
    low, high = X.min(axis=0), X.max(axis=0)
    size = np.maximum(np.abs(low), np.abs(high)).clip(1e-300)
    two_valued = ((low == X) | (high == X)).all(axis=0)
    spread = np.where(two_valued, high - low, (X / size).std(axis=0) * size)
    return (X / size).mean(axis=0) * size, np.where(spread > 0, spread, np.inf)
