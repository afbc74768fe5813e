"""Weighing the members' scores by how they did on rows that they had not seen."""

import numpy as np
from scipy.special import softmax

from fewlabels._arrays import Floats, Ints


def usual_sharpness(classes: int) -> float:
    """The factor that typically turns scores on the scale of one-hot targets into logits."""
    return float(3 + 1.5 * np.log(classes))


def stack(scores: Floats, y: Ints, weights: Floats, prior: Floats, spread: Floats) -> Floats:
    """Factors for the members' `scores` whose softmax has the least log loss, by Newton's method.

    `prior` and `spread` are the mean and standard deviation of a Gaussian prior on the factors.
    """
    factors = prior.copy()
    own = scores[:, np.arange(len(y)), y] @ weights
    flat = scores.reshape(len(scores), -1)
    for _ in range(8):
        chances = softmax(np.tensordot(factors, scores, 1), axis=1)
        expected = (scores * chances).sum(axis=2)
        slope = expected @ weights - own + (factors - prior) / spread**2
        curvature = (flat * (chances * weights[:, None]).ravel()) @ flat.T
        curvature += np.diag(spread**-2) - (expected * weights) @ expected.T
        step = np.linalg.solve(curvature, slope)
        factors = np.maximum(factors - step.clip(-prior.sum() / 3, prior.sum() / 3), 0.02 * prior)
    return factors


def blend(held_out: Floats, y: Ints, weights: Floats, shares: Floats, leeway: float) -> Floats:
    """Factors that turn the members' scores into logits, starting from their usual `shares`.

    `leeway` is how far the evidence may move a factor: its prior deviation, over the sharpness.
    """
    sharpness = usual_sharpness(held_out.shape[2])
    return stack(held_out, y, weights, sharpness * shares, leeway * sharpness * np.sqrt(shares))
