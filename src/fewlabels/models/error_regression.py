"""Predicting a classifier's absolute error on a row, from the row and its probabilities."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor

from fewlabels._arrays import Floats, Ints, Matrix
from fewlabels.errors import InputError
from fewlabels.models.distances import dense

_WIDEST_DENSE = 2048
_LARGEST = 1e30  # Trees work in single precision.


def _inputs(X: Matrix, probabilities: Floats) -> Matrix:
    view = np.column_stack([probabilities.max(axis=1), probabilities.argmax(axis=1)])
    if X.shape[1] > _WIDEST_DENSE:
        inputs = sparse.hstack([sparse.csr_matrix(X), sparse.csr_matrix(view)], format="csr")
        inputs.data = inputs.data.clip(-_LARGEST, _LARGEST)
        return inputs
    return np.hstack([dense(X), view]).clip(-_LARGEST, _LARGEST)


def fit_errors(
    X: Matrix, probabilities: Floats, y: Ints, *, regressor: Any = None, seed: int = 0
) -> Any:
    """Fit a copy of `regressor`, by default a random forest, to one less each true probability."""
    if regressor is None:
        regressor = RandomForestRegressor(25, min_samples_leaf=2, max_features=1 / 3)
    regressor = clone(regressor)
    for name, value in regressor.get_params().items():
        if name.endswith("random_state") and value is None:
            regressor.set_params(**{name: seed % 2**32})
    return regressor.fit(_inputs(X, probabilities), 1 - probabilities[np.arange(len(y)), y])


def predicted_errors(fitted: Any, X: Matrix, probabilities: Floats) -> Floats:
    """The predictions of what `fit_errors` returned, between 0 and 1."""
    errors = np.asarray(fitted.predict(_inputs(X, probabilities)), float).ravel()
    if not np.isfinite(errors).all():
        raise InputError("The loss predictor returned NaN or infinity. Try another regressor.")
    return errors.clip(0, 1)
