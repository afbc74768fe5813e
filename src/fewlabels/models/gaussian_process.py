"""Gaussian-process regression on one-hot targets."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dtrtri

from fewlabels._arrays import Floats, Ints, blocks
from fewlabels._parallel import threaded
from fewlabels.models.kernel import Kernel, invert
from fewlabels.models.parts import part, require
from fewlabels.models.pca_tree import PCATree, split
from fewlabels.models.views import Views

MOST_EXACT = 3_000
INDUCING_POINTS = 600
MOST_IN_A_CELL = 1_200
_BLOCK = 256


@part("kernel_expansion")
@dataclass(frozen=True, eq=False)
class Expansion:
    """A posterior mean: the kernel between a row and the centres, times the dual coefficients."""

    kernel: Kernel
    centres: Views
    dual: Floats

    def scores(self, X: Views) -> Floats:
        """The expected centred targets."""
        result = np.empty((len(X), self.dual.shape[1]), X.columns.dtype)
        dual = self.dual.astype(result.dtype)
        # Blocks this small stay in the processor's cache through the kernel's many passes.
        for block in blocks(len(X), max(128, 2**17 // len(self.centres))):
            result[block] = self.kernel(X[block], self.centres) @ dual
        return result


@part("local_expansions")
@dataclass(frozen=True, eq=False)
class LocalExpansions:
    """A posterior mean with an expansion of its own in each cell of a tree."""

    tree: PCATree
    cells: list[Expansion]

    def __post_init__(self) -> None:
        require(len(self.cells) == len(self.tree.cuts) + 1, "each cell needs one expansion")
        row = self.cells[0].centres[:1]
        require(len({cell.scores(row).shape for cell in self.cells}) == 1, "the cells differ")

    def scores(self, X: Views) -> Floats:
        """The expected centred targets."""
        result = np.empty((len(X), self.cells[0].dual.shape[1]), X.columns.dtype)
        found = self.tree.cells(X.columns)
        for cell in np.unique(found):
            rows = np.flatnonzero(found == cell)
            result[rows] = self.cells[cell].scores(X[rows])
        return result


@part("gaussian_process")
@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """With k the kernel between a row and the centres, k·inverse·k is the variance explained.

    With many labels the centres are inducing points, so the covariance errs high.
    """

    mean: Expansion | LocalExpansions
    kernel: Kernel
    centres: Views
    inverse: Floats

    def covariance(self, X: Views, Z: Views) -> tuple[Floats, Floats]:
        """The targets' variance at `X`, and their covariance between `X` and `Z`, without noise."""
        # Where labels are dense, these are small differences of large numbers.
        left = X.astype(np.float64)
        to_centres = self.kernel(left, self.centres)
        solved = to_centres @ self.inverse
        variance = self.kernel.variance - np.einsum("ij,ij->i", solved, to_centres)
        other = to_centres if Z is X else self.kernel(Z.astype(np.float64), self.centres)
        return variance.clip(0), self.kernel(left, Z) - solved @ other.T


def fit_process(
    kernel: Kernel, X: Views, targets: Floats, weights: Floats, rng: np.random.Generator
) -> tuple[GaussianProcess, Floats]:
    """Condition on the rows; also return the mean at each row when that row is left out."""
    if len(X) > MOST_EXACT:
        return _fit_pic(kernel, X, targets, weights, rng)
    inverse = invert(_within(kernel, X), kernel.noise / weights)
    dual = inverse @ targets
    process = GaussianProcess(Expansion(kernel, X, dual), kernel, X, inverse)
    return process, targets - dual / np.diag(inverse)[:, None]


def _fit_pic(
    kernel: Kernel, X: Views, targets: Floats, weights: Floats, rng: np.random.Generator
) -> tuple[GaussianProcess, Floats]:
    """The partially independent conditional approximation (Snelson and Ghahramani, 2007).

    The kernel is exact within a cell, and passes through the inducing points between cells.
    """
    shared = _inducing_rows(targets, INDUCING_POINTS, rng)
    basis = _inverse_root(_within(kernel, X[shared]), 1e-4 * kernel.variance)
    tree, members = split(X.columns, np.sqrt(kernel.rbf), MOST_IN_A_CELL)

    def solve(rows: Ints) -> tuple[Floats, ...]:
        broad = dtrmm(1.0, basis, _exactly(kernel, X[rows], X[shared]).T, lower=True).T
        detail = _within(kernel, X[rows]) - broad @ broad.T
        inverse = invert(detail, kernel.noise / weights[rows])
        through, own = inverse @ broad, inverse @ targets[rows]
        return broad.T @ through, broad, through, own, np.diag(inverse).copy()

    gram, moments, solved = np.zeros_like(basis), np.zeros((len(basis), targets.shape[1])), []
    for share, broad, through, own, diagonal in threaded(solve, members):
        gram += share
        moments += broad.T @ own
        solved.append((broad, through, own, diagonal))
    root = _inverse_root(gram, 1.0)
    shape = root.T @ (root @ moments)
    held_out, cells = np.empty_like(targets), []
    for rows, (broad, through, own, diagonal) in zip(members, solved, strict=True):
        dual = own - through @ shape
        diagonal -= (dtrmm(1.0, root, through.T, lower=True) ** 2).sum(axis=0)
        held_out[rows] = targets[rows] - dual / diagonal[:, None]
        dual = np.vstack([basis.T @ (shape - broad.T @ dual), dual])
        cells.append(Expansion(kernel, X[np.concatenate([shared, rows])], dual))
    spread = root @ basis
    explained = basis.T @ basis - spread.T @ spread
    return GaussianProcess(LocalExpansions(tree, cells), kernel, X[shared], explained), held_out


def _inducing_rows(targets: Floats, count: int, rng: np.random.Generator) -> Ints:
    """A sample of rows that favours small classes, so that none is left without a centre."""
    y = targets.argmax(axis=1)
    return np.sort(np.argsort(rng.exponential(size=len(y)) * np.sqrt(np.bincount(y)[y]))[:count])


def _exactly(kernel: Kernel, X: Views, Z: Views) -> Floats:
    """The kernel in double precision."""
    X, Z = X.astype(np.float64), Z.astype(np.float64)
    return np.vstack([kernel(X[block], Z) for block in blocks(len(X), _BLOCK)])


def _within(kernel: Kernel, X: Views) -> Floats:
    """`_exactly` among the same rows, of which only one triangle is worked out."""
    X, result = X.astype(np.float64), np.empty((len(X), len(X)))
    for block in blocks(len(X), _BLOCK // 2):
        result[block, : block.stop] = part = kernel(X[block], X[: block.stop])
        result[: block.start, block] = part[:, : block.start].T
    return result


def _inverse_root(matrix: Floats, ridge: float) -> Floats:
    """The inverse of the lower Cholesky factor of `matrix` plus a ridge."""
    matrix[np.diag_indices_from(matrix)] += ridge
    return dtrtri(cholesky(matrix, lower=True), lower=True)[0]
