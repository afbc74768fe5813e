"""Which numbers look mistyped: wild values, and slipped decimal points or units."""

import numpy as np

from fewlabels._arrays import Floats
from fewlabels.models.number.warp import most_normal, typical_deviation

_LEAST_LABELS = 10
_WRONG = 0.01
"""The share of labels that is taken to be wrong, before any is seen."""
_SLIPS = 10.0 ** np.array([-3, -2, -1, 1, 2, 3])
_DEGREES_OF_FREEDOM, _HALF_INTERVAL = 8, 1.86
"""Of the Student t distribution of a right label, and its 95th percentile."""
_T_DENSITY, _SLIP_SHARE = 0.3867, 0.7


def suspicion(y: Floats, held_out: Floats) -> tuple[Floats, Floats]:
    """Each label's chance of being wrong, and the value to suggest instead.

    A right label is a draw from the held-out prediction. A wrong one is such a draw times a power
    of ten, or any value at all, from a distribution far wider than the labels'.
    """
    if len(y) < _LEAST_LABELS or not np.ptp(y):
        return np.zeros(len(y)), y
    reach = held_out[:, 2] - held_out[:, 1]
    warp = most_normal(np.where(np.abs(y - held_out[:, 0]) <= 3 * reach, y, held_out[:, 0]))
    # Counts come in steps, and an interval from 0 to 0 does not rule out a 1.
    step = min(np.diff(np.unique(y)).min(), np.ptp(held_out) or 1)
    value, low, high = (warp(ends)[:, None] for ends in (held_out + step * np.array([0, -1, 1])).T)
    least = max(0.5 * np.median(high - low), 0.25 * np.mean(high - low), 1e-6) / 2
    below, above = (
        np.maximum(side, least) / _HALF_INTERVAL for side in (value - low, high - value)
    )

    def density(labels: Floats) -> Floats:
        gap = warp(labels) - value
        spread = np.where(gap < 0, below, above)
        tail = (1 + (gap / spread) ** 2 / _DEGREES_OF_FREEDOM) ** -((_DEGREES_OF_FREEDOM + 1) / 2)
        slope = 1 / (warp.spread * np.hypot(labels - warp.middle, warp.knee))
        return 2 * _T_DENSITY / (below + above) * tail * slope

    right = density(y[:, None])[:, 0]
    # A zero is a zero in any unit.
    slipped = density(y[:, None] * _SLIPS) * _SLIPS * (y != 0)[:, None] * _SLIP_SHARE / len(_SLIPS)
    size = 3 * typical_deviation(y)
    far = np.hypot(y - np.median(y), size)
    wild = (1 - _SLIP_SHARE) / (np.pi * far) / (1 + np.log(far / size) ** 2) / 2
    wrong = _WRONG * (slipped.sum(axis=1) + wild)
    mended = np.array([float(f"{number:.14g}") for number in y * _SLIPS[slipped.argmax(axis=1)]])
    return wrong / (wrong + right), np.where(slipped.max(axis=1) > wild, mended, held_out[:, 0])
