"""Which rows to check: strata of like risk, and how often each is drawn."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fewlabels._arrays import Floats, Ints

# Errors crowd among the most doubtful rows, so the strata are finest there.
_CUTS = 1 - np.array([0.8, 0.65, 0.5, 0.4, 0.3, 0.22, 0.16, 0.11, 0.075, 0.05, 0.03, 0.015, 0.007])
_EVENNESS, _LEAST_DRAWS = 20, 200
# How far the level and the slope of the doubts' log odds are expected to be off.
_MISCALIBRATION = np.array([1.0, 0.5])


class Plan(NamedTuple):
    """For each stratum, its predicted share of errors and the relative chance of each row."""

    risks: Floats
    weights: Floats


def stratify(doubts: Floats) -> Ints:
    """Number the rows' strata from 0, by rising doubt. Equal doubts share a stratum.

    >>> stratify(np.array([0.3, 0.01, 0.3, 0.2]))
    array([2, 0, 2, 1])
    """
    _, values, counts = np.unique(doubts, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2) / len(doubts)
    return np.unique(np.searchsorted(_CUTS, ranks), return_inverse=True)[1][values]


def plan(sizes: Ints, doubts: Floats, checked: Floats, errors: Floats, drawn: int) -> Plan:
    """Plan the next draws from each stratum's mean doubt, and its errors among the rows checked.

    In the long run the best chances go with the standard deviation of a row's error. But the bound
    must also rule out errors that hide among the sure rows, and early on that is most of the work.
    So the chances start nearly even, and grow apart with the number `drawn`.
    """
    risks = _calibrated(sizes, doubts, checked, errors)
    risks = np.clip(0.8 * risks + 0.2 * np.average(risks, weights=sizes), 1e-4, 1 - 1e-4)
    return Plan(risks, np.sqrt(risks * (1 - risks) + _EVENNESS / (_LEAST_DRAWS + drawn)))


def draws(left: Ints, weights: Floats, rng: np.random.Generator) -> Iterator[tuple[int, float]]:
    """Draw rows without replacement until none is left. Yields each one's stratum and chance."""
    left = left.copy()
    while left.any():
        totals = np.cumsum(left * weights)
        stratum = int(np.searchsorted(totals, rng.random() * totals[-1], side="right"))
        yield stratum, float(weights[stratum] / totals[-1])
        left[stratum] -= 1


def _calibrated(sizes: Ints, doubts: Floats, checked: Floats, errors: Floats) -> Floats:
    """Logistic regression of errors on the doubts' log odds, drawn towards taking them as given."""
    doubts = np.clip(doubts, 1e-3, 1 - 1e-3)
    given = np.log(doubts / (1 - doubts))
    terms = np.column_stack(
        [np.ones_like(given), given - np.average(given, weights=sizes * doubts)]
    )
    prior, change = np.diag(1 / _MISCALIBRATION**2), np.zeros(2)
    for _ in range(30):
        risks = 1 / (1 + np.exp(-given - terms @ change))
        curvature = prior + terms.T * (checked * risks * (1 - risks)) @ terms
        step = np.linalg.solve(curvature, terms.T @ (errors - checked * risks) - prior @ change)
        # Newton's steps overshoot when they start far off.
        change += step / max(1, np.abs(terms @ step).max())
        if np.abs(step).max() < 1e-4:
            break
    return risks
