"""Which labels are most likely to be mistakes."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from fewlabels._arrays import Bools, Floats, Ints, Matrix
from fewlabels.models.default_model import DefaultModel

_RATES = np.array([0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2])
_SHARPENINGS = np.array([1.25, 1.5, 2, 3])
"""Powers of the probabilities. Mistakes flatten them, so the model without any is sharper."""
_TRUST = 0.25
"""The likelihood's weight. The probabilities were calibrated on these labels, mistakes and all, so
it favours a model that is merely unsure over labels that are wrong."""


class Suspicion(NamedTuple):
    """For each labelled row, the chance that its label is wrong and the likeliest other class."""

    chance: Floats
    suggested: Ints


def suspicion(
    features: Matrix, y: Ints, *, seed: int = 0, held_out: Floats | None = None
) -> Suspicion:
    """Judge each label by what the model makes of its row without it.

    A mistake is taken to be any other class, at a rate that is estimated from the labels. The
    default model's `held_out` probabilities for these rows and classes save a fit.

    >>> features = np.r_[0:10, 30:40].reshape(-1, 1) / 15
    >>> y = np.array([0, 0, 0, 0, 1, 0, 0, 0, 0, 0] + [1] * 10)
    >>> int(suspicion(features, y).chance.argmax())
    4
    """
    if held_out is None:
        held_out = DefaultModel(scale=False, random_state=seed).fit(features, y).held_out_
    classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    own = codes[:, None] == np.arange(len(classes))
    suggested = classes[np.where(own, -1, held_out).argmax(axis=1)]
    # Left out, the only row of a class cannot be recognised, which says nothing against it.
    judged = (counts[codes] > 1) & (len(classes) > 1)
    chance = np.zeros(len(y))
    if judged.any():
        chance[judged] = _chance_of_mistake(held_out[judged].astype(float), own[judged])
    return Suspicion(chance, suggested)


def _chance_of_mistake(held_out: Floats, own: Bools) -> Floats:
    """Average over rates of mistakes, and over how much surer the model would be without any."""
    sharpened = (held_out.clip(1e-12) ** power for power in _SHARPENINGS)
    right = np.array([chances[own] / chances.sum(axis=1) for chances in sharpened])
    rates = _RATES[:, None, None]
    mistaken = rates * (1 - right) / (own.shape[1] - 1)
    seen = mistaken + (1 - rates) * right
    belief = softmax(_TRUST * np.log(seen).sum(axis=2))
    return np.tensordot(belief, mistaken / seen, 2)
