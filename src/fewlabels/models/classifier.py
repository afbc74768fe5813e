"""The default model: a Gaussian process, an additive model and a forest, blended."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from fewlabels._arrays import Floats, Ints, Matrix, blocks
from fewlabels._parallel import one_thread
from fewlabels.models.additive import fit_additive, straight
from fewlabels.models.blend import blend, usual_sharpness
from fewlabels.models.distances import dense
from fewlabels.models.forest import grow, vote_shares
from fewlabels.models.kernel import tune
from fewlabels.models.pool_map import PoolMap, draw_map
from fewlabels.models.preparing import merge_copies, scales
from fewlabels.models.process import fit_process
from fewlabels.models.rarity import lifted, lifts, might_be_rare
from fewlabels.models.views import Views, fit_viewer

_TREES = 64
_TRIES = 2.5
"""Cuts tried at a node, as a multiple of the root of the number of columns."""
_MOST_ADDITIVE_CLASSES, _PLENTY = 6, 500
_ADDITIVE_DOUBT = 0.75
"""The additive member's share in `doubt`. It alone knows that labels on a boundary are noisy."""
_INPUT = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}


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


class FewLabelsClassifier(ClassifierMixin, BaseEstimator):
    """A classifier for few labels that tunes itself.

    It takes numbers, dense or sparse; put a `Featurizer` before it for anything else.

    Parameters
    ----------
    scale
        Whether to standardise the columns. Turn it off for features that are already scaled.
    pool_map
        What is known of the unlabelled rows, with `scale=False`. A `Learner` supplies it.
    random_state
        Seeds the forest, and the samples taken from large training sets.

    Attributes
    ----------
    classes_
        The classes, sorted.
    held_out_
        Each training row's probabilities when it and its copies are left out. The kernel and
        the blend were tuned with the row in, so these flatter a little.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = FewLabelsClassifier().fit(X[::6], y[::6])
    >>> model.score(X, y) > 0.9
    True
    """

    def __init__(
        self, *, scale: bool = True, pool_map: PoolMap | None = None, random_state: Any = 0
    ) -> None:
        self.scale = scale
        self.pool_map = pool_map
        self.random_state = random_state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "linear_" in state:  # Saved by the first edition.
            state |= {"additive_": straight(state.pop("linear_")), "lifts_": None}
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Matrix, y: Any, sample_weight: Any = None) -> Self:
        """Learn from labelled rows. Only the ratios between the weights matter."""
        X, y = validate_data(self, X, y, **_INPUT)
        if (kind := type_of_target(y, "y", raise_unknown=True)) not in ("binary", "multiclass"):
            raise ValueError(f"Unknown label type: {kind}. Labels must be classes.")
        given = _check_sample_weight(sample_weight, X, ensure_non_negative=True)
        if not given.any():
            raise ValueError("Every sample weight is zero; at least one must be above zero.")
        self.classes_, codes = np.unique(y, return_inverse=True)
        rows, weights, merged = merge_copies(X, codes, given)
        self.trained_, codes = np.unique(codes[rows], return_inverse=True)
        self.scales_ = scales(X[rows]) if self.scale else None
        self.lifts_ = None
        held_out: Floats = np.ones((len(rows), 1))
        if len(self.trained_) > 1:
            with one_thread():
                held_out = self._fit_members(self._scaled(X[rows]), codes, weights)
                self.lifts_ = self._lifts(np.bincount(codes))
        self.held_out_ = np.zeros((len(y), len(self.classes_)), X.dtype)
        self.held_out_[:, self.trained_] = held_out[merged]
        if not given.all():
            self.held_out_[given == 0] = self._probabilities(X[given == 0])
        return self

    # What `FirstEdition` does differently.
    _leeway = 0.7
    _tune = staticmethod(tune)
    _fit_process = staticmethod(fit_process)
    _fit_additive = staticmethod(fit_additive)

    @staticmethod
    def _shares(classes: int, rows: int) -> Floats:
        """Of the process, the additive model and the forest, before any evidence.

        The more classes there are, the less likely it is that a sum of columns parts them, and the
        more the additive model's scores for left-out rows flatter it, unless each class has plenty.
        """
        suits = classes <= _MOST_ADDITIVE_CLASSES or rows >= _PLENTY * classes
        additive = 1.1 / classes * suits
        return np.array([0.7 * (1 - additive), additive, 0.3 * (1 - additive)])

    def _fit_members(self, X: Matrix, y: Ints, weights: Floats) -> Floats:
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        pool_map = draw_map(X) if self.pool_map is None else self.pool_map
        self.viewer_ = fit_viewer(X, y, pool_map)
        views = self.viewer_(X)
        classes = len(self.trained_)
        onehot, shares = np.eye(classes)[y], self._shares(classes, len(y))
        targets = onehot - 1 / classes
        kernel = self._tune(views, self.viewer_, targets, weights, rng)
        self.process_, smooth = self._fit_process(kernel, views, targets, weights, rng)
        tries = int(2 + _TRIES * np.sqrt(views.columns.shape[1]))
        self.forest_, votes = grow(views.columns, y, weights, trees=_TREES, tries=tries, rng=rng)
        self.additive_, members = None, [smooth, votes]
        if shares[1]:
            charts = self.viewer_.origins[0]
            self.additive_, logits = self._fit_additive(views.columns, charts, onehot, weights)
            members.insert(1, logits / usual_sharpness(classes))
        scores = np.stack(members)
        self.factors_ = blend(scores, y, weights, shares[shares > 0], self._leeway)
        return softmax(np.tensordot(self.factors_, scores, 1), axis=1)

    def _lifts(self, counts: Ints) -> Floats | None:
        """How much to favour each class for being rare in the pool."""
        sample = self.viewer_.pool_map.sample
        if sample is None or not might_be_rare(counts):
            return None
        return lifts(self._blended(self.viewer_(sample)).mean(axis=0))

    def _scaled(self, X: Matrix) -> Matrix:
        if self.scales_ is None:
            return X
        centre, spread = self.scales_
        if centre is None:
            return sparse.csr_matrix(X) @ sparse.diags((1 / spread).astype(X.dtype))
        return ((dense(X) - centre) / spread).clip(-1e30, 1e30).astype(X.dtype)

    def _views(self, X: Matrix) -> Views:
        return self.viewer_(self._scaled(X))

    def _blended(self, views: Views) -> Floats:
        """The probabilities, from the members' scores on the scale of one-hot targets."""
        classes = len(self.trained_)
        members = [self.process_.mean(views), vote_shares(self.forest_, views.columns, classes)]
        if self.additive_:
            members.insert(1, self.additive_.logits(views.columns) / usual_sharpness(classes))
        return softmax(np.tensordot(self.factors_, np.stack(members), 1), axis=1)

    @one_thread()
    def _probabilities(self, X: Matrix) -> Floats:
        result = np.zeros((X.shape[0], len(self.classes_)), X.dtype)
        if len(self.trained_) == 1:
            result[:, self.trained_] = 1
            return result
        for block in blocks(X.shape[0], 4_096):
            chances = self._blended(self._views(X[block]))
            result[block, self.trained_] = lifted(chances, self.lifts_)
        return result

    def predict_proba(self, X: Matrix) -> Floats:
        """Each class's probability, in the order of `classes_`."""
        check_is_fitted(self)
        return self._probabilities(validate_data(self, X, reset=False, **_INPUT))

    def predict(self, X: Matrix) -> Any:
        """The most probable class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def posterior(self, X: Matrix, Z: Matrix) -> Posterior:
        """The process's mean and variance at `X`, and its covariance between `X` and `Z`.

        Labelling x as class k would move the mean at z by `covariance[x, z] / (variance[x] +
        noise) * (onehot(k) - mean[x])`. The model must have been trained on two classes or more.
        """
        check_is_fitted(self, "process_")
        process, classes, rows = self.process_, len(self.trained_), self._views(X)
        mean = np.zeros((len(rows), len(self.classes_)))
        mean[:, self.trained_] = process.mean(rows) + 1 / classes
        variance, covariance = process.covariance(rows, self._views(Z))
        return Posterior(mean, variance, covariance, process.kernel.noise, usual_sharpness(classes))

    def doubt(self, X: Matrix) -> Floats:
        """The covariance of the rows' scores, over the noise of a label on a boundary."""
        check_is_fitted(self, "process_")
        rows = self._views(X)
        smooth = self.process_.covariance(rows, rows)[1] / self.process_.kernel.noise
        if not self.additive_:
            return smooth
        return _ADDITIVE_DOUBT * self.additive_.doubt(rows.columns) + (1 - _ADDITIVE_DOUBT) * smooth
