"""A user's own regressor, with an interval from its cross-validated residuals."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabels._arrays import Data, Floats
from fewlabels.errors import InputError
from fewlabels.features.pool import take
from fewlabels.models.fitted import as_taken, is_pipeline
from fewlabels.models.number.band import Band, fit_band
from fewlabels.models.number.trained import FittedNumber
from fewlabels.models.number.warp import straight
from fewlabels.models.parts import part

_FOLDS = 5
_LEAST_FOR_FOLDS = 10
"""Many regressors cannot be fitted to a part of fewer labels; the others' median stands in."""


@part("own_regressor")
@dataclass(frozen=True, eq=False)
class OwnRegressor:
    """The model's own values, and a band around them."""

    model: Any
    band: Band

    def outputs(self, X: Data) -> Floats:
        """`[value, low, high]` for each row."""
        return _around(self.band, values_of(self.model, X))


@part("number_teacher")
@dataclass(frozen=True, eq=False)
class Teacher:
    """A regressor that came fitted. It is asked for guesses, and never changed."""

    model: Any
    classes_ = np.empty(0)

    def values(self, X: Data) -> Floats:
        """Its guess for each row."""
        return values_of(self.model, X)


@part("featurized")
@dataclass(frozen=True, eq=False)
class Featurized:
    """One of our models, for rows that come as a user's model takes them."""

    featurizer: Any
    model: Any

    def outputs(self, X: Data) -> Floats:
        """`[value, low, high]` for each row."""
        return self.model.outputs(self.featurizer.transform(X))

    def covariance(self, X: Data) -> Floats:
        """The model's own."""
        return self.model.covariance(self.featurizer.transform(X))


def taken(given: Any) -> tuple[Any, Teacher | None]:
    """What to train copies of, with None for our own model; and the teacher, if it came fitted."""
    from sklearn.base import is_classifier
    from sklearn.frozen import FrozenEstimator

    model = given.estimator if isinstance(given, FrozenEstimator) else given
    last = model[-1] if is_pipeline(model) else model
    if isinstance(last, FittedNumber):
        return None, Teacher(model)
    classifies = hasattr(last, "__sklearn_tags__") and is_classifier(last)
    if classifies or hasattr(last, "predict_proba") or not hasattr(model, "predict"):
        raise InputError(
            "Each row has a number, so model must be a regressor, such as SVR(); "
            f"{type(last).__name__} is {'a classifier' if classifies else 'not one'}."
        )
    if model is not given or _is_fitted(last):
        return model, Teacher(deepcopy(model))
    return model, None


def _is_fitted(model: Any) -> bool:
    if hasattr(model, "__sklearn_is_fitted__"):
        return model.__sklearn_is_fitted__()
    return any(name.endswith("_") and name[0] != "_" for name in getattr(model, "__dict__", ()))


def values_of(model: Any, X: Data) -> Floats:
    """A fitted regressor's predictions, checked."""
    values = np.asarray(model.predict(as_taken(model, X)))
    count = X.shape[0] if hasattr(X, "shape") else len(X)
    if values.dtype.kind not in "iuf" or values.size != count or not np.isfinite(values).all():
        raise InputError(f"{type(model).__name__}.predict must give one finite number a row.")
    return values.astype(float).ravel()


def fit_own(fresh: Callable[[], Any], X: Data, y: Floats, seed: int) -> tuple[OwnRegressor, Floats]:
    """Fit a `fresh` copy. Also return the outputs for each row from a copy that did not see it."""

    def fitted(rows: Any) -> Any:
        model = fresh()
        model.fit(as_taken(model, take(X, rows)), y[rows])
        return model

    count = len(y)
    if count < _LEAST_FOR_FOLDS:
        held_out = np.array([np.median(np.delete(y, row)) for row in range(count)])
    else:
        held_out, folds = np.empty(count), np.random.default_rng(seed).permutation(count) % _FOLDS
        for held in (folds == fold for fold in range(_FOLDS)):
            others, rows = np.flatnonzero(~held), np.flatnonzero(held)
            held_out[rows] = values_of(fitted(others), take(X, rows))
    warp = straight(y)
    band = fit_band(warp, y, warp(held_out), shifted=False)
    return OwnRegressor(fitted(np.arange(count)), band), _around(band, held_out)


def _around(band: Band, values: Floats) -> Floats:
    _, low, high = band(band.warp(values)).T
    return np.column_stack([values, np.minimum(low, values), np.maximum(high, values)])
