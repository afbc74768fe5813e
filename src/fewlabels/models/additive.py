"""An additive logistic model, piecewise linear in each column, tuned by marginal likelihood."""

from dataclasses import dataclass

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.models.expectation_propagation import ExpectationPropagation
from fewlabels.models.parts import part
from fewlabels.models.tuning import Adam, relevance
from fewlabels.models.views import Views

_RAMPS_A_COLUMN = 4
_MOST_BENT_COLUMNS = 24
_MOST_ROWS_FOR_GUESSING = 500
_STEPS = 7
_USUAL_VARIANCES = np.array([3.0, 2.0])
"""Of the scores: from all straight lines together, and from all ramps."""
_SPREADS = 2.0, 1.5, 1.0
"""Prior deviations of the logarithms of a factor for each group, each kind and each column."""


@part("ramps")
@dataclass(frozen=True, eq=False)
class Ramps:
    """Basis functions. Each rises from 0 to 1 between two neighbouring quantiles of a column."""

    column: Ints
    low: Floats
    width: Floats

    def terms(self, X: Floats) -> Floats:
        """The columns, followed by the ramps' heights."""
        heights = (X[:, self.column] - self.low) / self.width
        return np.hstack([X, heights.clip(0, 1).astype(X.dtype)])


@part("additive")
@dataclass(frozen=True, eq=False)
class Additive:
    """A linear model of the columns and the ramps."""

    ramps: Ramps
    slopes: Floats
    intercepts: Floats

    def scores(self, X: Views) -> Floats:
        """Each class's logit."""
        return self.ramps.terms(X.columns) @ self.slopes + self.intercepts


@part("additive_posterior")
@dataclass(frozen=True, eq=False)
class AdditivePosterior:
    """A Gaussian over the coefficients of the centred terms, with the intercept last."""

    mean: Additive
    centre: Floats
    covariance: Floats

    def score_covariance(self, X: Floats) -> Floats:
        """The covariance of the rows' scores, over the noise of a label on a boundary."""
        design = np.column_stack([self.mean.ramps.terms(X) - self.centre, np.ones(len(X))])
        return design @ self.covariance @ design.T / 2


def fit_additive(
    X: Floats, origins: Ints, onehot: Floats, weights: Floats, tuned: Ints | None = None
) -> tuple[AdditivePosterior, Floats]:
    """Also return each row's leave-one-out logits.

    `origins` numbers each column's group. Only the rows in `tuned`, by default all, set the priors.
    """
    tuned = np.arange(len(X)) if tuned is None else tuned
    some = tuned[:: -(-len(tuned) // _MOST_ROWS_FOR_GUESSING)]
    guess = relevance(X[some], onehot[some])
    ramps = _ramps(X, guess)
    column = np.concatenate([np.arange(X.shape[1]), ramps.column])
    kind = (np.arange(len(column)) >= X.shape[1]).astype(np.intp)
    spreads = X.var(axis=0, dtype=np.float64)
    # A column's ramps together are a random walk, with about the variance of its line.
    sizes = np.where(kind, 8 / _RAMPS_A_COLUMN * spreads[column], 1) / (spreads.sum() + 1e-3)
    usual = _USUAL_VARIANCES[kind] * sizes * np.exp(guess[column] / 2)
    groups = [2 + X.shape[1] + origins[column], kind, 2 + column]
    pairs = list(zip(_SPREADS, groups, strict=True))

    fit = ExpectationPropagation(ramps.terms(X[tuned]), onehot[tuned], weights[tuned])
    adam = Adam(3 + X.shape[1] + int(origins.max()), _STEPS)
    # The first pass and the last two only let the observations settle.
    for step in range(-1, _STEPS + 2):
        variances = usual * np.exp(sum(size * adam.offset[group] for size, group in pairs))
        fit.refine(variances)
        if 0 <= step < _STEPS:
            gradient, count = fit.gradient(), len(adam.offset)
            adam.step(np.sum([size * np.bincount(g, gradient, count) for size, g in pairs], axis=0))
    if len(tuned) < len(X):
        fit = ExpectationPropagation(ramps.terms(X), onehot, weights)
        for _ in range(_STEPS):
            fit.refine(variances)
    coefficients = fit.coefficients / np.median(fit.moderation)
    slopes, intercepts = coefficients[:-1], coefficients[-1]
    mean = Additive(ramps, slopes, intercepts - fit.centre @ slopes)
    return AdditivePosterior(mean, fit.centre, fit.covariance), fit.held_out / fit.moderation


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
