"""Gaussian-process regression on one-hot targets."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, get_blas_funcs
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dtrtri

from fewlabels.arrays import Floats, blocks
from fewlabels.models.kernel import Kernel, invert
from fewlabels.models.views import Views

MOST_CENTRES = 3_000


@dataclass(frozen=True, eq=False)
class Process:
    """With k the kernel between a row and the centres, the mean is k·dual, and k·inverse·k is the
    variance that the labels explain."""

    kernel: Kernel
    centres: Views
    dual: Floats
    inverse: Floats

    def mean(self, X: Views) -> Floats:
        """The expected centred targets."""
        result = np.empty((len(X), self.dual.shape[1]), X.columns.dtype)
        dual = self.dual.astype(result.dtype)
        # Blocks this small stay in the processor's cache through the kernel's many passes.
        for block in blocks(len(X), max(128, 2**17 // len(self.centres))):
            result[block] = self.kernel(X[block], self.centres) @ dual
        return result


def fit_process(
    kernel: Kernel, X: Views, targets: Floats, weights: Floats, rng: np.random.Generator
) -> tuple[Process, Floats]:
    """Condition on the rows; also return the mean at each row when that row is left out."""
    if len(X) > MOST_CENTRES:
        return _fit_on_centres(kernel, X, targets, weights, rng)
    exact = X.astype(np.float64)
    matrix = np.vstack([kernel(exact[block], exact) for block in blocks(len(X), 256)])
    inverse = invert(matrix, kernel.noise / weights)
    dual = inverse @ targets
    return Process(kernel, X, dual, inverse), targets - dual / np.diag(inverse)[:, None]


def _fit_on_centres(
    kernel: Kernel, X: Views, targets: Floats, weights: Floats, rng: np.random.Generator
) -> tuple[Process, Floats]:
    """Nyström's approximation: every row trains, but only a sample carries basis functions."""
    # Rows of small classes are likelier to be kept, so that no class is left without a centre.
    y = targets.argmax(axis=1)
    urgency = rng.exponential(size=len(X)) * np.sqrt(np.bincount(y)[y])
    centres = X[np.sort(np.argsort(urgency)[:MOST_CENTRES])]
    exact = centres.astype(np.float64)
    basis = _inverse_root(kernel(exact, exact), 1e-4 * kernel.variance)
    gram, moments = np.zeros_like(basis), np.zeros((MOST_CENTRES, targets.shape[1]))
    precision = np.empty(len(X))
    for block in blocks(len(X), 2_048):
        part: Floats = _times_lower(basis, kernel(X[block], centres)).astype(np.float64)
        # What the centres cannot express at a row counts as noise there.
        missed = (kernel.variance - (part**2).sum(axis=1)).clip(0)
        precision[block] = 1 / (kernel.noise / weights[block] + missed)
        moments += part.T @ (precision[block, None] * targets[block])
        part *= np.sqrt(precision[block, None])
        gram += part.T @ part
    # The posterior's covariance over the centres is spread.T @ spread.
    root = _inverse_root(gram, 1.0)
    spread = dtrmm(1.0, root, basis, lower=True)
    dual = spread.T @ (root @ moments)
    held_out = np.empty_like(targets)
    for block in blocks(len(X), 2_048):
        part = kernel(X[block], centres)
        leverage = precision[block] * (_times_lower(spread, part) ** 2).sum(axis=1)
        residuals = targets[block] - part @ dual
        held_out[block] = targets[block] - residuals / (1 - leverage).clip(1e-3)[:, None]
    return Process(kernel, centres, dual, basis.T @ basis - spread.T @ spread), held_out


def _inverse_root(matrix: Floats, ridge: float) -> Floats:
    """The inverse of the lower Cholesky factor of `matrix` plus a ridge."""
    matrix[np.diag_indices_from(matrix)] += ridge
    return dtrtri(cholesky(matrix, lower=True), lower=True)[0]


def _times_lower(lower: Floats, rows: Floats) -> Floats:
    """`rows @ lower.T` in the rows' precision, at half the cost of a full product."""
    return get_blas_funcs("trmm", [rows])(1.0, lower, rows.T, lower=True).T
