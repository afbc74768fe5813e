"""Which rows to check: strata of like risk, and how often each is drawn."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.estimates.calibration import Prior, calibrate, typical_error

# Errors crowd among the most uncertain rows, so the strata are finest there.
_CUTS = 1 - np.array([0.8, 0.65, 0.5, 0.4, 0.3, 0.22, 0.16, 0.11, 0.075, 0.05, 0.03, 0.015, 0.007])
_EVENNESS, _LEAST_DRAWS = 20, 200


class Plan(NamedTuple):
    """For each stratum, its predicted share of errors and the relative chance of each row."""

    risks: Floats
    weights: Floats


def stratify(uncertainties: Floats) -> Ints:
    """Number the rows' strata from 0, by rising uncertainty. Equal uncertainties share a stratum.

    >>> stratify(np.array([0.3, 0.01, 0.3, 0.2]))
    array([2, 0, 2, 1])
    """
    _, values, counts = np.unique(uncertainties, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2) / len(uncertainties)
    return np.unique(np.searchsorted(_CUTS, ranks), return_inverse=True)[1][values]


def plan(sizes: Ints, uncertainties: Floats, checked: Floats, errors: Floats, drawn: int) -> Plan:
    """Plan the next draws from each stratum's mean uncertainty, and its checks and errors.

    In the long run the best chances go with the standard deviation of a row's error. But the bound
    must also rule out errors that hide among the sure rows, and early on that is most of the work.
    So the chances start nearly even, and grow apart with the number `drawn`.
    """
    risks = calibrate(uncertainties, checked, errors, Prior(typical_error(uncertainties, sizes)))(
        uncertainties
    )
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
