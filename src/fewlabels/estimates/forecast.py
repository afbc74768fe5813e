"""What more labels are likely to add to a model's accuracy."""

import numpy as np

from fewlabels._arrays import Floats
from fewlabels.estimates.estimate import Z

LEAST_OUTSIDE_COMMONEST = 10
"""With fewer labels outside the commonest class, a model that stands still has yet to start."""

# The share of one doubling's believed gain that the next doubling repeats. It was about a third
# on flat learning curves, and two thirds on steep ones.
_LEAST_CARRY, _MOST_CARRY, _CARRY_PER_GAIN = 0.3, 0.7, 3.0
# A model that stands still may only have found nothing yet. So the forecast has a floor, which
# falls with the labels and rises with the uncertainty, and with errors that nothing suggests.
_FLOOR_LABELS, _UNSUSPECTED = 4.0, 0.05
# The accuracy that is worth giving up to narrow its interval by one point, in points.
_WORTH_OF_WIDTH = 0.08
_AUDIT_SHARES = np.linspace(0.01, 0.5, 50)


def uncertainty_of(probabilities: Floats) -> float:
    """The share of its predictions that a model expects to be wrong."""
    return 1 - float(probabilities.max(axis=1).mean(dtype=float))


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

    >>> round(likely_gain(0.02, 0.1, labels=300, more=300), 4)
    0.0072
    """
    carry = min(_LEAST_CARRY + _CARRY_PER_GAIN * last_doubling, _MOST_CARRY)
    first = max(carry * last_doubling, _FLOOR_LABELS * (uncertainty + _UNSUSPECTED) / labels)
    return float(first * (1 - carry ** np.log2(1 + more / labels)) / (1 - carry))


def best_audit_share(doubling: float, uncertainty: float, labels: int) -> float:
    """The share of the labels, up to half, at which accuracy and width are best traded.

    `doubling` is what twice as many picks would add to the accuracy.

    >>> best_audit_share(0.1, 0.3, 300) < 0.2 < 0.4 < best_audit_share(0.003, 0.1, 300)
    True
    """
    errors = min(uncertainty + _UNSUSPECTED, 0.5)
    widths = 2 * Z * np.sqrt(errors * (1 - errors) / (_AUDIT_SHARES * labels))
    lost = -doubling * np.log2(1 - _AUDIT_SHARES)
    return float(_AUDIT_SHARES[np.argmin(lost + _WORTH_OF_WIDTH * widths)])
