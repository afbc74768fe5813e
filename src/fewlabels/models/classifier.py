"""The default model."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from fewlabels.arrays import Floats, Matrix, blocks


class Posterior(NamedTuple):
    """What the kernel member believes about the one-hot targets of some rows."""

    mean: Floats
    variance: Floats
    covariance: Floats
    noise: float
    sharpness: float


class FewLabelsClassifier(ClassifierMixin, BaseEstimator):
    """A classifier for few labels that needs no tuning."""

    def __init__(self, *, scale: bool = True, random_state: int | None = 0) -> None:
        self.scale = scale
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Matrix, y: Any, sample_weight: Any = None) -> FewLabelsClassifier:
        """Learn from labelled rows."""
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=[np.float64, np.float32])
        check_classification_targets(y)
        weights = _check_sample_weight(sample_weight, X)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.spread_ = np.ones(X.shape[1], X.dtype)
        if self.scale and not sparse.issparse(X):
            self.spread_ = np.where(X.std(0) > 0, X.std(0), 1)
        self.rows_ = X if sparse.issparse(X) else X / self.spread_
        self.width_ = float(euclidean_distances(self.rows_).mean()) or 1.0
        noise = np.diag(0.05 / np.maximum(weights, 1e-9))
        self.inverse_ = np.linalg.inv(self._kernel(X) + noise)
        self.dual_ = self.inverse_ @ (np.eye(len(self.classes_))[codes] - 1 / len(self.classes_))
        return self

    def _kernel(self, X: Matrix, Z: Matrix = None) -> Floats:
        X, Z = (A if A is None or sparse.issparse(A) else A / self.spread_ for A in (X, Z))
        return np.exp(-euclidean_distances(X, self.rows_ if Z is None else Z) / self.width_)

    def posterior(self, X: Matrix, Z: Matrix) -> Posterior:
        """The kernel member's mean and variance at `X`, and its covariance between `X` and `Z`."""
        left = self._kernel(X)
        solved = left @ self.inverse_
        return Posterior(
            left @ self.dual_ + 1 / len(self.classes_),
            np.maximum(1 - (solved * left).sum(1), 0),
            self._kernel(X, Z) - solved @ self._kernel(Z).T,
            0.05,
            6.0,
        )

    def predict_proba(self, X: Matrix) -> Floats:
        """Each class's probability, in the order of `classes_`."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], reset=False)
        result = np.empty((X.shape[0], len(self.classes_)), X.dtype)
        for block in blocks(X.shape[0], 2048):
            result[block] = softmax(6 * self._kernel(X[block]) @ self.dual_, axis=1)
        return result

    def predict(self, X: Matrix) -> Any:
        """The most probable class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


def default_model(pool: Any, seed: int) -> FewLabelsClassifier:
    """The model for a pool whose features are already scaled."""
    return FewLabelsClassifier(scale=False, random_state=seed)
