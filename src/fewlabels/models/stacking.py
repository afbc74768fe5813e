"""Stacking: weighing the members' scores by their leave-one-out log loss."""

import numpy as np
from scipy.special import softmax

from fewlabels._arrays import Floats, Ints

_LEEWAY = 0.7
"""How far the evidence may move a factor: its prior deviation, over the sharpness."""


def usual_sharpness(classes: int) -> float:
    """The factor that typically turns scores on the scale of one-hot targets into logits."""
    return float(3 + 1.5 * np.log(classes))


def stack(scores: Floats, y: Ints, weights: Floats, shares: Floats) -> Floats:
    """Factors for the members' `scores` whose softmax has the least log loss, by Newton's method.

    They have a Gaussian prior around the members' usual `shares` of the usual sharpness.
    """
    sharpness = usual_sharpness(scores.shape[2])
    prior, spread = sharpness * shares, _LEEWAY * sharpness * np.sqrt(shares)
    factors = prior.copy()
    own = scores[:, np.arange(len(y)), y] @ weights
    flat = scores.reshape(len(scores), -1)
    for _ in range(8):
        probabilities = softmax(np.tensordot(factors, scores, 1), axis=1)
        expected = (scores * probabilities).sum(axis=2)
        gradient = expected @ weights - own + (factors - prior) / spread**2
        hessian = (flat * (probabilities * weights[:, None]).ravel()) @ flat.T
        hessian += np.diag(spread**-2) - (expected * weights) @ expected.T
        step = np.linalg.solve(hessian, gradient)
        factors = np.maximum(factors - step.clip(-prior.sum() / 3, prior.sum() / 3), 0.02 * prior)
    return factors
