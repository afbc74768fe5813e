"""Bayesian logistic regression, which gives its leave-one-out scores for free."""

import numpy as np
from scipy.special import softmax

from fewlabels.arrays import Floats
from fewlabels.models.kernel import invert

_SLOPE_VARIANCE = 0.15
_INTERCEPT_VARIANCE = 4.0


def fit_logistic(X: Floats, onehot: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the coefficients, with the intercepts last, and each row's scores when left out.

    Expectation propagation: each label is replaced by a Gaussian observation of the scores. All
    classes share its precision, so one linear system serves them all.
    """
    classes = onehot.shape[1]
    centre = X.mean(axis=0, dtype=np.float64)
    design = np.column_stack([X - centre, np.ones(len(X))])
    penalty = np.append(np.full(X.shape[1], 1 / _SLOPE_VARIANCE), 1 / _INTERCEPT_VARIANCE)
    precision = 0.3 * weights[:, None]
    pull = (onehot - 1 / classes) * (2 + np.log(classes)) * precision
    for _ in range(7):
        covariance = invert(design.T @ (precision * design), penalty)
        coefficients = covariance @ (design.T @ pull)
        variance = ((design @ covariance) * design).sum(axis=1, keepdims=True)
        kept = (1 - precision * variance).clip(1e-6)
        held_out, variance = (design @ coefficients - variance * pull) / kept, variance / kept
        blur = 1 + variance * np.pi / 4
        chances = softmax(held_out / np.sqrt(blur), axis=1)
        curvature = _curvature(chances) / blur
        gain = weights[:, None] / (1 - curvature * variance)
        precision += 0.8 * (gain * curvature - precision)
        pull += 0.8 * (gain * (curvature * held_out + (onehot - chances) / np.sqrt(blur)) - pull)
    coefficients[-1] -= centre @ coefficients[:-1]
    return coefficients, held_out


def _curvature(chances: Floats) -> Floats:
    """One number for each row's softmax Hessian H: tr(H²) / tr(H), exact for two classes."""
    squares = (chances**2).sum(axis=1, keepdims=True)
    cubes = (chances**2 * chances).sum(axis=1, keepdims=True)
    return ((squares - 2 * cubes + squares**2) / (1 - squares + 1e-9)).clip(0.02, 0.5)
