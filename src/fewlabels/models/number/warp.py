"""Transforms of the target that make its errors more nearly normal (Snelson and others, 2003)."""

from dataclasses import dataclass

import numpy as np

from fewlabels._arrays import Floats
from fewlabels.models.parts import part, require

_MARGINS = 8, 4, 2, 1, 0.5, 0.2, 0.05
"""How far outside the labels a logarithm's zero may lie, in typical deviations."""
_MOST_LONE, _LONE_GAP, _LEAST_FOR_LONE = 2, 5.0, 8


@part("warp")
@dataclass(frozen=True, eq=False)
class Warp:
    """`(asinh((y - middle) / knee) - centre) / spread`: a line, or a logarithm of either tail."""

    middle: float
    knee: float
    centre: float = 0.0
    spread: float = 1.0

    def __post_init__(self) -> None:
        require(self.knee > 0 and self.spread > 0, "a warp does not rise")

    def __call__(self, y: Floats) -> Floats:
        return (np.arcsinh((y - self.middle) / self.knee) - self.centre) / self.spread

    def inverse(self, z: Floats) -> Floats:
        """From warped values to the target's units."""
        bent = np.clip(np.asarray(z, float) * self.spread + self.centre, -100, 100)
        return self.middle + self.knee * np.sinh(bent)

    def log_stretch(self, y: Floats) -> float:
        """The log Jacobian, over cells as wide as the labels' resolution so that ties are fair."""
        half = max(np.diff(np.unique(y)).min() / 2, 1e-4 * self.knee)
        cell = np.maximum(self(y + half) - self(y - half), 1e-300)
        return float(np.log(cell).sum() - len(y) * np.log(half))


def typical_deviation(y: Floats) -> float:
    """The mean distance from the median, with the farthest drawn in. It is above zero."""
    far = np.abs(y - np.median(y))
    usual = far.clip(max=np.quantile(far, 0.9, method="lower")).mean()
    return float(usual or far.mean() or abs(y[0]) or 1)


def straight(y: Floats) -> Warp:
    """A warp that only standardises."""
    return Warp(float(np.median(y)), 1e3 * typical_deviation(y), 0.0, 1e-3)


def candidates(y: Floats) -> list[Warp]:
    """Warps that standardise `y`, which has two values or more. The first is nearly straight."""
    middle, size = float(np.median(y)), typical_deviation(y)
    shapes = [(middle, 6 * size), (middle, 2 * size)]
    for margin in size * np.array(_MARGINS):
        shapes += [(y.min() - margin, margin / 2), (y.max() + margin, margin / 2)]
    bent = [Warp(*shape)(y) for shape in shapes]
    return [
        Warp(float(at), float(knee), float(z.mean()), float(z.std()) or 1.0)
        for (at, knee), z in zip(shapes, bent, strict=True)
    ]


def most_normal(y: Floats) -> Warp:
    """The warp under which the values themselves are likeliest to be normal."""
    if not np.ptp(y := tamed(y)):
        return straight(y)
    return max(candidates(y), key=lambda warp: warp.log_stretch(y))


def tamed(y: Floats) -> Floats:
    """The values, with one or two that lie far beyond all others drawn in to the next.

    So few can teach nothing, and they would set the scale of every warp.

    >>> tamed(np.array([1, 2, 3, 4, 5, 6, 7, 9e9]))
    array([1., 2., 3., 4., 5., 6., 7., 7.])
    """
    if len(y) < _LEAST_FOR_LONE:
        return y
    far = np.abs(y - np.median(y))
    farthest = np.sort(far)[::-1]
    for count in range(_MOST_LONE, 0, -1):
        if 0 < _LONE_GAP * farthest[count] < farthest[count - 1]:
            others = y[far <= farthest[count]]
            return y.clip(others.min(), others.max())
    return y
