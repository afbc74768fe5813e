"""What a trained model offers, whatever its target."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from fewlabels._arrays import Data, Floats
from fewlabels.errors import InputError


class Trained(BaseEstimator):
    """A model that only predicts, and answers in the user's own values.

    `estimator` is what was fitted to the encoded labels, and `classes_` are the classes or tags.
    `guessed` stands for `guesses` and `guess_confidence`, about the rows in `X`.
    """

    estimator: Any
    classes_: np.ndarray

    def fit(self, X: Data, y: Any = None) -> Self:
        """Refuse: this ends a scikit-learn pipeline, but cannot be trained again."""
        raise InputError("This model is trained already. Its `estimator` can be cloned and fitted.")

    def outputs(self, X: Data, **guessed: Any) -> Floats:
        """A line of numbers for each row. The model's `Target` says what they mean."""
        raise NotImplementedError

    def labels_of(self, outputs: Floats) -> np.ndarray:
        """The label that each line of outputs decides for, as users get it."""
        raise NotImplementedError

    def predict_proba(
        self, X: Data, *, guesses: Any = None, guess_confidence: Any = None
    ) -> Floats:
        """One column for each of `classes_`."""
        raise InputError("A model of a number has no probabilities. Use predict_interval.")

    def predict(self, X: Data, **guessed: Any) -> np.ndarray:
        """The label of each row."""
        return self.labels_of(self.outputs(X, **guessed))
