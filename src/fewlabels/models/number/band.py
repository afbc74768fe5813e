"""From a model's warped predictions to a median and a 90% interval, by its held-out residuals.

This is conformal prediction with normalised residuals. Picked rows lie where the model knows
least, so their residuals are larger than a new row's; over their predicted size, they are alike.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from fewlabels._arrays import Floats
from fewlabels.models.number.warp import Warp, straight, typical_deviation
from fewlabels.models.parts import part, require

COVERAGE = 0.9
_TAIL = (1 - COVERAGE) / 2
_KNOTS, _WINDOW = np.linspace(0.03, 0.97, 8), 0.15
"""Where among the ranked predictions the residuals are summed up, and how far around."""
_PRIOR_ROWS = 10
_LEAST_LABELS = 10
"""With fewer, the labels cannot show a 90% quantile, nor that all values are whole or positive."""
_TIES_AT_A_BOUND = 3
_BAND_PARAMETERS = 7
"""What the warp and the band itself take from the labels."""


@part("band")
@dataclass(frozen=True, eq=False)
class Band:
    """Turns warped predictions and their deviations into `[value, low, high]`.

    Attributes
    ----------
    knots, shifts, scales
        By prediction: what to add to reach the median, and a factor on the deviation.
    ends
        The interval's ends, in scaled deviations from the median.
    bounds
        The least and greatest value that is predicted, then the same for the interval's ends.
    whole
        Whether the target takes whole numbers only.
    """

    warp: Warp
    knots: Floats
    shifts: Floats
    scales: Floats
    ends: Floats
    bounds: Floats
    whole: bool

    def __post_init__(self) -> None:
        require(self.knots.shape == self.shifts.shape == self.scales.shape, "a knot is incomplete")
        require((self.ends.shape, self.bounds.shape) == ((2,), (4,)), "a band has no ends")

    def __call__(self, predicted: Floats, deviation: Floats | float = 1.0) -> Floats:
        median = predicted + np.interp(predicted, self.knots, self.shifts)
        size = deviation * np.interp(predicted, self.knots, self.scales)
        value = self.warp.inverse(median).clip(*self.bounds[:2])
        low, high = (self.warp.inverse(median + e * size).clip(*self.bounds[2:]) for e in self.ends)
        if self.whole:
            value, low, high = np.round(value), np.ceil(low), np.floor(high)
        # Adding zero turns -0.0 into 0.0.
        return np.column_stack([value, np.minimum(low, value), np.maximum(high, value)]) + 0.0


def fit_band(
    warp: Warp,
    y: Floats,
    held_out: Floats,
    deviation: Floats | float = 1.0,
    *,
    tuned: float = 0.0,
    shifted: bool = True,
) -> Band:
    """`held_out` are warped predictions of `y`, by a model that had `tuned` parameters fit to it.

    Without `shifted`, the band is laid around the model's own values.
    """
    count, residuals = len(y), warp(y) - held_out
    ranks = (np.argsort(np.argsort(held_out, kind="stable")) + 0.5) / count
    windows = np.exp(-0.5 * ((ranks - _KNOTS[:, None]) / _WINDOW) ** 2)
    knots = np.quantile(held_out, _KNOTS)
    shifts = _local_medians(residuals, windows) * shifted
    residuals = (residuals - np.interp(held_out, knots, shifts)) / deviation
    sizes = np.abs(residuals)
    sizes = sizes.clip(1e-9, max(3 * np.quantile(sizes, COVERAGE, method="lower"), 1e-9))
    scales = (windows @ sizes + _PRIOR_ROWS * sizes.mean()) / (windows.sum(axis=1) + _PRIOR_ROWS)
    tails = np.quantile(residuals / np.interp(held_out, knots, scales), [_TAIL, 1 - _TAIL])
    # The tails' own shape counts as far as there are rows in them. Two mean sizes are a normal's.
    trust = _TAIL * count / (_TAIL * count + 3)
    ends = trust * np.abs(tails) * [-1, 1] + (1 - trust) * np.array([-2.0, 2.0])
    whole = shifted and count >= _LEAST_LABELS and bool((y == np.round(y)).all())
    band = Band(warp, knots, shifts, scales, ends, _bounds(y), whole)
    # Each tuned parameter makes held-out residuals smaller, and new ones larger, by its share.
    factor = _calibrated(band, y, held_out, deviation) * (
        1 + (tuned + _BAND_PARAMETERS * shifted) / count
    )
    if count < _LEAST_LABELS:
        factor *= stdtrit(max(count - 1, 1), 1 - _TAIL) / stdtrit(_LEAST_LABELS - 1, 1 - _TAIL)
    return replace(band, ends=ends * factor)


def flat_band(y: Floats) -> Band:
    """For labels that are all the same. Until there are a few, their own size is the only scale."""
    one, reach = np.ones(1), 5.0 / len(y) * (len(y) < _LEAST_LABELS)
    bounds = np.array([y[0], y[0], -np.inf, np.inf])
    return Band(straight(y), one, 0 * one, one, np.array([-reach, reach]), bounds, False)


def _local_medians(residuals: Floats, windows: Floats) -> Floats:
    """Weighted medians, drawn towards 0."""
    order = np.argsort(residuals)
    sums = np.cumsum(windows[:, order], axis=1)
    medians = residuals[order][(sums < sums[:, -1:] / 2).sum(axis=1)]
    return medians * sums[:, -1] / (sums[:, -1] + _PRIOR_ROWS)


def _calibrated(band: Band, y: Floats, held_out: Floats, deviation: Floats | float) -> float:
    """The least factor on the band's ends at which enough held-out labels lie within them."""
    wanted = min(np.round(COVERAGE * (len(y) + 1)), len(y))
    low, high = np.log([1e-2, 1e2])
    for _ in range(11):
        middle = (low + high) / 2
        outputs = replace(band, ends=band.ends * np.exp(middle))(held_out, deviation)
        enough = np.sum((outputs[:, 1] <= y) & (y <= outputs[:, 2])) >= wanted
        low, high = (low, middle) if enough else (middle, high)
    return float(np.exp(high))


def _bounds(y: Floats) -> Floats:
    """An extreme that several labels share is a limit, and so is zero if no label is beyond it."""
    reach = max(float(np.ptp(y)), typical_deviation(y))
    limits = []
    for side in y, -y:
        least = side.min()
        if len(y) >= _LEAST_LABELS and np.sum(side == least) >= _TIES_AT_A_BOUND:
            limits.append([least, least])
        else:
            floor = 0.0 if len(y) >= _LEAST_LABELS and least >= 0 else -np.inf
            limits.append([max(least - 2 * reach, floor), max(least - 100 * reach, floor)])
    return (np.array(limits).T * [1, -1]).ravel()
