"""Intervals for the mean of a uniform sample, which may be skewed.

Student's interval misses too often there: a small sample mostly lacks the rare large values, so
its mean and its spread are too small together. Gaffke's bound (2005) allows for them. It is the
Bayesian bootstrap with one more row, at the extreme on the side in question. Nothing bounds a
measurement, so that row is put as far out as all the labels give reason to expect.
"""

import numpy as np
from scipy.special import gammaincinv, stdtrit

from fewlabels._arrays import Floats, Ints
from fewlabels.estimates.estimate import TAIL, Z

LEAST_LABELS = 3
_TIMES_LARGER, _ROWS_LARGER = 1.5, 20
"""The added row is the extreme of a sample that is larger by this factor, and by so many rows."""
_TAIL_ROWS = 5


def mean_interval(
    values: Floats, counts: Ints, others: Floats, design_effect: float = 1.0, usual: float = 0.0
) -> Floats:
    """Value, low and high. Each of `values` stands for `counts` rows.

    `others` are further values of the kind, perhaps not random ones; they show how far out values
    can lie. `design_effect` is a factor on the variance. If all are equal, they show nothing:
    the added row then lies `usual` away, and without that the interval has no ends.

    >>> values = np.array([1.0, 1, 2, 2, 3, 3, 4, 5, 8, 21])
    >>> mean, low, high = mean_interval(values, np.ones(10), np.empty(0))
    >>> float(mean), bool(high - mean > mean - low)
    (5.0, True)
    """
    spread = float(np.ptp(np.append(values, others))) if len(values) else 0.0
    if len(values) < LEAST_LABELS or not (spread or usual):
        return np.array(
            [values @ counts / counts.sum() if len(values) else np.nan, -np.inf, np.inf]
        )
    mean = values @ counts / counts.sum()
    size = counts.sum() ** 2 / (counts @ counts)
    centred, seen = values - mean, np.append(values, others) - mean
    ends = [0.0]
    for side in -1, 1:
        extreme = _extreme(side * seen, size)
        # Where nearly all values are the same, such as zero, the few others are the only guide.
        extreme = extreme if extreme > 1e-9 * spread > 0 else spread or usual
        ends.append(side * _reach(side * centred, counts * size / counts.sum(), extreme))
    stretch = np.sqrt(design_effect) * stdtrit(len(values) - 1, 1 - TAIL) / Z
    return mean + stretch * np.array(ends)


def _extreme(seen: Floats, size: float) -> float:
    """The likely top of a larger sample. Past what is `seen`, the tail is exponential."""
    ranked, rank = np.sort(seen)[::-1], len(seen) / (_TIMES_LARGER * size + _ROWS_LARGER)
    if rank >= 1:
        return float(np.interp(rank - 1, np.arange(len(ranked)), ranked))
    top = ranked[: _TAIL_ROWS + 1]
    return float(top[0] - np.log(rank) * np.mean(top[:-1] - top[-1]))


def _reach(centred: Floats, weights: Floats, extreme: float) -> float:
    """The upper quantile of the Dirichlet-weighted mean, from a gamma with its three moments."""
    values, weights = np.append(centred, max(extreme, centred.max())), np.append(weights, 1)
    total, unit = weights.sum(), np.abs(values).max()
    if not unit:
        return 0.0
    mean = values @ weights / total
    scaled = (values - mean) / unit
    variance = scaled**2 @ weights / total / (total + 1)
    skew = 2 * scaled**3 @ weights / total / (total + 1) / (total + 2) / variance**1.5
    shape = 4 / max(skew, 0.01) ** 2
    return float(mean + unit * np.sqrt(variance / shape) * (gammaincinv(shape, 1 - TAIL) - shape))
