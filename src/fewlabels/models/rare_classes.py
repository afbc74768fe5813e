"""Correcting the default model for class imbalance.

With a handful of examples, the members shrink even a rare class's clearest rows towards the common
classes, and the class is hardly ever named. Few rows are affected, so accuracy has little at stake.
"""

import numpy as np

from fewlabels._arrays import Floats, Ints

_RARE = 8
"""A class is rare if the commonest has over this many times its rows."""
_MOST_LIFT = 2.5
_FULL_AT = 0.25
"""The probability from which the whole lift applies. Unlikely rows stay unlikely."""
_LEAD = 1e-3


def might_be_rare(counts: Ints) -> bool:
    """Whether these numbers of labels hint at a rare class. Active learning evens them out."""
    return bool(counts.max() > 2 * counts.min())


def lifts(shares: Floats) -> Floats:
    """The factor for each class's odds, given the classes' shares of the pool.

    >>> lifts(np.array([0.8, 0.14, 0.05, 0.01])).tolist()
    [1.0, 1.0, 2.0, 2.5]
    """
    return (shares.max() / (_RARE * shares + 1e-30)).clip(1, _MOST_LIFT)


def lifted(probabilities: Floats, lifts: Floats | None) -> Floats:
    """The probabilities, changed just enough for a rare class to win where its lift says it should.

    The winner's probability is the row's confidence, so it must not be raised any further.

    >>> lifted(np.array([[0.9, 0.1], [0.6, 0.4], [0.3, 0.7]]), np.array([1, 2.5])).round(2).tolist()
    [[0.9, 0.1], [0.5, 0.5], [0.3, 0.7]]
    """
    if lifts is None:
        return probabilities
    winners = (probabilities * (1 + (lifts - 1) * np.minimum(probabilities / _FULL_AT, 1))).argmax(
        axis=1
    )
    rows = np.flatnonzero(winners != probabilities.argmax(axis=1))
    own, top = probabilities[rows, winners[rows]], probabilities[rows].max(axis=1)
    result, level = probabilities.copy(), (own + top) / 2
    result[rows] = np.minimum(probabilities[rows], level[:, None])
    result[rows, winners[rows]] = level * (1 + _LEAD * own / top)
    return result / result.sum(axis=1, keepdims=True)
