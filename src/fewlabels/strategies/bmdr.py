"""Batch-mode discriminative and representative selection (Wang and Ye, 2015).

It alternates between a batch, which should be uncertain and leave the labelled rows distributed
like the pool, and a kernel least-squares classifier f that allows for the batch's worst labels.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from fewlabels._arrays import Floats, Ints, Matrix, some
from fewlabels.models.distances import squared
from fewlabels.strategies import batch_program
from fewlabels.strategies.choosing import highest
from fewlabels.strategies.distances import distance_blocks
from fewlabels.strategies.past import remembered
from fewlabels.strategies.round import Picks, Round

_RIDGE = 0.1
_MOST_TURNS = 16
_MOST_LANDMARKS = 4096


def pick(round: Round, n: int, *, bandwidth: float | None, balance: float) -> Picks:
    """Choose the `n` candidates with the largest shares in the relaxed batch."""
    if n >= len(round.candidates):
        return Picks(round.candidates)
    return Picks(Problem(round, n, bandwidth, balance).solve()[0])


def scores(
    round: Round, rows: Ints, *, bandwidth: float | None, balance: float, batch: int
) -> Floats:
    """How fast the objective falls if a row joins the best batch: minus its gradient."""
    if not len(round.candidates):
        return np.zeros(len(rows))
    problem = Problem(round, min(batch, len(round.candidates)), bandwidth, balance)
    _, shares, coefficients = problem.solve()
    held = np.flatnonzero(shares)
    crowding = problem.product(rows, round.candidates[held], shares[held])
    return -balance * (problem.linear(rows, coefficients) + crowding)


@dataclass
class Problem:
    """One round's objective, divided by `balance`, the weight of the distributions' mismatch."""

    round: Round
    n: int
    bandwidth: float | None
    balance: float

    def solve(self) -> tuple[Ints, Floats, Floats]:
        """The batch, each candidate's share in the relaxed batch, and the coefficients of f."""
        candidates, coefficients = self.round.candidates, self._ridge_coefficients
        shares: Floats = np.zeros(len(candidates))
        batch = candidates[:0]
        ties = 1e-9 * self.round.rng.random(len(candidates))
        for turn in range(_MOST_TURNS):
            if turn:
                coefficients = self.coefficients(batch)
            linear = self.linear(candidates, coefficients)
            if not turn:
                shares[highest(-linear, self.n, self.round.rng)] = 1
            shares = batch_program.solve(
                linear,
                shares,
                lambda part: self.kernel(candidates[part], candidates[part]),
                lambda part, values: self.product(candidates, candidates[part], values),
            )
            before, batch = batch, candidates[highest(shares + ties, self.n, self.round.rng)]
            if set(before) == set(batch):
                break
        return batch, shares, coefficients

    def linear(self, rows: Ints, coefficients: Floats) -> Floats:
        """c / balance: the worst label's loss, and how crowded the row's place already is."""
        labeled, pending = self.round.labeled, self.round.pending
        sums = self.product(rows, labeled, np.column_stack([np.ones(len(labeled)), coefficients]))
        crowding, f = sums[:, 0], sums[:, 1:]
        if len(pending):
            crowding = crowding + self.product(rows, pending, np.ones(len(pending)))
        crowding = crowding - (len(labeled) + len(pending) + self.n) * self._density[rows]
        return (f**2 + 2 * np.abs(f)).mean(axis=1) / self.balance + crowding

    def coefficients(self, batch: Ints) -> Floats:
        """Minimise ‖y − Kτ‖² + λτᵀKτ + Σ (f² + 2|f|) over the batch, by ADMM with penalty 1.

        The batch acts on τ only through its own values of f, so the steps work on those.
        """
        across = self.kernel(self.round.labeled, batch)
        response = cho_solve(self._factors[0], cho_solve(self._factors[1], across))
        M, free = across.T @ response, across.T @ self._ridge_coefficients
        settle = np.linalg.inv(np.eye(len(batch)) + M / 2)
        v, dual = free, np.zeros_like(free)
        slack = 1e-4 * np.sqrt(free.size)
        for _ in range(1000):
            push = (dual + v) / 2
            f = settle @ (free + M @ push)
            before, v = v, np.sign(f - dual) * np.maximum(np.abs(f - dual) - 2, 0) / 3
            dual = dual + v - f
            size = np.linalg.norm
            feasible = size(f - v) < slack + 0.01 * max(size(f), size(v))
            if feasible and size(v - before) < slack + 0.01 * size(dual):
                break
        return self._ridge_coefficients + response @ (push - f / 2)

    def kernel(self, rows: Ints, others: Ints) -> Floats:
        """exp(−γ‖x − x'‖²) in double precision."""
        X, Z = (self.round.features[part].astype(float) for part in (rows, others))
        return np.exp(-self._gamma * squared(X, Z))

    def product(self, rows: Ints, others: Ints, values: Floats) -> Floats:
        """kernel(rows, others) @ values, in the features' precision and a block at a time."""
        X: Matrix = self.round.features
        values = values.astype(X.dtype)
        result = np.empty((len(rows), *values.shape[1:]))
        for block, cells in distance_blocks(X, rows, X[others]):
            cells *= -self._gamma
            # Smaller exponentials would be subnormal numbers, which are very slow.
            result[block] = np.exp(np.maximum(cells, -50, out=cells), out=cells) @ values
        return result

    @cached_property
    def _landmarks(self) -> Ints:
        rng = np.random.default_rng(self.round.trainer.seed)
        return some(np.arange(self.round.features.shape[0]), _MOST_LANDMARKS, rng)

    @cached_property
    def _gamma(self) -> float:
        """By default, one over the rows' total variance."""
        if self.bandwidth:
            return 1 / self.bandwidth**2
        X = self.round.features[self._landmarks].astype(float)
        centre = np.asarray(X.mean(axis=0)).reshape(1, -1)
        return 1 / (float(squared(X, centre).mean()) or 1.0)

    @cached_property
    def _density(self) -> Floats:
        """Each row's mean kernel value over the pool, which no label changes."""
        rows, count = np.arange(self.round.features.shape[0]), len(self._landmarks)
        return remembered(
            self.round,
            "bmdr",
            (len(rows), self._gamma),
            lambda: self.product(rows, self._landmarks, np.full(count, 1 / count)),
        )

    @cached_property
    def _factors(self) -> list[tuple[Floats, bool]]:
        """Cholesky factors of K + λI, and of K itself with just enough added to have one."""
        K = self.kernel(self.round.labeled, self.round.labeled)
        return [cho_factor(K + ridge * np.eye(len(K))) for ridge in (_RIDGE, 1e-6)]

    @cached_property
    def _ridge_coefficients(self) -> Floats:
        """One ±1 function for each class. With two classes, one mirrors the other."""
        classes = len(self.round.classes)
        targets = 2 * np.eye(classes)[self.round.y, int(classes == 2) :] - 1
        return cho_solve(self._factors[0], targets)
