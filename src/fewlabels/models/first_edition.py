"""The default model's first edition, for certificates that were made with it.

A project stores a certified model as its labels and its edition, and trains it again when asked.
"""

import numpy as np
from scipy.linalg import get_blas_funcs

from fewlabels._arrays import Floats, Ints, blocks
from fewlabels.models.additive import Additive, straight
from fewlabels.models.classifier import FewLabelsClassifier
from fewlabels.models.kernel import Kernel, likeliest
from fewlabels.models.logistic import Propagation
from fewlabels.models.process import Process, centres_for, fit_process, inverse_root
from fewlabels.models.views import Viewer, Views

_MOST_CENTRES = 3_000


class FirstEdition(FewLabelsClassifier):
    """It has straight lines under a fixed prior, and Nyström's approximation for many labels."""

    _leeway = 0.5

    def _lifts(self, counts: Ints) -> None:
        return None

    @staticmethod
    def _tune(
        X: Views, viewer: Viewer, targets: Floats, weights: Floats, rng: np.random.Generator
    ) -> Kernel:
        return likeliest(X, viewer.kinds, targets, weights, rng, 8)

    @staticmethod
    def _shares(classes: int, rows: int) -> Floats:
        return np.array([0.5, 0.2, 0.3])

    @staticmethod
    def _fit_additive(
        X: Floats, charts: Ints, onehot: Floats, weights: Floats
    ) -> tuple[Additive, Floats]:
        belief = Propagation(X, onehot, weights)
        for _ in range(7):
            belief.refine(np.full(X.shape[1], 0.15))
        belief.coefficients[-1] -= belief.centre @ belief.coefficients[:-1]
        return straight(belief.coefficients), belief.held_out

    @staticmethod
    def _fit_process(
        kernel: Kernel, X: Views, targets: Floats, weights: Floats, rng: np.random.Generator
    ) -> tuple[Process, Floats]:
        if len(X) <= _MOST_CENTRES:
            return fit_process(kernel, X, targets, weights, rng)
        centres = X[centres_for(targets, _MOST_CENTRES, rng)]
        exact = centres.astype(np.float64)
        basis = inverse_root(kernel(exact, exact), 1e-4 * kernel.variance)
        gram, moments = np.zeros_like(basis), np.zeros((_MOST_CENTRES, targets.shape[1]))
        precision = np.empty(len(X))
        for block in blocks(len(X), 2_048):
            part: Floats = _times_lower(basis, kernel(X[block], centres)).astype(np.float64)
            missed = (kernel.variance - (part**2).sum(axis=1)).clip(0)
            precision[block] = 1 / (kernel.noise / weights[block] + missed)
            moments += part.T @ (precision[block, None] * targets[block])
            part *= np.sqrt(precision[block, None])
            gram += part.T @ part
        root = inverse_root(gram, 1.0)
        spread = root @ basis
        dual = spread.T @ (root @ moments)
        held_out = np.empty_like(targets)
        for block in blocks(len(X), 2_048):
            part = kernel(X[block], centres)
            leverage = precision[block] * (_times_lower(spread, part) ** 2).sum(axis=1)
            residuals = targets[block] - part @ dual
            held_out[block] = targets[block] - residuals / (1 - leverage).clip(1e-3)[:, None]
        return Process(kernel, centres, dual, basis.T @ basis - spread.T @ spread), held_out


def _times_lower(lower: Floats, rows: Floats) -> Floats:
    """`rows @ lower.T` in the rows' precision."""
    return get_blas_funcs("trmm", [rows])(1.0, lower, rows.T, lower=True).T
