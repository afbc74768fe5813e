"""Bounds on the number of errors among fixed rows, valid whenever the checking stops.

Rows are drawn one by one without replacement, with chances that differ between strata. Before a
draw, let M errors be left, let p be each remaining row's chance, and fix a stake λ > 0 and a number
c for each row. If the drawn row has error e (0 or 1), then

    payoff = 1 + λ (c − e) / p        has mean        1 + λ (Σc − M),

whatever the errors are. So for the true M the product of payoff / mean is a martingale, and it is
never negative if no payoff can be. By Ville's inequality it ever reaches 1/α with chance α at most.
Counts for which it has done so are ruled out. The predicted risks only choose λ, c and p: poor ones
cost labels, never validity.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewlabels._arrays import Bools, Floats, Ints
from fewlabels.estimates.estimate import TAIL

# Each stake is the best one for some number of draws. Wealth is spread over these, most of it on
# the few hundred that people check.
_HORIZONS = 12.5 * 2.0 ** np.arange(0, 14)
_PRIOR = 1 / (1 + np.log(_HORIZONS / 300) ** 2)
_PRIOR /= _PRIOR.sum()


@dataclass(frozen=True)
class Checks:
    """Draws in order, from strata of `sizes` rows, and what they showed.

    Attributes
    ----------
    strata
        The stratum of each drawn row.
    risks, weights
        For each draw and stratum, fixed before the draw: the predicted share of errors, and a
        number to which each of its rows' chances was proportional.
    wrong
        1 for an error, 0 for none, NaN where nobody has said.
    """

    sizes: Ints
    strata: Ints
    risks: Floats
    weights: Floats
    wrong: Floats

    @cached_property
    def left(self) -> Floats:
        """How many rows each stratum held before each draw."""
        drawn = np.eye(len(self.sizes))[self.strata]
        return self.sizes - np.cumsum(drawn, axis=0) + drawn

    @cached_property
    def chances(self) -> Floats:
        """The chance of any one row of each stratum, at each draw."""
        return self.weights / (self.weights * self.left).sum(axis=1, keepdims=True)

    @cached_property
    def variances(self) -> Floats:
        """The predicted variance of the estimate of the error count that each draw gives."""
        return (self.left * self.risks * (1 - self.risks) / self.chances).sum(axis=1)

    def own(self, values: Floats) -> Floats:
        """From a value for each draw and stratum, those of the strata that were drawn."""
        return values[np.arange(len(self.strata)), self.strata]


class Bets:
    """Bets that few rows are wrong or, with `on_errors=False`, that few are right.

    An unanswered draw counts against the bet. That can only lower the wealth, so skipping the hard
    rows gains nothing.
    """

    def __init__(self, checks: Checks, *, on_errors: bool = True) -> None:
        hits = np.nan_to_num(checks.wrong if on_errors else 1 - checks.wrong, nan=1.0)
        risks = checks.risks if on_errors else 1 - checks.risks
        gaps = np.sqrt(-2 * np.log(TAIL) * checks.variances[0] / _HORIZONS)
        self._stakes = gaps[:, None] / checks.variances
        self._before = np.cumsum(hits) - hits
        self._rows = int(checks.sizes.sum())
        self._centres, self._payoffs = np.empty((2, *self._stakes.shape))
        for number, stakes in enumerate(self._stakes):
            leverage = stakes[:, None] / checks.chances
            centres = _nearest_rates(risks, leverage)
            self._centres[number] = (centres * checks.left).sum(axis=1)
            # Equal to 1 + leverage * (centre - hit), in a form that rounding cannot make negative.
            risk, centre = checks.own(risks), checks.own(centres)
            self._payoffs[number] = risk / centre + (1 - hits) * checks.own(leverage)
        self._found = int(hits.sum())

    def wealth(self, count: float) -> Floats:
        """After each draw, what 1 staked against there being `count` hits has grown to."""
        hidden = count - self._before
        means = 1 + self._stakes * (self._centres - hidden)
        possible = hidden <= self._rows - np.arange(len(hidden))
        logs = np.cumsum(np.log(self._payoffs / np.where(possible, means, 1)), axis=1)
        return np.where(possible, _PRIOR @ np.exp(np.minimum(logs, 50)), np.inf)

    def rules_out(self, count: float) -> Bools:
        """For each draw, whether `count` or more hits had been ruled out by then."""
        return np.logical_or.accumulate(self.wealth(count) >= 1 / TAIL)

    def most(self) -> int:
        """The largest count that is not ruled out."""
        low, high = 0, self._found + self._rows - len(self._before)
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (low, middle - 1) if self.rules_out(middle)[-1] else (middle, high)
        return low


def error_bounds(checks: Checks) -> tuple[int, int]:
    """The least and the most errors. With chance 95%, no bounds along the way miss the truth."""
    rows = int(checks.sizes.sum())
    if not len(checks.strata):
        return 0, rows
    bounds = rows - Bets(checks, on_errors=False).most(), Bets(checks).most()
    # Bounds can cross, or contradict what was seen, only in the runs that have missed already.
    certain = int(np.nansum(checks.wrong)), rows - int((checks.wrong == 0).sum())
    least, most = np.clip(sorted(bounds), *certain).tolist()
    return least, most


def error_estimate(checks: Checks) -> float:
    """The number of errors: a mean of each answered draw's unbiased estimate."""
    known = ~np.isnan(checks.wrong)
    risk = checks.own(checks.risks)
    wrong = np.where(known, checks.wrong, risk)
    expected = np.cumsum(wrong) - wrong + (checks.left * checks.risks).sum(axis=1)
    estimates = expected + (wrong - risk) / checks.own(checks.chances)
    # Later draws leave less to guess. Weights that looked at the answers would bias the mean.
    return float(np.average(estimates[known], weights=checks.left[known].sum(axis=1) ** -2))


def _nearest_rates(risks: Floats, leverage: Floats) -> Floats:
    """The c for which wealth grows fastest: the root in (0, 1) of risk / c = 1 − leverage (1 − c).

    These are the error rates that are hardest to tell from the predicted ones. They make each
    payoff a likelihood ratio, so it is positive at any stake.
    """
    slack = 1 - leverage
    spread = np.abs(slack) + np.sqrt(slack**2 + 4 * leverage * risks)
    return np.where(slack > 0, 2 * risks / spread, spread / (2 * leverage))
