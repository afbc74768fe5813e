"""What the members share in tuning themselves by marginal likelihood."""

import numpy as np

from fewlabels._arrays import Floats

_LEARNING_RATE = 0.65
"""The longest step, in standard deviations of the prior."""


class Adam:
    """A few steps of Adam on hyperparameters that each have a standard normal prior.

    Its epsilon is so large that weak evidence moves a hyperparameter only a little.
    """

    def __init__(self, count: int, steps: int) -> None:
        self.offset, self._momentum, self._squares = np.zeros((3, count))
        self._steps, self._taken = steps, 0

    def step(self, gradient: Floats) -> None:
        """Move `offset`, given the gradient of the negative log likelihood there."""
        rate = _LEARNING_RATE * (1 - 0.5 * self._taken / self._steps)
        self._taken += 1
        gradient = gradient + self.offset
        self._momentum = 0.5 * self._momentum + 0.5 * gradient
        self._squares = 0.8 * self._squares + 0.2 * gradient**2
        size = np.sqrt(self._squares / (1 - 0.8**self._taken) + 1)
        self.offset -= rate * (self._momentum / (1 - 0.5**self._taken) / size)


def relevance(columns: Floats, targets: Floats) -> Floats:
    """A guess at the logarithm of each column's weight: how well one cut parts the classes."""
    count = len(columns)
    order = np.argsort(columns, axis=0, kind="stable")
    is_cut = np.diff(np.take_along_axis(columns, order, axis=0), axis=0) > 0
    sums = np.cumsum((targets - targets.mean(axis=0)).astype(np.float32)[order[:-1]], axis=0)
    below = np.arange(1, count)[:, None]
    gain = np.einsum("ijk,ijk->ij", sums, sums) / (below * (count - below) + 2 * count)
    best = (gain * is_cut).max(axis=0, initial=0) + 1e-9
    return np.log((best / best.mean() + 0.3) / 1.3)
