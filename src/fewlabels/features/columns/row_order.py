"""Tell a column that counts or times the rows from a measurement by which they were sorted."""

import numpy as np

from fewlabels._arrays import Floats

_LEAST_VALUES = 20
_STEPS_BACK = 0.02
"""A counter may start again, and a few rows may come late."""
_SLICES, _TAIL = 20, 3


def follows_row_order(values: Floats, *, whole: bool) -> bool:
    """Whether numbers or days only rise, or only fall, as a counter or a clock does.

    >>> follows_row_order(np.arange(100) // 2, whole=True)
    True
    >>> follows_row_order(np.sort(np.random.default_rng(0).normal(size=100)), whole=False)
    False
    """
    # Nearly every column is settled by its first rows.
    early = np.diff(values[:200].astype(np.float64))
    if min((early < 0).sum(), (early > 0).sum()) > 20:
        return False
    values = values[np.isfinite(values)].astype(np.float64)
    steps = np.diff(values)
    back, forth = sorted([(steps < 0).sum(), (steps > 0).sum()])
    if forth < max(_LEAST_VALUES - 1, len(steps) / 20) or back > _STEPS_BACK * forth:
        return False
    distinct = len(np.unique(values))
    if distinct < 0.6 * forth and back > 1:  # It goes round, like the hour of the day.
        return False
    if whole and forth + back == len(steps):
        return True
    # A counter keeps its pace to the ends, where a sorted measurement thins out.
    edges = np.linspace(0, len(values) - 1, min(_SLICES, len(values) // 5) + 1).astype(int)
    paces = np.abs(np.diff(values[edges]))
    return bool(max(paces[0], paces[-1]) <= _TAIL * np.median(paces))
