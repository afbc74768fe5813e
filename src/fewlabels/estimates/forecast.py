"""What more labels are likely to add to a model's accuracy."""

import numpy as np

from fewlabels._arrays import Floats

# The share of one doubling's believed gain that the next doubling repeats. It was about a third
# on flat learning curves, and two thirds on steep ones.
_LEAST_CARRY, _MOST_CARRY, _CARRY_PER_GAIN = 0.3, 0.7, 3.0
# A model that stands still may only have found nothing yet. So the forecast has a floor, which
# falls with the labels and rises with the uncertainty, and with errors that nothing suggests.
_FLOOR_LABELS, _UNSUSPECTED = 4.0, 0.05


def believed_gain(earlier: Floats, now: Floats) -> float:
    """How much more accurate a model is than an earlier one, by its own class probabilities.

    It needs no labels, so it sees changes of a point or less, which no small audit can.

    >>> believed_gain(np.array([[0.6, 0.4], [0.9, 0.1]]), np.array([[0.25, 0.75], [0.8, 0.2]]))
    0.25
    """
    then = np.take_along_axis(now, earlier.argmax(axis=1)[:, None], axis=1)[:, 0]
    return float(np.mean(now.max(axis=1) - then))


def likely_gain(last_doubling: float, uncertainty: float, labels: int, more: int) -> float:
    """The gain from `more` labels, if each doubling adds a fixed share of the one before.

    `uncertainty` is the share of its predictions that the model expects to be wrong.

    >>> round(likely_gain(0.02, 0.1, labels=300, more=300), 4)
    0.0072
    """
    carry = min(_LEAST_CARRY + _CARRY_PER_GAIN * last_doubling, _MOST_CARRY)
    first = max(carry * last_doubling, _FLOOR_LABELS * (uncertainty + _UNSUSPECTED) / labels)
    return float(first * (1 - carry ** np.log2(1 + more / labels)) / (1 - carry))
