"""Gaussian-process regression on one-hot targets."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dtrtri

from fewlabels._arrays import Floats, Ints, blocks
from fewlabels.models.cells import Cells, split
from fewlabels.models.kernel import Kernel, invert
from fewlabels.models.views import Views

MOST_EXACT = 3_000
SHARED_CENTRES = 600
MOST_IN_A_CELL = 1_200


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
        return _expansion(self.kernel, X, self.centres, self.dual)

    def covariance(self, X: Views, Z: Views) -> tuple[Floats, Floats]:
        """The targets' variance at `X`, and their covariance between `X` and `Z`, without noise."""
        # Where labels are dense, these are small differences of large numbers.
        left = X.astype(np.float64)
        to_centres = self.kernel(left, self.centres)
        solved = to_centres @ self.inverse
        variance = self.kernel.variance - np.einsum("ij,ij->i", solved, to_centres)
        other = to_centres if Z is X else self.kernel(Z.astype(np.float64), self.centres)
        return variance.clip(0), self.kernel(left, Z) - solved @ other.T


@dataclass(frozen=True, eq=False)
class PatchedProcess(Process):
    """A process for many labels: shared centres give the broad shape, and each cell's own rows the
    detail within it. The covariance is that of the broad shape alone, and so errs high."""

    cells: Cells
    cell_centres: list[Views]
    cell_duals: list[Floats]

    def mean(self, X: Views) -> Floats:
        result = np.empty((len(X), self.dual.shape[1]), X.columns.dtype)
        found = self.cells.of(X.columns)
        for cell in np.unique(found):
            rows = np.flatnonzero(found == cell)
            centres, dual = self.cell_centres[cell], self.cell_duals[cell]
            result[rows] = _expansion(self.kernel, X[rows], centres, dual)
        return result


def _expansion(kernel: Kernel, X: Views, centres: Views, dual: Floats) -> Floats:
    result = np.empty((len(X), dual.shape[1]), X.columns.dtype)
    dual = dual.astype(result.dtype)
    # Blocks this small stay in the processor's cache through the kernel's many passes.
    for block in blocks(len(X), max(128, 2**17 // len(centres))):
        result[block] = kernel(X[block], centres) @ dual
    return result


def fit_process(
    kernel: Kernel, X: Views, targets: Floats, weights: Floats, rng: np.random.Generator
) -> tuple[Process, Floats]:
    """Condition on the rows; also return the mean at each row when that row is left out."""
    if len(X) > MOST_EXACT:
        return _fit_patched(kernel, X, targets, weights, rng)
    inverse = invert(_exactly(kernel, X, X), kernel.noise / weights)
    dual = inverse @ targets
    return Process(kernel, X, dual, inverse), targets - dual / np.diag(inverse)[:, None]


def _fit_patched(
    kernel: Kernel, X: Views, targets: Floats, weights: Floats, rng: np.random.Generator
) -> tuple[Process, Floats]:
    """The partially independent conditional approximation (Snelson and Ghahramani, 2007).

    The kernel is exact within a cell, and passes through the shared centres between cells.
    """
    shared = centres_for(targets, SHARED_CENTRES, rng)
    basis = inverse_root(_exactly(kernel, X[shared], X[shared]), 1e-4 * kernel.variance)
    cells, members = split(X.columns, np.sqrt(kernel.smooth), MOST_IN_A_CELL)
    gram, moments, solved = np.zeros_like(basis), np.zeros((len(basis), targets.shape[1])), []
    for rows in members:
        broad = dtrmm(1.0, basis, _exactly(kernel, X[rows], X[shared]).T, lower=True).T
        detail = _exactly(kernel, X[rows], X[rows]) - broad @ broad.T
        inverse = invert(detail, kernel.noise / weights[rows])
        through, own = inverse @ broad, inverse @ targets[rows]
        gram += broad.T @ through
        moments += broad.T @ own
        solved.append((broad, through, own, np.diag(inverse).copy()))
    root = inverse_root(gram, 1.0)
    shape = root.T @ (root @ moments)
    held_out, duals = np.empty_like(targets), []
    for rows, (broad, through, own, diagonal) in zip(members, solved, strict=True):
        dual = own - through @ shape
        diagonal -= (dtrmm(1.0, root, through.T, lower=True) ** 2).sum(axis=0)
        held_out[rows] = targets[rows] - dual / diagonal[:, None]
        duals.append(np.vstack([basis.T @ (shape - broad.T @ dual), dual]))
    spread = root @ basis
    explained = basis.T @ basis - spread.T @ spread
    centres = [X[np.concatenate([shared, rows])] for rows in members]
    process = PatchedProcess(kernel, X[shared], basis.T @ shape, explained, cells, centres, duals)
    return process, held_out


def centres_for(targets: Floats, count: int, rng: np.random.Generator) -> Ints:
    """A sample of rows that favours small classes, so that none is left without a centre."""
    y = targets.argmax(axis=1)
    return np.sort(np.argsort(rng.exponential(size=len(y)) * np.sqrt(np.bincount(y)[y]))[:count])


def _exactly(kernel: Kernel, X: Views, Z: Views) -> Floats:
    """The kernel in double precision."""
    X, Z = X.astype(np.float64), Z.astype(np.float64)
    return np.vstack([kernel(X[block], Z) for block in blocks(len(X), 256)])


def inverse_root(matrix: Floats, ridge: float) -> Floats:
    """The inverse of the lower Cholesky factor of `matrix` plus a ridge."""
    matrix[np.diag_indices_from(matrix)] += ridge
    return dtrtri(cholesky(matrix, lower=True), lower=True)[0]
