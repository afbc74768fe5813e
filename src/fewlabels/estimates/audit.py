"""A random sample of labelled rows, and what a model said about them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewlabels.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Audit:
    """One line for each label, or for each row of the sample that has none.

    Attributes
    ----------
    truth
        The class, or -1 where it is unknown.
    rows
        How many rows of the sample the line stands for: more than one where copies share a label.
    held_out
        Class probabilities from a model that was trained without the line's label.
    kept_in
        The full model's.
    seen
        The chance that the model would have a copy's label even without this line's own row.
    """

    truth: Ints
    rows: Ints
    held_out: Floats
    kept_in: Floats
    seen: Floats

    @property
    def known(self) -> Bools:
        return self.truth >= 0

    @property
    def counts(self) -> tuple[int, int]:
        """The number of labels, and of rows whose class is unknown."""
        return int(self.known.sum()), int(self.rows[~self.known].sum())

    @cached_property
    def outcomes(self) -> Floats:
        """One column for each class, with 1 at the line's own."""
        return (self.truth[:, None] == np.arange(self.held_out.shape[1])).astype(float)

    @cached_property
    def shared_noise(self) -> Floats:
        """For each line and class, the variance that a count gains because copies share one label.

        The held-out residual stands in for the label's own noise, which it overstates on average.
        """
        noise = np.minimum((self.outcomes - self.held_out) ** 2, 0.25)
        return noise * (self.known * self.rows * (self.rows - 1.0))[:, None]
