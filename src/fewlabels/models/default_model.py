"""The default model: a Gaussian process and an additive model, stacked."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from fewlabels._arrays import Floats, Ints, Matrix, blocks
from fewlabels._parallel import meanwhile, one_thread
from fewlabels.models.additive import fit_additive
from fewlabels.models.calibration import calibrated, fit_link
from fewlabels.models.distances import dense
from fewlabels.models.ensemble import Ensemble, Member
from fewlabels.models.gaussian_process import fit_process
from fewlabels.models.kernel import tune
from fewlabels.models.parts import require
from fewlabels.models.pool_map import PoolMap, fit_map
from fewlabels.models.preparing import merge_copies, scales
from fewlabels.models.rare_classes import lifted, lifts, might_be_rare
from fewlabels.models.stacking import stack, usual_sharpness
from fewlabels.models.views import Views, fit_viewer

_MOST_ADDITIVE_CLASSES, _PLENTY = 6, 500
_ADDITIVE_COVARIANCE = 0.75
"""That member's share in `score_covariance`. It alone knows that labels on a boundary are noisy."""


class Posterior(NamedTuple):
    """What the Gaussian process believes about the one-hot targets of some rows.

    `variance` and `covariance` leave out the `noise` of a label. The process's own probabilities
    are about `softmax(sharpness * mean)`.
    """

    mean: Floats
    variance: Floats
    covariance: Floats
    noise: float
    sharpness: float


class DefaultModel:
    """All that `FewLabelsClassifier` does but check its input, and so without scikit-learn.

    Rows are finite floats, dense or CSR.
    """

    def __init__(
        self, *, scale: bool = True, pool_map: PoolMap | None = None, random_state: Any = 0
    ) -> None:
        self.scale = scale
        self.pool_map = pool_map
        self.random_state = random_state

    def fit(self, X: Matrix, y: Any, sample_weight: Any = None) -> Self:
        """Learn from labelled rows. Only the ratios between the weights matter."""
        return self._fit(X, y, sample_weight, np.empty(0, np.intp))

    def fit_blind(self, X: Matrix, y: Any, sample_weight: Any, blind: Ints) -> Floats:
        """Learn from all rows, but tune without the `blind`. Give their left-out probabilities.

        Unlike `held_out_`, these do not flatter: only the stacking's and the link's four numbers
        have seen their labels.
        """
        result = self._fit(X, y, sample_weight, blind).held_out_[blind]
        if len(self.trained_) > 1:
            result[:, self.trained_] = lifted(result[:, self.trained_], self.ensemble_.lifts)
        return result

    def _fit(self, X: Matrix, y: Any, sample_weight: Any, blind: Ints) -> Self:
        given = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
        self.n_features_in_ = X.shape[1]
        self.classes_, codes = np.unique(y, return_inverse=True)
        rows, weights, merged = merge_copies(X, codes, given)
        self.trained_, codes = np.unique(codes[rows], return_inverse=True)
        self.scales_ = scales(X[rows]) if self.scale else None
        held_out: Floats = np.ones((len(rows), 1))
        if len(self.trained_) > 1:
            tuned = np.delete(np.arange(len(rows)), merged[blind])
            held_out = self._fit_members(self._scaled(X[rows]), codes, weights, tuned)
        self.held_out_ = np.zeros((len(y), len(self.classes_)), X.dtype)
        self.held_out_[:, self.trained_] = held_out[merged]
        if not given.all():
            self.held_out_[given == 0] = self._probabilities(X[given == 0])
        return self

    @one_thread()
    def _fit_members(self, X: Matrix, y: Ints, weights: Floats, tuned: Ints) -> Floats:
        rng = np.random.default_rng(self._random_state().randint(2**31))
        pool_map = fit_map(X) if self.pool_map is None else self.pool_map
        viewer = fit_viewer(X[tuned], y[tuned], pool_map)
        views, classes = viewer(X), len(self.trained_)
        onehot = np.eye(classes)[y]
        targets = onehot - 1 / classes
        share = _additive_share(classes, len(y))
        additive = partial(fit_additive, views.columns, viewer.origins[0], onehot, weights, tuned)
        with meanwhile(additive) if share else nullcontext() as fitted:
            kernel = tune(views[tuned], viewer, targets[tuned], weights[tuned], rng)
            self.process_, means = fit_process(kernel, views, targets, weights, rng)
        members: list[Member] = [self.process_.mean]
        self.additive_, held_out, shares = None, [means], np.ones(1)
        if fitted:
            self.additive_, logits = fitted()
            members.append(self.additive_.mean)
            held_out, shares = [means, logits], np.array([1 - share, share])
        # The stacking's prior is for scores on the scale of one-hot targets.
        scores, units = np.stack(held_out), np.array([1, usual_sharpness(classes)])[: len(members)]
        factors = stack(scores / units[:, None, None], y, weights, shares) / units
        summed = np.tensordot(factors, scores, 1)
        self.ensemble_ = Ensemble(viewer, members, factors, fit_link(summed, y, weights))
        if might_be_rare(np.bincount(y)):
            in_pool = self.ensemble_.probabilities(pool_map.sample).mean(axis=0)
            self.ensemble_ = replace(self.ensemble_, lifts=lifts(in_pool))
        return softmax(calibrated(summed, self.ensemble_.link), axis=1)

    def _random_state(self) -> np.random.RandomState:
        return np.random.RandomState(self.random_state)

    def _scaled(self, X: Matrix) -> Matrix:
        if self.scales_ is None:
            return X
        centre, spread = self.scales_
        if centre is None:
            return sparse.csr_matrix(X) @ sparse.diags((1 / spread).astype(X.dtype))
        return ((dense(X) - centre) / spread).clip(-1e30, 1e30).astype(X.dtype)

    def _views(self, X: Matrix) -> Views:
        return self.ensemble_.viewer(self._scaled(X))

    @one_thread()
    def _probabilities(self, X: Matrix) -> Floats:
        result = np.zeros((X.shape[0], len(self.classes_)), X.dtype)
        if len(self.trained_) == 1:
            result[:, self.trained_] = 1
            return result
        for block in blocks(X.shape[0], 4_096):
            result[block, self.trained_] = self.ensemble_.probabilities(self._scaled(X[block]))
        return result

    def predict_proba(self, X: Matrix) -> Floats:
        """Each class's probability, in the order of `classes_`."""
        return self._probabilities(X)

    def predict(self, X: Matrix) -> Any:
        """The most probable class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def posterior(self, X: Matrix, Z: Matrix) -> Posterior:
        """The process's mean and variance at `X`, and its covariance between `X` and `Z`.

        Labelling x as class k would move the mean at z by `covariance[x, z] / (variance[x] +
        noise) * (onehot(k) - mean[x])`. The model must have been trained on two classes or more.
        """
        process, classes, rows = self.process_, len(self.trained_), self._views(X)
        mean = np.zeros((len(rows), len(self.classes_)))
        mean[:, self.trained_] = process.mean.scores(rows) + 1 / classes
        variance, covariance = process.covariance(rows, self._views(Z))
        return Posterior(mean, variance, covariance, process.kernel.noise, usual_sharpness(classes))

    def score_covariance(self, X: Matrix) -> Floats:
        """The covariance of the rows' scores, over the noise of a label on a boundary."""
        rows = self._views(X)
        own = self.process_.covariance(rows, rows)[1] / self.process_.kernel.noise
        if not self.additive_:
            return own
        additive = self.additive_.score_covariance(rows.columns)
        return _ADDITIVE_COVARIANCE * additive + (1 - _ADDITIVE_COVARIANCE) * own


def _additive_share(classes: int, rows: int) -> float:
    """The additive model's share of the scores, before any evidence.

    The more classes there are, the less likely it is that a sum of columns parts them, and the
    more its leave-one-out scores flatter it, unless each class has plenty of rows.
    """
    return 1.1 / classes * (classes <= _MOST_ADDITIVE_CLASSES or rows >= _PLENTY * classes)


def restore(
    width: int, classes: Any, trained: Any, scales: Any, ensemble: Ensemble | None
) -> DefaultModel:
    """A model that only predicts. It is tried on a row, so that its parts are known to fit."""
    model = DefaultModel(scale=scales is not None)
    model.n_features_in_, model.classes_, model.trained_ = width, classes, trained
    model.scales_ = scales
    if ensemble is not None:
        model.ensemble_ = ensemble
    total = model.predict_proba(np.zeros((1, width))).sum()
    require(np.isclose(total, 1), "its probabilities do not add up to one")
    return model
