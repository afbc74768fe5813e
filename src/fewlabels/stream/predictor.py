"""The learned loss predictor along a stream: what it is trained on, and when."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from fewlabels._arrays import Floats, Ints, Matrix
from fewlabels.models.error_regression import fit_errors, predicted_errors
from fewlabels.stream.rows import widened

_MOST_ROWS = 2000


class LossPredictor:
    """Keeps the latest bought rows, and refits on their absolute errors under the latest model."""

    def __init__(self, regressor: Any, *, warm_up: int, refit_every: int | None, seed: int) -> None:
        self.regressor, self.refit_every, self.seed = regressor, refit_every, seed
        self.rows: list[Any] = []
        self.classes: list[int] = []
        self.wait = warm_up + 1
        # What the regressor was last fitted on, from which a saved one is made again.
        self.training: tuple[Any, Floats, Ints] | None = None
        self._fitted: Any = None

    def note(
        self, X: Matrix, label: int, probabilities_of: Callable[[Matrix], Floats], width: int
    ) -> None:
        self.rows = [*self.rows[1 - _MOST_ROWS :], sparse.csr_matrix(X, dtype=float, copy=True)]
        self.classes = [*self.classes[1 - _MOST_ROWS :], label]
        self.wait -= 1
        if self.wait <= 0:
            rows = sparse.vstack([widened(row, width) for row in self.rows], format="csr")
            self.training, self._fitted = (
                (rows, probabilities_of(rows), np.array(self.classes)),
                None,
            )
            self.wait = int(self.refit_every or max(1, len(self.classes) // 5))

    def utilities(self, X: Matrix, probabilities: Floats) -> Floats:
        if self.training is None:
            return np.full(X.shape[0], 0.5)
        rows, then, classes = self.training
        if self._fitted is None:
            self._fitted = fit_errors(rows, then, classes, regressor=self.regressor, seed=self.seed)
        return predicted_errors(self._fitted, X[:, : rows.shape[1]], probabilities)
