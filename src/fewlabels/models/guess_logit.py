"""Bayesian multinomial logistic regression on terms that each score every class of a row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve

from fewlabels._arrays import Floats, Ints, Matrix

_MOST_STEPS, _SETTLED = 30, 1e-2


class Prior(NamedTuple):
    """Independent Gaussians on the weights, and the logarithm of this prior's own probability."""

    mean: Floats
    deviation: Floats
    log_chance: float = 0.0


def as_column(term: Matrix) -> Matrix:
    """Scores by row and class, as one column of a design."""
    return sparse.csr_matrix(term.reshape(-1, 1))


def posterior_mean(design: Matrix, y: Ints, weights: Floats, priors: Sequence[Prior]) -> Floats:
    """The weights under each prior, averaged by the Laplace approximation of its evidence.

    `design` is sparse, with a line for each class of the first row, then of the second, and so on.

    >>> design = as_column(np.array([[1.0, 0.0]] * 100))
    >>> y = np.array([0, 0, 0, 1] * 25)
    >>> posterior_mean(design, y, np.ones(100), [Prior(np.zeros(1), np.full(1, 9.0))]).round(1)
    array([1.1])
    """
    if not len(y):
        return max(priors, key=lambda prior: prior.log_chance).mean
    problem = _Problem(sparse.csr_matrix(design), y, weights)
    modes, evidence = zip(*map(problem.solved, priors), strict=True)
    belief = np.exp(np.array(evidence) - max(evidence))
    return belief @ np.array(modes) / belief.sum()


class _Problem:
    def __init__(self, design: Matrix, y: Ints, weights: Floats) -> None:
        self.design, self.y, self.weights = design, y, weights
        self.classes = design.shape[0] // len(y)
        self.line_of_entry = np.repeat(np.arange(design.shape[0]), np.diff(design.indptr))
        self.observed = design[np.arange(len(y)) * self.classes + y].T @ weights

    def solved(self, prior: Prior) -> tuple[Floats, float]:
        """The posterior mode, by Newton's method with step halving, and the log evidence."""
        mode, precision = prior.mean, prior.deviation**-2.0
        loss, chances = self._loss(mode, prior)
        for _ in range(_MOST_STEPS):
            expected, curvature = self._moments(chances)
            slope = expected - self.observed + precision * (mode - prior.mean)
            factor = cho_factor(curvature + np.diag(precision))
            step = cho_solve(factor, slope)
            if step @ slope < _SETTLED:
                mode = mode - step
                break
            while (tried := self._loss(mode - step, prior))[0] > loss + 1e-9:
                step /= 2
            mode, (loss, chances) = mode - step, tried
        occam = np.log(np.diag(factor[0]) * prior.deviation).sum()
        return mode, prior.log_chance - loss - occam

    def _loss(self, mode: Floats, prior: Prior) -> tuple[float, Floats]:
        logits = (self.design @ mode).reshape(-1, self.classes)
        logits -= logits.max(axis=1, keepdims=True)
        own = logits[np.arange(len(logits)), self.y]
        totals = np.exp(logits, out=logits).sum(axis=1)
        penalty = np.square((mode - prior.mean) / prior.deviation).sum() / 2
        return (np.log(totals) - own) @ self.weights + penalty, logits / totals[:, None]

    def _moments(self, chances: Floats) -> tuple[Floats, Floats]:
        """The terms' means and covariances under each row's probabilities, summed over the rows."""
        design, lines = self.design, self.line_of_entry
        weighted = design.data * chances.ravel()[lines]
        shape = len(self.y), design.shape[1]
        means = sparse.csr_matrix(
            (weighted.copy(), design.indices.copy(), design.indptr[:: self.classes].copy()), shape
        )
        means.sum_duplicates()
        weighted *= self.weights[lines // self.classes]
        squares = design.T @ sparse.csr_matrix(
            (weighted, design.indices, design.indptr), design.shape
        )
        covariance = squares - means.T @ means.multiply(self.weights[:, None])
        return means.T @ self.weights, covariance.toarray()
