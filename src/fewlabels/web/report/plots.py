"""Plots, laid out in percent of their box so that text keeps its size on any screen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10

import numpy as np

from fewlabels._arrays import Floats
from fewlabels.estimates.amount import Amount
from fewlabels.estimates.estimate import Estimate

Point = tuple[float, float]
_MOST_STEPS, _MOST_DOTS = 5, 2_000
# Values whose largest is this many times their median would crowd into a corner of linear axes.
_SKEWED = 10
_PREFIXES = {1e9: "G", 1e6: "M", 1e3: "k"}


@dataclass(frozen=True)
class Plot:
    """What `parts.html` draws. Points run from the top left; a tick is a place and its words."""

    line: list[Point]
    band: list[Point]
    reference: list[Point]
    dots: list[Point]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    logarithmic: bool


@dataclass(frozen=True)
class _Axis:
    low: float
    high: float
    words: Callable[[float], str] = "{:,.0f}".format
    least_step: float = 1
    logarithmic: bool = False

    def place(self, value: float) -> float:
        """In percent of the way from the low end to the high one."""
        scale = log10 if self.logarithmic else float
        low, high, value = map(scale, (self.low, self.high, min(value, self.high)))
        return 100 * (value - low) / (high - low)

    def ticks(self) -> list[float]:
        """
        >>> _Axis(0, 430).ticks(), _Axis(0, 1).ticks(), _Axis(3, 4e3, logarithmic=True).ticks()
        ([0, 100, 200, 300, 400], [0, 1], [10.0, 100.0, 1000.0])
        """
        if self.logarithmic:
            powers = _Axis(log10(self.low), log10(self.high)).ticks()
            return [10.0**power for power in powers]
        least = max((self.high - self.low) / _MOST_STEPS, self.least_step)
        power = 10 ** floor(log10(least))
        step = next(n * power for n in (1, 2, 5, 10) if n * power >= least)
        return [n * step for n in range(ceil(self.low / step), floor(self.high / step) + 1)]


def learning_curve(curve: dict[int, Estimate], baseline: Estimate | None) -> Plot | None:
    """The score against labels, with its band, and any baseline for reference."""
    curve = {n: point for n, point in curve.items() if np.isfinite(point.width)}
    if len(curve) < 2:
        return None
    across, points = _Axis(0, max(curve)), [*curve.values()]
    level = [baseline.value] if baseline else []
    if isinstance(points[0], Amount):
        # The first, poor models' ranges may leave the plot, so that the later ones can be read.
        top = max(*level, points[-1].high, *(point.value for point in points))
        scale, upwards = 1, _Axis(0, 1.1 * top or 1, _brief, least_step=0)
    else:
        lowest = min(*level, *(point.low for point in points))
        scale, upwards = 100, _Axis(20 * min(floor(5 * lowest), 4), 100, "{:.0f}%".format)
    band = [(n, scale * point.low) for n, point in curve.items()]
    band += [(n, scale * point.high) for n, point in reversed(curve.items())]
    line = [(n, scale * point.value) for n, point in curve.items()]
    reference = [(n, scale * value) for value in level for n in (0, across.high)]
    return _plot(across, upwards, line=line, band=band, reference=reference)


def search_curve(curve: Sequence[tuple[int, int]], rows: int) -> Plot:
    """Rows found against rows read, as steps, over the whole pool."""
    steps = [(0, 0)]
    for read, found in curve:
        steps += [(read, steps[-1][1]), (read, found)]
    return _plot(_Axis(0, max(rows, 1)), _Axis(0, steps[-1][1] * 11 // 10 + 1), line=steps)


def predicted_against_true(true: Floats, predicted: Floats) -> Plot | None:
    """A dot for each row, on two equal axes with their diagonal."""
    both = np.concatenate([true, predicted])
    if len(true) < 2 or not np.ptp(both):
        return None
    low, high = float(both.min()), float(both.max())
    if low > 0 and high > _SKEWED * np.median(both):
        axis = _Axis(low / 1.2, high * 1.2, _brief, logarithmic=True)
    else:
        margin = (high - low) / 25
        axis = _Axis(low - margin, high + margin, _brief, least_step=0)
    dots = [*zip(true.tolist(), predicted.tolist(), strict=True)][:: ceil(len(true) / _MOST_DOTS)]
    return _plot(axis, axis, reference=[(axis.low, axis.low), (axis.high, axis.high)], dots=dots)


def _plot(across: _Axis, upwards: _Axis, **shapes: Sequence[Point]) -> Plot:
    def placed(shape: str) -> list[Point]:
        points = shapes.get(shape, [])
        return [(round(across.place(x), 2), round(100 - upwards.place(y), 2)) for x, y in points]

    return Plot(
        placed("line"),
        placed("band"),
        placed("reference"),
        placed("dots"),
        [(round(across.place(x), 2), across.words(x)) for x in across.ticks()],
        [(round(100 - upwards.place(y), 2), upwards.words(y)) for y in upwards.ticks()],
        upwards.logarithmic,
    )


def _brief(value: float) -> str:
    """
    >>> [_brief(value) for value in (0.1 + 0.2, 2015, 250_000, -1.5e6, 3e15)]
    ['0.3', '2015', '250k', '-1.5M', '3e+15']
    """
    for size, prefix in _PREFIXES.items():
        if max(size, 1e4) <= abs(value) < 1e3 * size:
            return f"{value / size:.8g}{prefix}"
    return f"{value:.8g}"
