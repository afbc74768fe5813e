"""Intervals for a proportion in a uniform sample."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaincinv

from fewlabels._arrays import Floats
from fewlabels.estimates.estimate import TAIL, Z


def wilson(hits: ArrayLike, n: ArrayLike) -> tuple[Floats, Floats]:
    """Wilson's 95% interval. It is [0, 1] where `n` is 0.

    >>> np.round(wilson(54, 60), 3)
    array([0.799, 0.953])
    """
    hits, n = np.asarray(hits, dtype=float), np.asarray(n, dtype=float)
    spread = Z * np.sqrt(np.maximum(hits * (n - hits), 0) / np.maximum(n, 1e-12) + Z**2 / 4)
    low, high = ((hits + Z**2 / 2 + sign * spread) / (n + Z**2) for sign in (-1, 1))
    return np.where(hits > 0, low, 0), np.where(hits < n, high, 1)


def lower_bound(
    hits: ArrayLike, n: ArrayLike, extra_variance: ArrayLike = 0, design_effect: float = 1
) -> Floats:
    """The low end of a 95% interval; the high end is 1 less that of the misses.

    `extra_variance` is what the count has beyond a binomial's, and resizes the sample to match.
    So does `design_effect`, a factor on the binomial's variance.
    Wilson's bound is too high after one to three hits, where a Poisson bound takes over.
    """
    hits, n = np.asarray(hits, dtype=float), np.asarray(n, dtype=float)
    rate = (hits + 2) / (n + 4)
    worth = 1 / (
        design_effect + np.asarray(extra_variance) / (np.maximum(n, 1) * rate * (1 - rate))
    )
    hits, n = hits * worth, n * worth
    low = wilson(hits, n)[0]
    few = (hits > 0) & (hits <= 3)
    poisson = gammaincinv(np.where(few, hits, 1), 2 * TAIL) / np.where(few, n, 1)
    return np.where(few, np.minimum(low, poisson), low)


def proportion(
    hits: ArrayLike,
    misses: ArrayLike,
    extra_variance: ArrayLike = 0,
    *,
    may_hit: ArrayLike = 0,
    may_miss: ArrayLike = 0,
    design_effect: float = 1,
) -> Floats:
    """Value, low and high, stacked. Each end takes the unknown rows that can pull it outwards.

    >>> proportion(54, 6, may_hit=10, may_miss=10).round(3)
    array([0.9 , 0.66, 0.96])
    """
    n = np.add(hits, misses)
    low = lower_bound(hits, n + may_miss, extra_variance, design_effect)
    high = 1 - lower_bound(misses, n + may_hit, extra_variance, design_effect)
    value = np.where(n > 0, hits / np.maximum(n, 1), 0.5)
    return np.stack(np.broadcast_arrays(value, low, high))


def labels_for_width(rate: float, n: int, width: float) -> int:
    """The sample size at which the interval is likely to be `width` wide, given `rate` among `n`.

    >>> labels_for_width(0.9, 60, 0.1)
    170
    """
    rate = (rate * n + 2) / (n + 4)
    low, high = 1, int((Z / width) ** 2) + 4
    while low < high:
        middle = (low + high) // 2
        _, least, most = proportion(rate * middle, (1 - rate) * middle)
        low, high = (low, middle) if most - least <= width else (middle + 1, high)
    return low
