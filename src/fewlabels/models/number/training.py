"""Training our model of a number, or any regressor, on rows of a pool."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from fewlabels._arrays import Floats, Ints, Label
from fewlabels.errors import InputError
from fewlabels.models.number.own import fit_own
from fewlabels.models.number.regression import fit_constant, fit_regression
from fewlabels.models.number.trained import FittedNumber
from fewlabels.models.pool_map import map_of
from fewlabels.models.training import Trainer


class NumberTrainer(Trainer):
    """Fits models whose outputs are a value and the ends of its 90% prediction interval."""

    def _taken(self, model: Any) -> tuple[Any, Any]:
        if hasattr(model, "predict_proba") or not hasattr(model, "predict") or _classifies(model):
            raise InputError(
                f"Each row has a number, so model must be a regressor, such as SVR(); "
                f"{type(model).__name__} is not."
            )
        return model, None

    def fit(
        self,
        rows: Ints,
        y: Floats,
        classes: Sequence[Label] = (),
        weights: Floats | None = None,
        *,
        foreseen: Sequence[Label] = (),
    ) -> FittedNumber:
        """Train a new copy of the model. No strategy for a number has training weights."""
        estimator, held_out = self._fit_labels(rows, y)
        model = FittedNumber(estimator)
        model.held_out = held_out
        return model

    def uninformed(self, classes: Sequence[Label]) -> Floats:
        return np.array([0.0, -np.inf, np.inf])

    def _fit_labels(self, rows: Ints, y: Floats) -> tuple[Any, Floats]:
        if not np.ptp(y):
            return fit_constant(y)
        if self.model is None:
            return fit_regression(self._plain_inputs(rows), y, map_of(self.pool), self.seed)
        return fit_own(self._fresh, self._plain_inputs(rows), y, self.seed)

    def _fresh(self) -> Any:
        ours = hasattr(self.model, "get_params")
        return self._seeded(self.model) if ours else deepcopy(self.model)


def _classifies(model: Any) -> bool:
    from sklearn.base import is_classifier

    return hasattr(model, "__sklearn_tags__") and is_classifier(model)
