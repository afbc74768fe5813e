"""A random sample of labelled rows, and what a model said about them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fewlabels._arrays import Bools, Floats, Ints

_PULL, _STEEPEST = 0.3, 1.5
# Measured with the default model, when the audit's labels are all that it has.
_CROSS_FITTING_VARIANCE = 0.8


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
    confidences, comparable
        The held-out models' confidence on further random rows, which have no label; and which
        lines were drawn just as those rows were.
    overlap
        The share of the model's training labels that are the audit's own.
    """

    truth: Ints
    rows: Ints
    held_out: Floats
    kept_in: Floats
    seen: Floats
    confidences: Floats = field(default_factory=lambda: np.empty(0))
    comparable: Ints = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    overlap: float = 0.0

    @property
    def known(self) -> Bools:
        return self.truth >= 0

    @property
    def counts(self) -> tuple[int, int]:
        """The number of labels, and of rows whose class is unknown."""
        return int(self.known.sum()), int(self.rows[~self.known].sum())

    @property
    def design_effect(self) -> float:
        """The factor on a score's variance, as each audit row helps train the others' scorers.

        Their errors are correlated, the more so the fewer other labels the models rest on.
        """
        return 1 + _CROSS_FITTING_VARIANCE * float(self.overlap) ** 2

    @cached_property
    def outcomes(self) -> Floats:
        """One column for each class, with 1 at the line's own."""
        return (self.truth[:, None] == np.arange(self.held_out.shape[1])).astype(float)

    @cached_property
    def luck(self) -> tuple[float, float]:
        """How many hits the audit owes to having drawn easy rows, and the variance that explains.

        This is the regression estimator, with the confidence as its control variate. The slope is
        drawn towards 0, so a confidence that says nothing changes next to nothing.
        """
        lines, more = self.comparable, len(self.confidences)
        known = self.known[lines]
        if not more or not known.any():
            return 0.0, 0.0
        confidence = self.held_out[lines].max(axis=1)
        right = (self.held_out.argmax(axis=1) == self.truth)[lines][known]
        centred = confidence[known] - confidence[known].mean()
        covariance, spread = centred @ right, centred @ centred
        slope = np.clip(covariance / (spread + _PULL), 0, _STEEPEST)
        part = more / (more + len(lines))
        excess = part * (confidence - self.confidences.mean()).sum()
        return float(slope * excess), float(part * slope * (2 * covariance - slope * spread))

    @cached_property
    def shared_noise(self) -> Floats:
        """For each line and class, the variance that a count gains because copies share one label.

        A label's squared held-out residual stands in for its noise, and overstates it on average.
        One residual may be small by luck, so the mean over lines at least as sure is a floor.
        """
        noise = np.zeros_like(self.held_out)
        residuals = (self.outcomes - self.held_out)[self.known] ** 2
        variances = (self.held_out * (1 - self.held_out))[self.known]
        for line in np.flatnonzero(self.known & (self.rows > 1)):
            guess, rows = self.held_out[line], self.rows[line]
            as_sure = variances <= guess * (1 - guess)
            floor = (residuals * as_sure).sum(axis=0) / as_sure.sum(axis=0)
            own = np.maximum((self.outcomes[line] - guess) ** 2, floor)
            noise[line] = rows * (rows - 1) * np.minimum(own, 0.25)
        return noise
