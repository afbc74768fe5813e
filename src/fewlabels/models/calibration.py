"""Calibrating logits by temperature scaling, with an asinh that bends the large ones.

Among many classes, a regression's scores lie close together but for the best few. One temperature
then makes the likeliest class too sure, and the true one far too unlikely where the model errs.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import log_softmax

from fewlabels._arrays import Floats, Ints
from fewlabels.models.asinh import Asinh

_PRIOR = np.array([0.0, 0.7])
"""The logarithms of the slope at zero and of the knee have normal priors here, of variance one."""
_MOST_ROWS = 2_000
_BOUND, _MOST_STEPS, _TOLERANCE = 4.0, 50, 1e-4


def calibrated(logits: Floats, link: Asinh | None) -> Floats:
    """New logits, in the same order within each row."""
    return logits if link is None else link(logits - logits.mean(axis=1, keepdims=True))


def fit_link(logits: Floats, y: Ints, weights: Floats) -> Asinh:
    """The link with the least log loss on these leave-one-out logits."""
    some = slice(None, None, -(-len(y) // _MOST_ROWS))
    centred = logits[some] - logits[some].mean(axis=1, keepdims=True)
    onehot, weights = np.eye(logits.shape[1])[y[some]], weights[some, None]

    def loss(logs: Floats) -> tuple[float, Floats, Floats]:
        gain, ratio = np.exp(logs.sum()), centred / np.exp(logs[1])
        bent = gain * np.arcsinh(ratio)
        logarithms, offset = log_softmax(bent, axis=1), logs - _PRIOR
        chances = np.exp(logarithms)
        slopes = np.stack([bent, bent - gain * ratio / np.sqrt(1 + ratio**2)])
        slopes -= np.einsum("kij,ij->ki", slopes, chances)[:, :, None]
        slopes = slopes.reshape(2, -1)
        return (
            offset @ offset / 2 - np.vdot(weights * onehot, logarithms),
            offset - slopes @ (weights * onehot).ravel(),
            np.eye(2) + slopes * (weights * chances).ravel() @ slopes.T,
        )

    logs = _gauss_newton(loss, _PRIOR)
    return Asinh(np.zeros(1), np.exp(logs[1:]), np.exp([logs.sum()]))


def _gauss_newton(loss: Callable[[Floats], tuple[float, Floats, Floats]], point: Floats) -> Floats:
    """The minimum within bounds, given the value, gradient and curvature.

    `scipy.optimize` takes longer to load than a small model takes to train.
    """
    value, gradient, curvature = loss(point)
    for _ in range(_MOST_STEPS):
        free = (abs(point) < _BOUND) | (point * gradient > 0)
        step = np.linalg.solve(
            np.where(np.outer(free, free), curvature, np.eye(2)), gradient * free
        )
        while abs(step).max() > _TOLERANCE:
            trial = (point - step).clip(-_BOUND, _BOUND)
            if (found := loss(trial))[0] < value:
                point, (value, gradient, curvature) = trial, found
                break
            step /= 2
        else:
            break
    return point
