"""What a stream classifier gives out: predictions, running figures, coefficients and counts."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fewlabels._arrays import Data, Floats, Ints, Label, Matrix
from fewlabels.estimates.estimate import Estimate
from fewlabels.stream import running
from fewlabels.stream.engine import Engine
from fewlabels.stream.live import LiveStream
from fewlabels.stream.rows import as_matrix, wrong_width


class Predicting(ClassifierMixin, BaseEstimator):
    """The methods of `StreamClassifier` that change nothing."""

    _live: LiveStream
    time_ordered: bool

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_live")

    @property
    def _engine(self) -> Engine:
        check_is_fitted(self)
        return self._live.engine

    def _matrix(self, X: Data, first: int = 0) -> Matrix:
        engine, matrix = self._engine, as_matrix(X, first)
        if hasattr(X, "columns"):
            validate_data(self, X, skip_check_array=True, reset=False)
        if matrix.shape[1] != engine.width:
            raise wrong_width(first, matrix.shape[1], engine.width)
        return matrix

    def _scores(self, X: Data, *, flatten: bool = True) -> Floats:
        return self._engine.final_scores(self._matrix(X), flatten=flatten)[:, self._order]

    def decision_function(self, X: Data) -> Floats:
        """Scores: one for each class, or with two classes one in favour of the second.

        The "bayes" step draws a row's linear scores towards 0 as far as it is unsure of them.
        """
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict_proba(self, X: Data) -> Floats:
        """The softmax of the scores. Only the logistic loss trains them to be probabilities."""
        return softmax(self._scores(X), axis=1)

    def predict(self, X: Data) -> Any:
        """The class with the highest score."""
        best = self._scores(X, flatten=False).argmax(axis=1)
        return self.classes_[best]

    def accuracy(self) -> Estimate:
        """The present model's accuracy on rows like the recent ones, which `describes` names."""
        check_is_fitted(self)
        return running.accuracy(self._live, time_ordered=self.time_ordered)

    def prevalence(self) -> dict[Label, Estimate]:
        """Each class's share of all rows so far."""
        check_is_fitted(self)
        shares = running.prevalence(self._live)
        return {label: shares[label] for label in self.classes_.tolist()}

    @property
    def _order(self) -> list[int]:
        classes = self._engine.classes
        return sorted(range(len(classes)), key=lambda k: (isinstance(classes[k], str), classes[k]))

    @property
    def classes_(self) -> Any:
        """The classes that were declared or bought, sorted."""
        classes = [self._engine.classes[k] for k in self._order]
        return np.array(classes, object if len(set(map(type, classes))) > 1 else None)

    def iterate(self, *, average: bool) -> tuple[Floats, Floats]:
        """The coefficients and the intercepts of the averaged iterate, or of the last."""
        if self._engine.settings.model != "linear":
            raise AttributeError("Only the linear model has coefficients.")
        weights, order = self._engine.weights(average=average), self._order
        weights = weights[order] if len(weights) > 1 else weights * (-1 if order == [1, 0] else 1)
        return weights[:, 1:], weights[:, 0]

    @property
    def coef_(self) -> Floats:
        """The weights in the columns' own units: a line for each class, or one for two classes."""
        return self.iterate(average=self._engine.settings.averages)[0]

    @property
    def intercept_(self) -> Floats:
        """The intercept of each line of `coef_`."""
        return self.iterate(average=self._engine.settings.averages)[1]

    @property
    def sampled_(self) -> Ints:
        """The positions in the stream of the rows whose labels were bought."""
        check_is_fitted(self)
        return np.array(self._live.bought)

    @property
    def chances_(self) -> Floats:
        """The chance that each row of `sampled_` had."""
        check_is_fitted(self)
        return np.array(self._live.chances)

    @property
    def pending_(self) -> Ints:
        """The positions of the rows that wait for a label."""
        check_is_fitted(self)
        return np.array(list(self._live.waiting), int)

    @property
    def n_seen_(self) -> int:
        """How many rows have gone by."""
        return self._engine.count("seen")

    @property
    def progressive_loss_(self) -> float:
        """The mean loss of all rows, each taken before its update."""
        if not self._engine.settings.simulate:
            raise AttributeError("progressive_loss_ needs every label, so it needs simulate=True.")
        return float(self._engine.model.control["loss_sum"][0]) / max(self.n_seen_, 1)
