"""The pool's model along a stream: refitted as labels come, and mixed with the linear one.

The linear model learns every label at once and follows drift; the refitted one needs fewer labels.
Their probabilities are averaged, with weights that follow their recent log loss (fixed share).
"""

from __future__ import annotations

import math
from dataclasses import astuple, dataclass

import numpy as np
from scipy.special import softmax

from fewlabels._arrays import Floats, Matrix
from fewlabels.models.parts import checking, pack, require, unpack
from fewlabels.stream.compiled.drift import SURPRISE_ALARM, surprise_of
from fewlabels.stream.compiled.rules import NO_OPINION, margin_utility
from fewlabels.stream.compiled.sweep import MISSING, OWN, sweep
from fewlabels.stream.engine import NO_ADVICE, NO_KEYS, Engine, Outcome
from fewlabels.stream.labels import Labels
from fewlabels.stream.refitter import Refitter
from fewlabels.stream.rows import packed
from fewlabels.stream.settings import Settings
from fewlabels.stream.state import keeps_covariance

# A label's log loss counts for this much, and after it this share of the weight is dealt anew.
_LEARNING_RATE, _FIXED_SHARE = 0.5, 0.01
_FIRST_WEIGHT = 0.7
_MOST_AHEAD = 4096
_MANY_LABELS = 20
_TINY = 1e-12


@dataclass
class Mixture:
    """The refitted model's `weight`; its `surprise`, and the labels since that was last 0."""

    weight: float = _FIRST_WEIGHT
    surprise: float = 0.0
    surprising: int = 0

    def of(self, refitted: Floats | None, linear: Floats) -> Floats:
        return linear if refitted is None else self.weight * refitted + (1 - self.weight) * linear

    def weigh(self, refitted: float, linear: float, classes: int) -> None:
        """Take in the probability that each model gave to a label."""
        odds = ((refitted + 0.01 / classes) / (linear + 0.01 / classes)) ** _LEARNING_RATE
        weight = self.weight * odds / (self.weight * odds + 1 - self.weight)
        self.weight = weight + _FIXED_SHARE * (_FIRST_WEIGHT - weight)
        self.surprise = max(self.surprise + surprise_of(refitted * classes), 0.0)
        self.surprising = self.surprising + 1 if self.surprise else 0


class RefittedEngine(Engine):
    """Decides by the mixture's margin. The chances, the rate and the tallies are the engine's."""

    def __init__(self, settings: Settings, width: int, *, sparse: bool = False) -> None:
        super().__init__(settings, width, sparse=sparse)
        self.refitter, self.mixture = Refitter(settings.seed), Mixture()
        self.decides_alone = False

    def _affords_covariance(self, width: int, classes: int) -> bool:
        # On wide rows a full covariance would take longer than the model that it only backs up.
        return super()._affords_covariance(width, classes) and keeps_covariance(
            width, 1, sparse=True
        )

    def _linear(self, X: Matrix) -> Floats:
        return softmax(super()._class_scores(X, flatten=True), axis=1)

    def _class_scores(self, X: Matrix, *, flatten: bool) -> Floats:
        mixed = self.mixture.of(self.refitter.probabilities(X, len(self.classes)), self._linear(X))
        return np.log(mixed + _TINY)

    def _run_block(self, X: Matrix, labels: Labels | None, traced: bool) -> Outcome:
        count, first, rows = X.shape[0], self.count("seen"), packed(X)
        self.check(X, first)
        bought, chances, trace = np.empty(count, np.int64), np.empty(count), np.empty((count, 3))
        apart, no_labels = 1 / (self.settings.rate or 0.1), np.empty((0, 2), np.int64)
        at = total = start = end = 0
        while at < count:
            if at == end:
                ahead = math.ceil(apart * (self.refitter.wait + 3)) if labels else count
                start, end = at, min(count, at + min(ahead, _MOST_AHEAD))
                fitted, classes = self.refitter.fitted, len(self.classes)
                refitted = self.refitter.probabilities(X[start:end], classes)
            stop, advice = min(end, at + math.ceil(3 * apart)) if labels else end, NO_ADVICE
            if refitted is not None:
                both = refitted[at - start : stop - start], self._linear(X[at:stop])
                advice = _advice(self.mixture.of(*both))
            reached, new, _, guess = sweep(
                *(self.model, rows, at, stop, 1 if labels else count, NO_KEYS, no_labels, advice),
                *(bought[total:], chances[total:], trace),
            )
            self.refitter.see(X[at:reached])
            if self.cold_start:
                self.cold_start.see(X, at, reached)
            row, total = reached - 1, total + new
            if (
                labels
                and new
                and (number := self.number_of(labels.at(row), first + row)) != MISSING
            ):
                views = None if refitted is None else [each[row - at] for each in both]
                self._take(X[row:reached], (number, guess, chances[total - 1], first + row), views)
                if self.refitter.fitted is not fitted or len(self.classes) != classes:
                    end = reached
            at = reached
        return Outcome(bought[:total].copy(), chances[:total].copy(), trace[: count * traced])

    def answer(self, cells: Matrix, number: int, guess: int, chance: float, row: int) -> None:
        refitted = self.refitter.probabilities(cells, len(self.classes))
        both = None if refitted is None else [refitted[0], self._linear(cells)[0]]
        self._take(cells, (number, guess, chance, row), both)

    def _take(
        self, cells: Matrix, answer: tuple[int, int, float, int], both: list[Floats] | None
    ) -> None:
        """Learn a label. `both` holds each model's probabilities for its row."""
        number, predicted, mixture = answer[0], OWN, self.mixture
        if both:
            predicted = int(mixture.of(*both).argmax())
            if number in self.refitter.trained:
                mixture.weigh(float(both[0][number]), float(both[1][number]), len(both[0]))
        self._learn(cells, *answer, predicted)
        self._note(cells, [number])
        if mixture.surprise > SURPRISE_ALARM:
            self.refitter.forget_all_but(mixture.surprising - 1)
            mixture.surprise, mixture.surprising = 0.0, 0
        self.refitter.note(cells, number)

    def catch_up(self, labels: int) -> None:
        if labels >= min(_MANY_LABELS, len(self.refitter.classes)):
            self.refitter.refit()

    def to_bytes(self) -> bytes:
        """All that the engine has beyond the linear model, as a stored model's named parts."""
        return pack([astuple(self.mixture), self.refitter.parts()])

    def restore(self, data: bytes) -> None:
        mixture, parts = unpack(data)
        with checking():
            self.mixture = Mixture(*mixture)
            self.refitter.restore(*parts)
            numbers = [*self.refitter.classes, *self.refitter.trained]
            require(np.isin(numbers, range(len(self.classes))).all(), "a class has no name")


def _advice(probabilities: Floats) -> Floats:
    """Each row's utility under the margin rule, and its guess."""
    second, best = np.partition(probabilities + _TINY, -2, axis=1)[:, -2:].T
    lead = np.log(best / second)
    utilities = np.where(lead > 0, margin_utility(lead**2), NO_OPINION)
    return np.column_stack([utilities, probabilities.argmax(axis=1)])
