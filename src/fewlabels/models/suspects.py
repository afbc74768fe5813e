"""Which labels are most likely to be mistakes."""

from typing import NamedTuple

import numpy as np

from fewlabels.arrays import Floats, Ints, Matrix
from fewlabels.models.classifier import FewLabelsClassifier


class Suspicion(NamedTuple):
    """For each labelled row, the chance that its label is wrong and the likeliest other class."""

    chance: Floats
    suggested: Ints


def suspicion(features: Matrix, y: Ints, *, seed: int = 0) -> Suspicion:
    """Judge each label by a model that has not seen it."""
    model = FewLabelsClassifier(scale=False, random_state=seed).fit(features, y)
    own = y[:, None] == model.classes_
    held_out = own - model.dual_ / np.diag(model.inverse_)[:, None]
    other = np.where(own, -np.inf, held_out).argmax(axis=1)
    return Suspicion(np.clip(1 - held_out[own], 0, 1), model.classes_[other])
