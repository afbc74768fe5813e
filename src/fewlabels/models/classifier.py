"""The default model as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from fewlabels._arrays import Floats, Matrix
from fewlabels.models.default_model import DefaultModel
from fewlabels.models.parts import pack, unpack

_PARTS = "ensemble_", "process_", "additive_"
_INPUT = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}


class FewLabelsClassifier(DefaultModel, ClassifierMixin, BaseEstimator):
    """A classifier for few labels that tunes itself.

    It takes numbers, dense or sparse; put a `Featurizer` before it for anything else.

    Parameters
    ----------
    scale
        Whether to standardise the columns. Turn it off for features that are already scaled.
    pool_map
        What is known of the unlabelled rows, with `scale=False`. A `Learner` supplies it.
    random_state
        Seeds the samples taken from large training sets.

    Attributes
    ----------
    classes_
        The classes, sorted.
    held_out_
        Each training row's probabilities when it and its copies are left out. The kernel and
        the stacking were tuned with the row in, so these flatter a little.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = FewLabelsClassifier().fit(X[::6], y[::6])
    >>> model.score(X, y) > 0.9
    True
    """

    def __getstate__(self) -> dict[str, Any]:
        # As data, the parts put no private class's name into a pickle or a skops file.
        state = dict(super().__getstate__())
        parts = [[name, state.pop(name)] for name in _PARTS if name in state]
        return state | {"parts": np.frombuffer(pack(parts), np.uint8)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        parts = dict(unpack(state.pop("parts").tobytes()))
        super().__setstate__(state | parts)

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
        return super().fit(X, y, given)

    def predict_proba(self, X: Matrix) -> Floats:
        """Each class's probability, in the order of `classes_`."""
        check_is_fitted(self)
        return super().predict_proba(validate_data(self, X, reset=False, **_INPUT))

    def _random_state(self) -> np.random.RandomState:
        return check_random_state(self.random_state)
