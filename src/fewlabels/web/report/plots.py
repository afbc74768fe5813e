"""Line plots, laid out in percent of their box so that text keeps its size on any screen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import floor, log10

from fewlabels.estimates.estimate import Estimate

Point = tuple[float, float]
_MOST_STEPS = 5


@dataclass(frozen=True)
class Plot:
    """What `page.html` draws. Points run from the top left; a tick is a place and its words."""

    line: list[Point]
    band: list[Point]
    reference: list[Point]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def learning_curve(curve: dict[int, Estimate], baseline: Estimate) -> Plot:
    """Accuracy against labels, with its band, and the baseline for reference."""
    lowest = min(baseline.value, *(point.low for point in curve.values()))
    bottom, right = 20 * min(floor(5 * lowest), 4), max(curve)
    band = [(n, 100 * point.low) for n, point in curve.items()]
    band += [(n, 100 * point.high) for n, point in reversed(curve.items())]
    line = [(n, 100 * point.value) for n, point in curve.items()]
    reference = [(0, 100 * baseline.value), (right, 100 * baseline.value)]
    return _plot(line, band, reference, right, bottom, 100, "{}%".format)


def search_curve(curve: Sequence[tuple[int, int]], rows: int) -> Plot:
    """Rows found against rows read, as steps, over the whole pool."""
    steps = [(0, 0)]
    for read, found in curve:
        steps += [(read, steps[-1][1]), (read, found)]
    return _plot(steps, [], [], max(rows, 1), 0, steps[-1][1] * 11 // 10 + 1, "{:,}".format)


def _plot(
    line: Sequence[Point],
    band: Sequence[Point],
    reference: Sequence[Point],
    right: int,
    bottom: int,
    top: int,
    y_words: Callable[[int], str],
) -> Plot:
    def place(x: float, y: float) -> Point:
        return round(100 * x / right, 2), round(100 * (top - y) / (top - bottom), 2)

    return Plot(
        [place(*point) for point in line],
        [place(*point) for point in band],
        [place(*point) for point in reference],
        [(place(x, top)[0], f"{x:,}") for x in _ticks(0, right)],
        [(place(0, y)[1], y_words(y)) for y in _ticks(bottom, top)],
    )


def _ticks(low: int, high: int) -> range:
    """
    >>> list(_ticks(0, 430)), list(_ticks(60, 100)), list(_ticks(0, 1))
    ([0, 100, 200, 300, 400], [60, 70, 80, 90, 100], [0, 1])
    """
    least = max((high - low) / _MOST_STEPS, 1)
    power = 10 ** floor(log10(least))
    return range(low, high + 1, next(n * power for n in (1, 2, 5, 10) if n * power >= least))
