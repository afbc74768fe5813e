"""One value from several sources of guesses, each set right by a line through the labels."""

from dataclasses import dataclass

import numpy as np

from fewlabels._arrays import Floats
from fewlabels.models.number.warp import Warp
from fewlabels.models.parts import part, require

_PULLS = 30.0, 1.0, 1e-4
"""How many rows' worth the belief that a source is right as it stands may have."""
_LEAST_TO_CHOOSE, _COST_OF_FREEDOM = 4, 1.5
_OTHER_UNIT, _OTHER_UNIT_AT_ONCE, _LEAST_FOR_UNIT = 3, 30, 3


@part("consensus")
@dataclass(frozen=True, eq=False)
class Consensus:
    """By source: a factor into the labels' unit, a line in the warped target, and a weight."""

    warp: Warp
    factors: Floats
    intercepts: Floats
    slopes: Floats
    weights: Floats

    def __post_init__(self) -> None:
        shapes = {a.shape for a in (self.factors, self.intercepts, self.slopes, self.weights)}
        require(len(shapes) == 1, "a source is incomplete")

    def __call__(self, guesses: Floats) -> Floats:
        """The warped value of each row; NaN where all its guesses are."""
        return _weighted(
            self.intercepts + self.slopes * self.warp(guesses * self.factors), self.weights
        )


def unit_factors(guesses: Floats, y: Floats) -> Floats:
    """For each source, 1, unless its sizes are so far from the labels' that its unit is another."""
    factors = np.ones(guesses.shape[1])
    for source, column in enumerate(guesses.T):
        both = (np.abs(column) > 0) & (y != 0)
        if both.any():
            ratio = np.median(np.log(np.abs(y[both])) - np.log(np.abs(column[both])))
            if abs(ratio) > np.log(
                _OTHER_UNIT if both.sum() >= _LEAST_FOR_UNIT else _OTHER_UNIT_AT_ONCE
            ):
                factors[source] = np.exp(ratio)
    return factors


def fit_consensus(
    warp: Warp, factors: Floats, guesses: Floats, y: Floats
) -> tuple[Consensus, Floats]:
    """Also return each row's warped value when it is left out."""
    warped, z = warp(guesses * factors), warp(y)
    lines, errors, held_out = [], [], warped.copy()
    for source, column in enumerate(warped.T):
        given = ~np.isnan(column)
        pulls = _PULLS if given.sum() >= _LEAST_TO_CHOOSE else _PULLS[:1]
        fits = [_line(column[given], z[given], pull) for pull in pulls]
        # A freer line must earn its freedom, as held-out residuals are few.
        costs = [given.sum() * np.log(np.abs(fit[1]).sum() + 1e-12) for fit in fits]
        line, residuals = fits[int(np.argmin(costs + _COST_OF_FREEDOM * np.arange(len(fits))))]
        held_out[given, source] = z[given] - residuals
        lines.append(line)
        errors.append((np.abs(residuals).sum() + 0.5) / (given.sum() + 1))
    # Sources' errors are correlated, so the better one counts for more than its precision.
    weights = (min(errors) / np.array(errors)) ** 3 + 1e-12
    intercepts, slopes = np.transpose(lines)
    return Consensus(warp, factors, intercepts, slopes, weights), _weighted(held_out, weights)


def _line(x: Floats, z: Floats, pull: float) -> tuple[Floats, Floats]:
    """Robust ridge regression towards `z = x`: intercept and slope, and leave-one-out residuals."""
    design, off = np.column_stack([np.ones(len(x)), x]), z - x
    residuals = off - np.median(off) if len(x) else off
    for _ in range(4):
        size = np.quantile(np.abs(residuals), 0.7) + 1e-6 if len(x) else 1.0
        weights = 1 / (1 + (residuals / (3 * size)) ** 2)
        hat = np.linalg.solve((design.T * weights) @ design + pull * np.eye(2), design.T * weights)
        leverage = np.einsum("ij,ji->i", design, hat)
        residuals = (off - design @ (hat @ off)) / (1 - leverage).clip(1e-6)
    return hat @ off + [0, 1], residuals


def _weighted(values: Floats, weights: Floats) -> Floats:
    total = ~np.isnan(values) @ weights
    return np.nan_to_num(values) @ weights / np.where(total > 0, total, np.nan)
