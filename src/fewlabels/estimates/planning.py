"""The cheapest way to a proved finish: how long to go on learning, and how many rows to check.

These are forecasts. They decide what a proof costs, and have no part in whether it holds.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, ndtri, polygamma

from fewlabels._arrays import Floats
from fewlabels.estimates.acceptance import check_rate

_QUANTILES = ndtri((np.arange(64) + 0.5) / 64)
_GRID = 32


@dataclass(frozen=True)
class Outlook:
    """What is believed of the machine's labels for `rows` rows that no person has answered.

    Attributes
    ----------
    chances
        For the rows, or a uniform sample of them, the chance of a wrong label, highest first.
    spread
        The standard deviation of the logarithm of the number of errors.
    labels, exponent
        The odds of an error are taken to go with the number of labels to the power of `-exponent`.
    """

    rows: int
    chances: Floats
    spread: float
    labels: int
    exponent: float

    @property
    def errors(self) -> float:
        """The expected number of wrong labels."""
        return float(self.chances.mean()) * self.rows

    @property
    def learning_share(self) -> float:
        """Of all the errors that a label removes, the share that it removes from other rows."""
        taught = self.exponent * (1 - self.chances.mean()) * self.errors / self.labels
        return float(taught / (taught + self.chances[: 1 + len(self.chances) // 50].mean()))

    def to_mend(self, left: Floats) -> Floats:
        """How many of the most uncertain rows people must do for so many errors to be `left`."""
        tail = np.append(0, np.cumsum(self.chances[::-1])) * self.rows / len(self.chances)
        return np.interp(left, tail, np.linspace(self.rows, 0, len(tail)))


class Plan(NamedTuple):
    """So many more labels to learn from, then checks at this rate; and all the labels left."""

    learning: int
    rate: float
    labels: float


def cheapest(outlook: Outlook, allowed: int, risk: float) -> Plan:
    """The plan with the fewest expected labels. With a rate of 0, nothing is checked: people do
    all but `allowed` rows.

    >>> plan = cheapest(Outlook(10_000, np.full(100, 0.001), 0.2, 500, 0.1), 500, 0.05)
    >>> plan.learning, round(plan.labels)
    (0, 94)
    """
    by_hand = max(outlook.rows - allowed, 0)
    if not by_hand or allowed < 0:
        return Plan(by_hand, 0.0, by_hand)
    learning = np.append(0, np.geomspace(1, by_hand, 2 * _GRID).round())
    tolerated = np.unique(np.geomspace(1, 4 * allowed + 4, _GRID).astype(int)) - 1
    rates = check_rate(allowed, tolerated, risk)
    # The checks' errors are nearly a Poisson process, so those beyond the cut are a gamma variable.
    deviations = np.sqrt(polygamma(1, tolerated + 1) + outlook.spread**2)
    beyond = np.exp(digamma(tolerated + 1) + np.outer(_QUANTILES, deviations)) / rates
    wrong = outlook.chances.mean()
    falls = wrong + (1 - wrong) * (1 + learning / outlook.labels) ** outlook.exponent
    before = learning[:, None]
    mended = np.maximum(outlook.to_mend(falls[:, None, None] * beyond) - before[:, None], 0)
    costs = before + rates * (outlook.rows - before) + (1 - rates) * mended.mean(axis=1)
    when, which = np.unravel_index(costs.argmin(), costs.shape)
    if costs[when, which] >= by_hand:
        return Plan(by_hand, 0.0, by_hand)
    return Plan(int(learning[when]), float(rates[which]), float(costs[when, which]))
