"""A trained model of a number, as users get it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabels._arrays import Data, Floats
from fewlabels.models.parts import part, require
from fewlabels.models.trained import Trained, with_guesses


@part("number")
@dataclass(eq=False, repr=False)
class FittedNumber(Trained):
    """Gives a value for each row, and a 90% prediction interval.

    `held_out` has the outputs for each training row when it is left out. It is not stored.
    """

    estimator: Any

    def __post_init__(self) -> None:
        require(hasattr(self.estimator, "outputs"), "it predicts no number")
        self.classes_ = np.empty(0)
        self.held_out: Floats = np.empty((0, 3))

    def outputs(self, X: Data, *, guesses: Any = None, guess_confidence: Any = None) -> Floats:
        """`[value, low, high]` for each row."""
        return self.estimator.outputs(with_guesses(self.estimator, X, guesses, guess_confidence))

    def labels_of(self, outputs: Floats) -> Floats:
        return outputs[:, 0]

    def predict(self, X: Data, *, interval: bool = False, **guessed: Any) -> Floats:
        """Each row's value or, with `interval`, the two ends of its 90% prediction interval."""
        outputs = self.outputs(X, **guessed)
        return outputs[:, 1:] if interval else outputs[:, 0]

    def predict_interval(self, X: Data, **guessed: Any) -> Floats:
        """The two ends of each row's 90% prediction interval."""
        return self.predict(X, interval=True, **guessed)
