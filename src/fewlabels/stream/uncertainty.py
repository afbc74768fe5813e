"""Allowing for what the Bayesian step does not know yet, when it gives probabilities."""

import numpy as np

from fewlabels._arrays import Floats, Matrix, blocks
from fewlabels.stream.rows import dense, is_sparse
from fewlabels.stream.state import Model

_CELLS, _FARTHEST = 2**20, 1e50


def flattening(model: Model, X: Matrix) -> Floats:
    """For each row, the factor on its scores that averages its probabilities over the belief."""
    lines, size = model.weights.shape
    centres, inverses = model.units[:2, 1:]
    # With many classes, what matters is the difference between two lines.
    spread = model.spread[..., :size].mean(axis=0) * min(lines, 2)
    intercept, variances = model.control["intercept"][0], np.empty(X.shape[0])
    with np.errstate(over="ignore"):
        if is_sparse(X) and len(spread) == 1 and not centres.any():
            scaled = X.astype(float)
            scaled.data = (scaled.data * inverses[X.indices]).clip(-_FARTHEST, _FARTHEST) ** 2
            variances = scaled @ spread[0, 1:] + intercept * spread[0, 0]
        else:
            for block in blocks(X.shape[0], _CELLS // size + 1):
                rows = ((dense(X[block]) - centres) * inverses).clip(-_FARTHEST, _FARTHEST)
                rows = np.insert(rows, 0, intercept, axis=1)
                spread_rows = rows @ spread if len(spread) > 1 else rows * spread
                variances[block] = np.einsum("ij,ij->i", spread_rows, rows)
    return 1 / np.sqrt(1 + np.pi / 8 * variances.clip(0))
