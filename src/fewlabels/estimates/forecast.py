"""What more labels are likely to add to a model's accuracy."""

import numpy as np

from fewlabels.arrays import Floats

# The gain from the next doubling of the labels, as a share of the believed gain from the last.
_CARRY = 0.5


def believed_gain(earlier: Floats, now: Floats) -> float:
    """How much more accurate a model is than an earlier one, by its own class probabilities.

    It needs no labels, so it sees changes of a point or less, which no small audit can.

    >>> believed_gain(np.array([[0.6, 0.4], [0.9, 0.1]]), np.array([[0.25, 0.75], [0.8, 0.2]]))
    0.25
    """
    then = np.take_along_axis(now, earlier.argmax(axis=1)[:, None], axis=1)[:, 0]
    return float(np.mean(now.max(axis=1) - then))


def likely_gain(last_doubling: float, labels: int, more: int) -> float:
    """The gain from `more` labels, if each doubling adds a fixed share of the one before."""
    first = _CARRY * last_doubling
    return float(first * (1 - _CARRY ** np.log2(1 + more / labels)) / (1 - _CARRY))
