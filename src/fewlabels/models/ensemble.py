"""The trained default model, with only what predicting needs."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import softmax

from fewlabels._arrays import Floats, Matrix
from fewlabels.models.asinh import Asinh
from fewlabels.models.calibration import calibrated
from fewlabels.models.parts import part, require
from fewlabels.models.rare_classes import lifted
from fewlabels.models.views import Viewer, Views


class Member(Protocol):
    """One of the models whose scores are summed."""

    def scores(self, X: Views) -> Floats:
        """A score for each row and class."""


@part("ensemble")
@dataclass(frozen=True, eq=False)
class Ensemble:
    """The softmax of the members' weighted scores, after a `link`; `lifts` favour rare classes."""

    viewer: Viewer
    members: list[Member]
    weights: Floats
    link: Asinh | None = None
    lifts: Floats | None = None

    def __post_init__(self) -> None:
        require(self.weights.shape == (len(self.members),), "each member needs one weight")

    def probabilities(self, X: Matrix) -> Floats:
        """For scaled rows."""
        views = self.viewer(X)
        scores = np.stack([member.scores(views) for member in self.members])
        logits = calibrated(np.tensordot(self.weights, scores, 1), self.link)
        return lifted(softmax(logits, axis=1), self.lifts)
