"""The chance from which each tag is given."""

import numpy as np

from fewlabels._arrays import Bools, Floats

_LEAST = 0.05
"""No tag is given on a smaller chance, whatever that would do for an F1."""
_STANDS_OUT = 2.0
_STEPS = 6


def best_thresholds(chances: Floats, unmet: Bools | bool = False) -> Floats:
    """Those at which micro-F1 plus macro-F1 is expected to be highest on rows with these chances.

    Giving a tag raises an F1 if its chance is over half that F1 (Lipton and others,
    2014). So a tag's threshold is a weighted mean of half its own F1 and half the micro-F1.

    A tag that no label or guess has is `unmet`. Its F1 would be highest if it were given to
    every row, so it is given only where its chance stands out.

    >>> best_thresholds(np.array([[0.99, 0.3], [0.01, 0.1], [0.01, 0.1]])).round(2)
    array([0.43, 0.28])
    """
    tags = chances.shape[1]
    members = chances.sum(axis=0, dtype=float) + 1e-9
    thresholds = least = np.clip(_STANDS_OUT * members / len(chances) * unmet, _LEAST, 0.5)
    for _ in range(_STEPS if tags else 0):
        given = chances >= thresholds
        hits, sizes = (chances * given).sum(axis=0, dtype=float), members + given.sum(axis=0)
        own = sizes.mean() / (sizes.mean() + sizes)
        thresholds = (own * hits / sizes + (1 - own) * hits.sum() / sizes.sum()).clip(least)
    return thresholds
