"""A support vector machine with probabilities, for comparisons and for the pool paper."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils.validation import check_array

from fewlabels._arrays import Floats, Matrix, blocks
from fewlabels.models.distances import squared


class SigmoidSVC(ClassifierMixin, BaseEstimator):
    """Scikit-learn's default `SVC`, with one sigmoid from margins to probabilities.

    `SVC(probability=True)` is deprecated, and its replacement cross-validates, which fails while
    a class has one row. Here one slope is fitted to the training margins of all pairs of classes,
    with Platt's softened targets, and the pairs are coupled in closed form.

    >>> model = SigmoidSVC().fit([[0.0], [1.0], [5.0], [6.0]], ["a", "a", "b", "b"])
    >>> model.predict([[0.5], [5.5]])
    array(['a', 'b'], dtype='<U1')
    """

    def fit(self, X: Matrix, y: Any, sample_weight: Any = None) -> SigmoidSVC:
        """Learn from labelled rows. A row's weight multiplies its C, as in `SVC`."""
        X = check_array(X, accept_sparse="csr", dtype=float)
        self.classes_, codes = np.unique(y, return_inverse=True)
        squares = X.multiply(X) if hasattr(X, "multiply") else X * X
        self.gamma_ = 1 / (X.shape[1] * (squares.mean() - X.mean() ** 2) or 1)
        kernel = self._kernel(X, X)
        machine = SVC(kernel="precomputed").fit(kernel, codes, sample_weight)
        # Scikit-learn turns the signs round when there are two classes.
        sign = -1 if len(self.classes_) == 2 else 1
        self.vectors_, self.edges_ = X[machine.support_], np.r_[0, np.cumsum(machine.n_support_)]
        self.dual_ = sign * machine.dual_coef_
        self.intercepts_ = np.zeros((len(self.classes_),) * 2)
        self.intercepts_[np.triu_indices(len(self.classes_), 1)] = sign * machine.intercept_
        own = self._margins(kernel[machine.support_])[codes, :, np.arange(len(codes))]
        rivals = np.arange(len(self.classes_)) != codes[:, None]
        sizes = np.bincount(codes)[codes, None]
        targets = np.broadcast_to((sizes + 1) / (sizes + 2), own.shape)
        self.slope_ = _slope(own[rivals], targets[rivals])
        return self

    def predict_proba(self, X: Matrix) -> Floats:
        """Each class's probability, in the order of `classes_`."""
        X = check_array(X, accept_sparse="csr", dtype=float)
        odds = np.empty((X.shape[0], len(self.classes_)))
        for block in blocks(X.shape[0], 256):
            margins = self._margins(self._kernel(self.vectors_, X[block]))
            odds[block] = 1 / np.exp(np.minimum(-self.slope_ * margins, 500)).sum(axis=1).T
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, X: Matrix) -> Any:
        """The most probable class of each row."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _kernel(self, X: Matrix, Z: Matrix) -> Floats:
        return np.exp(-self.gamma_ * squared(X, Z))

    def _margins(self, kernel: Floats) -> Floats:
        """For classes k and j and each column of the support vectors' kernel, k's lead over j."""
        classes = len(self.classes_)
        leads = np.zeros((classes, classes, kernel.shape[1]))
        for k, (start, stop) in enumerate(pairwise(self.edges_)):
            pull = self.dual_[:, start:stop] @ kernel[start:stop]
            leads[k, :k], leads[k, k + 1 :] = -pull[:k], pull[k:]
        leads += self.intercepts_[:, :, None]
        return leads - leads.transpose(1, 0, 2)


def _slope(margins: Floats, targets: Floats) -> float:
    """The slope of the sigmoid with the least log loss. From 0, Newton's steps never overshoot."""
    slope = 0.0
    for _ in range(20):
        p = expit(slope * margins)
        step = margins @ (targets - p) / (margins**2 @ (p * (1 - p)) + 1e-12)
        slope += step
        if abs(step) <= 1e-3 * abs(slope):
            break
    return max(slope, 1e-3)
