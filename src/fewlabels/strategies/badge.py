"""BADGE (Ash et al., 2020): k-means++ seeding on the gradients that rows would cause.

A row's gradient is the outer product of its residual (class probabilities less the one-hot
prediction) and its features. Inner products of such gradients factor, so none is ever formed.
"""

from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from fewlabels._arrays import Floats, Ints, Matrix, blocks
from fewlabels.strategies.distances import row_blocks
from fewlabels.strategies.round import Picks, Round
from fewlabels.strategies.uncertainty import scan_probabilities

_PROPOSALS = 32


class Gradients(NamedTuple):
    """For some rows of `X`, their residuals and the squared lengths of their gradients."""

    X: Matrix
    rows: Ints
    residuals: Floats
    squares: Floats

    def gaps(self, some: Ints | slice, centres: Ints | list[int]) -> Floats:
        """The squared distance from some gradients to the nearest of the `centres`."""
        Z, residuals = self.X[self.rows[centres]], self.residuals[some]
        nearest = np.empty(len(residuals))
        for block, part in row_blocks(self.X, self.rows[some], len(centres)):
            cells = safe_sparse_dot(Z, part.T, dense_output=True)
            cells *= -2 * self.residuals[centres] @ residuals[block].T
            cells += self.squares[centres, None]
            nearest[block] = cells.min(axis=0)
        return np.maximum(nearest + self.squares[some], 0)


def pick(round: Round, n: int) -> Picks:
    """Choose `n` candidates. Pending rows count as centres already."""
    rows = np.insert(round.candidates, round.candidates.searchsorted(round.pending), round.pending)
    taken = rows.searchsorted(round.pending).tolist()
    return Picks(rows[seed_centres(gradients(round, rows), taken, n, round.rng)])


def scores(round: Round, rows: Ints) -> Floats:
    """The length of each row's gradient."""
    return np.sqrt(gradients(round, rows).squares)


def gradients(round: Round, rows: Ints) -> Gradients:
    """The gradients of the log loss if each row had its predicted class."""
    residuals = scan_probabilities(round, _residuals, rows)
    squares = row_norms(residuals, squared=True)
    for block in blocks(len(rows)):
        squares[block] *= row_norms(round.features[rows[block]], squared=True)
    return Gradients(round.features, rows, residuals, squares)


def _residuals(probabilities: Floats) -> Floats:
    probabilities[np.arange(len(probabilities)), probabilities.argmax(axis=1)] -= 1
    return probabilities.astype(np.float32)


def seed_centres(points: Gradients, taken: list[int], n: int, rng: np.random.Generator) -> Ints:
    """Draw `n` more centres besides those `taken`, each by its squared distance.

    With no centre yet, the first is the longest gradient. Draws are proposed by distances that are
    out of date, hence too large, and accepted with the share that remains. That is exact, and
    most centres need no pass over the points.
    """
    count = len(points.rows)
    wanted = min(len(taken) + n, count)
    centres = taken.copy() or [int(points.squares.argmax())]
    bounds, known = np.full(count, np.inf), 0
    while len(centres) < wanted:
        if known < len(centres):
            np.minimum(bounds, points.gaps(slice(None), centres[known:]), out=bounds)
            bounds[centres], known = 0, len(centres)
        totals = np.cumsum(bounds)
        if totals[-1] == 0:
            others = np.delete(np.arange(count), centres)
            centres += rng.choice(others, wanted - len(centres), replace=False).tolist()
        while len(centres) < wanted:
            proposed = np.searchsorted(totals, totals[-1] * rng.random(_PROPOSALS), side="right")
            accepted = (proposed[:, None] != centres[known:]).all(axis=1)
            if known < len(centres):
                now = points.gaps(proposed, centres[known:])
                accepted &= rng.random(_PROPOSALS) * bounds[proposed] < now
            if not accepted.any():
                break
            centres.append(int(proposed[accepted.argmax()]))
    return np.array(centres[len(taken) :], dtype=np.intp)
