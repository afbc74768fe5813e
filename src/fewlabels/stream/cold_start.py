"""The cold start: measuring the columns, and going over the first labels again.

The first labels arrive before anything is known of the columns' scales or of how sharp the
boundary is. They are few, so they are kept, and learned afresh each time their number has grown by
half, under whichever prior explains them best. After that nothing is kept.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewlabels._arrays import Floats, Matrix
from fewlabels.stream.compiled.losses import HUGE
from fewlabels.stream.compiled.sweep import teach
from fewlabels.stream.rows import dense, packed, widened
from fewlabels.stream.settings import Step
from fewlabels.stream.state import INTERCEPT_VARIANCE, Model

_LABEL_COUNTS = (1, 2, 3, 4, 6, 9, 13, 19, 28, 42, 63, 94, 141)
_MOST_ROWS, _MOST_CELLS = 512, 2**22
_RIDGE = 0.03  # of a column's mean variance, which bounds the whitening
_LATER_VARIANCE = 1.0  # at most, for later columns and classes and for drift
_POOLING_FROM, _POOLING_ROUNDS, _PRIOR_CLASSES = 19, 2, 20


class _Prior(NamedTuple):
    """Variances of the scaled weights, and the log odds against this choice of them.

    `own` is for each weight alone, `shared` lies along the directions in which the rows vary most,
    and `whitened` is for the weights of decorrelated columns (Zellner's g-prior).
    """

    own: float
    shared: float
    whitened: float
    odds_against: float


# A noisy boundary between clusters, a plain one, and two sharp ones that may lie across directions
# in which the rows hardly vary. A few labels fit a sharp one by chance, so it needs more evidence.
_PRIORS = (_Prior(0.3, 2, 0, 0), _Prior(1, 0.5, 0, 0), _Prior(0, 0, 4, 1), _Prior(0, 0, 30, 2))


class _Belief(NamedTuple):
    loss: float
    size: float
    prior: Floats
    weights: Floats
    spread: Floats


@dataclass
class ColdStart:
    """The first rows of the stream, and the first labelled rows with their classes."""

    early: Floats
    labeled: Floats
    classes: Floats

    @classmethod
    def blank(cls, width: int) -> ColdStart:
        return cls(np.empty((0, width)), np.empty((0, width)), np.empty(0))

    @property
    def room(self) -> int:
        """The number of labels until the next replay; 0 after the last."""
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
        """Keep at most `room` labelled rows, and learn them afresh if that fills the room."""
        self.labeled = np.concatenate([self.labeled, dense(X).clip(-HUGE, HUGE)])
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

    def _believe(self, model: Model, prior: Floats, size: float) -> float:
        """Learn the labels afresh from a prior covariance, or its diagonal, and return the loss."""
        model.weights[:] = model.spread[:] = 0
        model.spread[:, -len(prior) :, 1 : prior.shape[1] + 1] = prior
        model.spread[:, 0, 0] = max(INTERCEPT_VARIANCE, size)
        # The first pass sums to the marginal likelihood, the second to a leave-one-out loss.
        # A diagonal belief cannot take a label back out, so it has one pass.
        return self._replay(model, 1 + (model.spread.shape[1] > 1))

    def _choose_prior(self, model: Model, scaled: Floats) -> None:
        full, best = model.spread.shape[1] > 1, None
        ones = np.ones((1, scaled.shape[1]))
        alone, main, whitening = _shapes(scaled) if full else (ones, 0 * ones, ones)
        for own, shared, whitened, odds_against in _PRIORS:
            prior, size = own * alone + shared * main + whitened * whitening, own + whitened
            # A column that has not varied yet is like one that comes later.
            prior[(alone > 0) & ~scaled.any(axis=0)] = min(size, _LATER_VARIANCE)
            loss = self._believe(model, prior, size) + odds_against
            if best is None or loss < best.loss:
                best = _Belief(loss, size, prior, model.weights.copy(), model.spread.copy())
        assert best is not None
        model.weights[:], model.spread[:] = best.weights, best.spread
        model.control["prior"] = min(best.size, _LATER_VARIANCE)
        if full and len(model.weights) > 1 and len(self.classes) >= _POOLING_FROM:
            for _ in range(_POOLING_ROUNDS):
                self._believe(model, _pooled(model, best.prior), best.size)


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


def _shapes(scaled: Floats) -> tuple[Floats, Floats, Floats]:
    """The identity, the rows' covariance over a typical large eigenvalue, and its inverse."""
    covariance, identity = scaled.T @ scaled, np.eye(scaled.shape[1])
    if not (total := np.trace(covariance)):
        return identity, covariance, identity
    covariance /= total
    varying = np.count_nonzero(covariance.diagonal())
    whitening = np.linalg.inv(varying * covariance + _RIDGE * identity)
    return identity, covariance / np.vdot(covariance, covariance), whitening


def _pooled(model: Model, prior: Floats) -> Floats:
    """A prior under which the classes' weights are likelier: one step of empirical Bayes.

    Directions that tell some classes apart tend to serve for the others too.
    """
    inverses, size = model.units[1, 1:], len(prior) + 1
    weights = model.weights[:, 1:] / np.where(inverses > 0, inverses, 1)
    moments = weights.T @ weights + model.spread[:, 1:, 1:size].sum(axis=0)
    return (_PRIOR_CLASSES * prior + moments) / (_PRIOR_CLASSES + len(weights))
