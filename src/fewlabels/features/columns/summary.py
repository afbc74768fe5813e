"""What is measured of a column of numbers, once, to decide its kind and to scale it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fewlabels._arrays import Floats

_SAMPLE = 2_000
_WILD, _REACH = 30, 10
"""In spans of a column's middle 80%: the deviation that only wild values can cause, and how far
beyond that middle they are then drawn in."""


@dataclass(frozen=True)
class Summary:
    """`low` and `high` may be infinite. `scale` is for the column's encoding, and never is."""

    gaps: int
    low: float
    high: float
    whole: bool
    scale: dict[str, Any]


def summarize(values: Floats) -> Summary:
    """Measure numbers of any type, with NaN for gaps.

    >>> found = summarize(np.array([1, np.nan, 2, 3, np.inf]))
    >>> found.gaps, found.high, found.scale["range"], found.scale["centre"]
    (1, inf, [1.0, 3.0], 2.0)
    """
    finite = present = values = np.ascontiguousarray(values)
    low, high = ends = _ends(values)
    if not np.isfinite(ends).all():
        present = values[~np.isnan(values)]
        low, high = ends = _ends(present)
        finite = present if np.isfinite(ends).all() else present[np.isfinite(present)]
        ends = ends if finite is present else _ends(finite)
    gaps = len(values) - len(present)
    scale = _tamed_scale(finite if len(finite) else np.zeros(1), *ends) | {"gaps": gaps > 0}
    return Summary(gaps, low, high, is_whole(present), scale)


def is_whole(values: Floats) -> bool:
    """Whether no number has a fraction."""
    if values.dtype.kind != "f":
        return True
    return not any((part > np.floor(part)).any() for part in (values[:100], values))


def _ends(values: Floats) -> tuple[float, float]:
    return (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)


def _tamed_scale(values: Floats, low: float, high: float) -> dict[str, Any]:
    """A stand-in such as 999999999 would shrink all other values to one, so it gets `bounds`."""
    scale = _scale(values, low, high)
    sample = np.sort(values[:: -(-len(values) // _SAMPLE)])
    least, most = float(sample[len(sample) // 10]), float(sample[-1 - len(sample) // 10])
    if not 0 < _WILD * (span := most - least) < scale["spread"]:
        return scale
    bounds = max(low, least - _REACH * span), min(high, most + _REACH * span)
    tamed = _scale(values.astype(np.float64).clip(*bounds), *bounds)
    return tamed | {"range": [low, high], "bounds": list(bounds)}


def _scale(values: Floats, low: float, high: float) -> dict[str, Any]:
    # Dividing first keeps the squares of huge numbers finite.
    size = max(abs(low), abs(high)) or 1.0
    scaled = np.divide(values, size, dtype=np.float64)
    mean = float(scaled.mean())
    if all(((part == low) | (part == high)).all() for part in (values[:100], values)):
        centre, spread = low, high - low  # Two values are a category: 0 and 1.
    else:
        scaled -= mean
        centre, spread = mean * size, float(np.sqrt(np.square(scaled, out=scaled).mean())) * size
    return {"centre": centre, "spread": spread or 1.0, "fill": mean * size, "range": [low, high]}
