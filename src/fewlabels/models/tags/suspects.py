"""Which rows' tags are most likely to hold a mistake."""

import numpy as np
from scipy.special import expit, logit, softmax

from fewlabels._arrays import Bools, Floats

_RATES = np.array([0.005, 0.01, 0.025, 0.05, 0.1, 0.15])
_SHARPENINGS = np.array([1, 1.25, 1.5, 2])
"""Factors on the log odds. Mistakes flatten them, so the model without any is sharper."""
_TRUST = 0.25
"""The likelihood's weight, as the chances were calibrated on these labels, mistakes and all."""
_LEAST_ROWS = 3


def suspicion(held_out: Floats, y: Floats) -> tuple[Floats, Bools]:
    """For each row, the chance that a tag is wrong or missing, and the likeliest other tags.

    Tags are left out at one rate, which is estimated from the labels, and as many are added.

    >>> held_out = np.array([[0.999]] * 20 + [[0.001]] * 20)
    >>> y = np.array([[0.0]] + [[1]] * 19 + [[0]] * 20)
    >>> np.flatnonzero(suspicion(held_out, y)[0] > 0.5)
    array([0])
    """
    has, lacks = y == 1, y == 0
    # Left out, one of a tag's first few rows cannot be recognised, which says nothing against it.
    judged = (has | lacks) & (np.minimum(has.sum(axis=0), lacks.sum(axis=0)) >= _LEAST_ROWS)
    wrong = np.zeros(y.shape)
    if judged.any():
        odds = logit(held_out[judged].astype(float).clip(1e-7, 1 - 1e-7))
        wrong[judged] = _chance_of_mistake(odds, has[judged])
    flipped = (wrong > 0.5) | (judged & (wrong == wrong.max(axis=1, keepdims=True, initial=0)))
    return 1 - (1 - wrong).prod(axis=1), has ^ flipped


def _chance_of_mistake(odds: Floats, has: Bools) -> Floats:
    """Average over rates of mistakes, and over how much surer the model would be without any."""
    added = min(has.mean() / (1 - has.mean()), 1)
    likelihoods, found = [], []
    for sharpening in _SHARPENINGS:
        right = expit(sharpening * np.where(has, odds, -odds))
        for rate in _RATES:
            mistaken = (1 - right) * rate * np.where(has, added, 1)
            seen = mistaken + right * (1 - rate * np.where(has, 1, added))
            likelihoods.append(np.log(seen).sum())
            found.append((mistaken / seen).astype(np.float32))
    return softmax(_TRUST * np.array(likelihoods)) @ np.array(found)
