"""Logistic regression on a bent line for each column, whose freedom is tuned by the evidence."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.models.evidence import Climb, relevance
from fewlabels.models.logistic import Propagation

_RAMPS_A_COLUMN = 4
_MOST_BENT_COLUMNS = 24
_MOST_ROWS_FOR_GUESSING = 500
_STEPS = 7
_USUAL_VARIANCES = np.array([3.0, 2.0])
"""Of the scores: from all straight lines together, and from all ramps."""
_SPREADS = 2.0, 1.5, 1.0
"""Prior deviations of the logarithms of a factor for each chart, each kind and each column."""


class Ramps(NamedTuple):
    """Each rises from 0 to 1 between two neighbouring quantiles of a column."""

    column: Ints
    low: Floats
    width: Floats

    def terms(self, X: Floats) -> Floats:
        """The columns, followed by the ramps' heights."""
        heights = (X[:, self.column] - self.low) / self.width
        return np.hstack([X, heights.clip(0, 1).astype(X.dtype)])


@dataclass(frozen=True, eq=False)
class Additive:
    """A Gaussian belief about the coefficients of the centred terms, with the intercepts last."""

    ramps: Ramps
    centre: Floats
    coefficients: Floats
    covariance: Floats

    def logits(self, X: Floats) -> Floats:
        """Each class's score."""
        slopes, intercepts = self.coefficients[:-1], self.coefficients[-1]
        return self.ramps.terms(X) @ slopes + (intercepts - self.centre @ slopes)

    def doubt(self, X: Floats) -> Floats:
        """The covariance of the rows' scores, over the noise of a label on a boundary."""
        design = np.column_stack([self.ramps.terms(X) - self.centre, np.ones(len(X))])
        return design @ self.covariance @ design.T / 2


def fit_additive(
    X: Floats, charts: Ints, onehot: Floats, weights: Floats
) -> tuple[Additive, Floats]:
    """`charts` numbers each column's chart. Also return each row's logits when it is left out."""
    some = slice(None, None, -(-len(X) // _MOST_ROWS_FOR_GUESSING))
    guess = relevance(X[some], onehot[some])
    ramps = _ramps(X, guess)
    column = np.concatenate([np.arange(X.shape[1]), ramps.column])
    kind = (np.arange(len(column)) >= X.shape[1]).astype(np.intp)
    spreads = X.var(axis=0, dtype=np.float64)
    # A column's ramps together are a random walk, with about the variance of its line.
    sizes = np.where(kind, 8 / _RAMPS_A_COLUMN * spreads[column], 1) / (spreads.sum() + 1e-3)
    usual = _USUAL_VARIANCES[kind] * sizes * np.exp(guess[column] / 2)
    groups = [2 + X.shape[1] + charts[column], kind, 2 + column]
    pairs = list(zip(_SPREADS, groups, strict=True))

    belief = Propagation(ramps.terms(X), onehot, weights)
    climb = Climb(3 + X.shape[1] + int(charts.max()), _STEPS)
    # The first pass and the last two only let the observations settle.
    for step in range(-1, _STEPS + 2):
        belief.refine(usual * np.exp(sum(size * climb.offset[group] for size, group in pairs)))
        if 0 <= step < _STEPS:
            slope, count = belief.slope(), len(climb.offset)
            climb.step(np.sum([size * np.bincount(g, slope, count) for size, g in pairs], axis=0))
    coefficients = belief.coefficients / np.median(belief.blur)
    model = Additive(ramps, belief.centre, coefficients, belief.covariance)
    return model, belief.held_out / belief.blur


def straight(coefficients: Floats) -> Additive:
    """The model with these slopes and intercepts, no ramps and no doubt."""
    count = len(coefficients)
    ramps = Ramps(np.empty(0, np.intp), np.empty(0), np.empty(0))
    return Additive(ramps, np.zeros(count - 1), coefficients, np.zeros((count, count)))


def _ramps(X: Floats, guess: Floats) -> Ramps:
    """Ramps for the most telling of the columns that have more than two values."""
    shares = np.linspace(0.02, 0.98, _RAMPS_A_COLUMN + 1)
    knots = np.quantile(X, shares, axis=0, method="nearest").T
    widths = np.diff(knots, axis=1)
    rising = widths > 1e-6
    bendable = np.flatnonzero(rising.sum(axis=1) > 1)
    bent = bendable[np.argsort(-guess[bendable], kind="stable")[:_MOST_BENT_COLUMNS]]
    which, place = np.nonzero(rising[bent])
    return Ramps(bent[which], knots[bent[which], place], widths[bent[which], place])
