"""Which labels are most likely to be mistakes."""

from typing import NamedTuple

import numpy as np

from fewlabels.arrays import Floats, Ints, Matrix
from fewlabels.models.classifier import FewLabelsClassifier

_USUAL_RATE = 0.05
_USUAL_WEIGHT = 40
"""How many labels' worth of evidence the usual rate of mistakes counts for."""


class Suspicion(NamedTuple):
    """For each labelled row, the chance that its label is wrong and the likeliest other class."""

    chance: Floats
    suggested: Ints


def suspicion(
    features: Matrix, y: Ints, *, seed: int = 0, model: FewLabelsClassifier | None = None
) -> Suspicion:
    """Judge each label by what the model makes of its row without it.

    A mistake is taken to be any other class, at a rate that is estimated from the labels. `model`
    saves a fit, if it was trained on just these rows in this order.

    >>> features = np.r_[0:10, 30:40].reshape(-1, 1) / 15
    >>> y = np.array([0, 0, 0, 0, 1, 0, 0, 0, 0, 0] + [1] * 10)
    >>> int(suspicion(features, y).chance.argmax())
    4
    """
    if model is None:
        model = FewLabelsClassifier(scale=False, random_state=seed).fit(features, y)
    classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    own = codes[:, None] == np.arange(len(classes))
    suggested = classes[np.where(own, -1, model.held_out_).argmax(axis=1)]
    # Left out, the only row of a class cannot be recognised, which says nothing against it.
    judged = (counts[codes] > 1) & (len(classes) > 1)
    right = model.held_out_[own][judged].astype(float).clip(1e-9)
    wrong = (1 - right) / max(len(classes) - 1, 1)
    rate, chance = _USUAL_RATE, np.zeros(len(y))
    for _ in range(30):
        chance[judged] = rate * wrong / (rate * wrong + (1 - rate) * right)
        rate = (chance.sum() + _USUAL_RATE * _USUAL_WEIGHT) / (judged.sum() + _USUAL_WEIGHT)
    return Suspicion(chance, suggested)
