"""A user's own regressor, with an interval from its cross-validated residuals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabels._arrays import Data, Floats
from fewlabels.errors import InputError
from fewlabels.features.pool import take
from fewlabels.models.fitted import as_taken
from fewlabels.models.number.band import Band, fit_band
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
