"""Calibrating logits by temperature scaling, with an asinh that bends the large ones.

Among many classes, a regression's scores lie close together but for the best few. One temperature
then makes the likeliest class too sure, and the true one far too unlikely where the model errs.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from fewlabels._arrays import Floats, Ints
from fewlabels.models.asinh import Asinh

_PRIOR = np.array([0.0, 0.7])
"""The logarithms of the slope at zero and of the knee have normal priors here, of variance one."""
_MOST_ROWS = 2_000


def calibrated(logits: Floats, link: Asinh | None) -> Floats:
    """New logits, in the same order within each row."""
    return logits if link is None else link(logits - logits.mean(axis=1, keepdims=True))


def fit_link(logits: Floats, y: Ints, weights: Floats) -> Asinh:
    """The link with the least log loss on these leave-one-out logits."""
    some = slice(None, None, -(-len(y) // _MOST_ROWS))
    centred = logits[some] - logits[some].mean(axis=1, keepdims=True)
    onehot, weights = np.eye(logits.shape[1])[y[some]], weights[some, None]

    def loss(logs: Floats) -> tuple[float, Floats]:
        gain, ratio = np.exp(logs.sum()), centred / np.exp(logs[1])
        bent = gain * np.arcsinh(ratio)
        logarithms = log_softmax(bent, axis=1)
        errors, offset = weights * (np.exp(logarithms) - onehot), logs - _PRIOR
        by_gain, by_knee = np.vdot(errors, bent), np.vdot(errors, ratio / np.hypot(1, ratio))
        gradient = np.array([by_gain, by_gain - gain * by_knee])
        return offset @ offset / 2 - np.vdot(weights * onehot, logarithms), offset + gradient

    logs = minimize(loss, _PRIOR, jac=True, method="L-BFGS-B", bounds=[(-4, 4)] * 2, tol=1e-6).x
    return Asinh(np.zeros(1), np.exp(logs[1:]), np.exp([logs.sum()]))
