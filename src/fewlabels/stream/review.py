"""The cold start: measuring the columns, and going over the first labels again.

The first labels arrive before anything is known of the columns' scales or of how sharp the
boundary is. They are few, so they are kept, and learned afresh each time their number has grown by
half, under whichever prior explains them best. After that nothing is kept.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fewlabels.arrays import Floats, Matrix
from fewlabels.stream.compiled.losses import HUGE
from fewlabels.stream.compiled.sweep import teach
from fewlabels.stream.rows import dense, packed, widened
from fewlabels.stream.settings import Step
from fewlabels.stream.state import INTERCEPT_VARIANCE, Model

_LABEL_COUNTS = (1, 2, 3, 4, 6, 9, 13, 19, 28, 42, 63, 94, 141)
_MOST_ROWS, _MOST_CELLS = 512, 2**22
# Prior variances of the scaled weights: each on its own, and along the directions in which the
# rows vary most. They stand for a noisy boundary between clusters, a plain one and a sharp one.
_PRIORS = ((0.3, 2.0), (1.0, 0.5), (8.0, 0.0))


@dataclass
class Review:
    """The first rows of the stream, and the first labelled rows with their classes."""

    early: Floats
    labeled: Floats
    classes: Floats

    @classmethod
    def blank(cls, width: int) -> Review:
        return cls(np.empty((0, width)), np.empty((0, width)), np.empty(0))

    @property
    def room(self) -> int:
        """The number of labels until the next review; 0 after the last."""
        return next((n - len(self.classes) for n in _LABEL_COUNTS if n > len(self.classes)), 0)

    @property
    def rows_wanted(self) -> int:
        return min(_MOST_ROWS, _MOST_CELLS // self.early.shape[1]) - len(self.early)

    def see(self, X: Matrix, start: int, stop: int) -> None:
        if self.rows_wanted > 0:
            stop = min(stop, start + self.rows_wanted)
            self.early = np.concatenate([self.early, dense(X[start:stop])])

    def widen(self, width: int) -> None:
        self.early, self.labeled = widened(self.early, width), widened(self.labeled, width)

    def note(self, model: Model, X: Matrix, classes: list[int]) -> None:
        """Keep at most `room` labelled rows, and review the model if that fills the room."""
        self.labeled = np.concatenate([self.labeled, dense(X)])
        self.classes = np.append(self.classes, classes)
        if len(self.classes) not in _LABEL_COUNTS:
            return
        sample = np.concatenate([self.early, self.labeled]).clip(-HUGE, HUGE)
        scaled = _measure(model, sample)
        weights, lag = model.weights.copy(), model.lag.copy()
        if model.control["step"][0] == Step.BAYES:
            self._choose_prior(model, scaled)
        else:
            model.weights[:] = model.spread[:] = 0
            self._replay(model, 1)
        model.lag[:] = lag + (model.weights - weights) * model.control["seen"][0]

    def _replay(self, model: Model, passes: int) -> float:
        rows, answers = packed(self.labeled), np.ones((len(self.classes), 3))
        answers[:, 0] = self.classes
        memory = np.zeros((len(answers), 2 * len(model.weights)))
        return sum(teach(model, rows, answers, memory) for _ in range(passes))

    def _choose_prior(self, model: Model, scaled: Floats) -> None:
        full = model.spread.shape[1] > 1
        shape = _main_directions(scaled) if full else None
        best = None
        for own, shared in _PRIORS:
            model.weights[:] = model.spread[:] = 0
            if shape is None:
                model.spread[:] = own
            else:
                model.spread[:, 1:, 1 : len(shape) + 1] = own * np.eye(len(shape)) + shared * shape
            model.spread[:, 0, 0] = INTERCEPT_VARIANCE
            # The first pass sums to the marginal likelihood, the second to a leave-one-out loss.
            # A diagonal belief cannot take a label back out, so it has one pass.
            loss = self._replay(model, 1 + full)
            if best is None or loss < best[0]:
                best = loss, own, model.weights.copy(), model.spread.copy()
        assert best is not None
        _, model.control["prior"], model.weights[:], model.spread[:] = best


def _measure(model: Model, sample: Floats) -> Floats:
    """Set the columns' units from `sample`, and return it in those units."""
    if not model.control["scales"][0]:
        return sample - sample.mean(axis=0)
    # One wild cell should not set a column's scale, so the outermost hundredth is drawn in,
    # unless it is all that varies.
    ordered, trim = np.sort(sample, axis=0), len(sample) // 100
    low, high = ordered[trim], ordered[-1 - trim]
    low, high = np.where(low < high, low, ordered[0]), np.where(low < high, high, ordered[-1])
    sample = sample.clip(low, high)
    centre = np.where(low < high, sample.mean(axis=0), low) * model.control["intercept"][0]
    sample -= centre
    # Standardising alone would blow up rare categories; the range alone would flatten long tails.
    reach = (high - low) / 2 if model.control["intercept"][0] else np.maximum(high, -low)
    scale = np.sqrt(np.sqrt(np.einsum("ij,ij->j", sample, sample) / len(sample)) * reach)
    varies = scale > 1 / HUGE
    inverse = np.divide(1, scale, out=np.zeros_like(scale), where=varies)
    model.units[:, 1:] = centre, inverse, varies
    model.control["centred"] = model.control["intercept"]
    return sample * inverse


def _main_directions(scaled: Floats) -> Floats:
    """The covariance of the rows, over a typical one of its large eigenvalues."""
    covariance = scaled.T @ scaled
    if not (total := np.trace(covariance)):
        return covariance
    covariance /= total
    return covariance / np.vdot(covariance, covariance)
