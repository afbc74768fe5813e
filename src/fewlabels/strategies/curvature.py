"""The second derivatives of logistic regression, for any number of classes.

Coefficients are laid out class by class, each class with its intercept first.
"""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from fewlabels._arrays import Floats, Matrix
from fewlabels.models.distances import dense

_MOST_COEFFICIENTS = 2048
_MOST_DIRECTIONS = 256


def main_directions(X: Matrix, classes: int) -> Floats | None:
    """Orthonormal columns along which `X` varies most, or None if all its columns can be kept."""
    most = max(_MOST_COEFFICIENTS // classes - 1, 1)
    if X.shape[1] <= min(most, 2 * _MOST_DIRECTIONS):
        return None
    return randomized_svd(X, min(most, _MOST_DIRECTIONS, X.shape[0]), random_state=0)[2].T


def design(X: Matrix, directions: Floats | None) -> Floats:
    """Dense coordinates along `directions`, after a leading column of ones."""
    if directions is not None:
        X = X @ directions
    return np.column_stack([np.ones(X.shape[0]), dense(X)])


def label_covariance(probabilities: Floats) -> Floats:
    """W = diag(p) − ppᵀ for each row."""
    return probabilities[..., None] * (
        np.eye(probabilities.shape[-1]) - probabilities[..., None, :]
    )


def kronecker_sum(W: Floats, X: Floats) -> Floats:
    """Σ W_i ⊗ x_i x_iᵀ, for symmetric W_i."""
    classes, width = W.shape[1], X.shape[1]
    total = np.empty((classes, width, classes, width))
    for k in range(classes):
        line = X.T @ (W[:, k, k:, None] * X[:, None, :]).reshape(len(X), -1)
        total[k, :, k:] = line.reshape(width, -1, width)
        total[k:, :, k] = total[k, :, k:].transpose(1, 2, 0)
    return total.reshape(classes * width, -1)


def along_rows(G: Floats, X: Floats) -> tuple[Floats, Floats]:
    """For each row, (I ⊗ x)ᵀ G with shape (K, K, width), and (I ⊗ x)ᵀ G (I ⊗ x)."""
    width = X.shape[1]
    classes = len(G) // width
    by_column = G.reshape(classes, width, -1).transpose(1, 0, 2).reshape(width, -1)
    half = (X @ by_column).reshape(len(X), classes * classes, width)
    whole = half @ X[:, :, None]
    return half.reshape(len(X), classes, classes, width), whole.reshape(len(X), classes, classes)
