"""The stream learner proper: it feeds the compiled code, and does what is too rare to compile.

It does not import scikit-learn, so the commands start quickly.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import softmax

from fewlabels._arrays import Floats, Ints, Label, Matrix, blocks
from fewlabels.errors import InputError, NoLabelsError
from fewlabels.labels.no_classes import MOST_CLASSES, check_are_classes
from fewlabels.stream.cold_start import ColdStart
from fewlabels.stream.compiled.losses import HUGE
from fewlabels.stream.compiled.sweep import (
    MISSING,
    NEW_LABEL,
    NOT_FINITE,
    OWN,
    asking,
    direct,
    sweep,
    teach,
)
from fewlabels.stream.labels import Labels, as_labels, plain_label
from fewlabels.stream.order import Order, Runs
from fewlabels.stream.rows import (
    check_finite,
    frozen,
    is_sparse,
    needs_copy,
    not_finite,
    packed,
    wrong_width,
)
from fewlabels.stream.settings import Rule, Settings, Step
from fewlabels.stream.state import Model, blank_model, enlarged, first_control, keeps_covariance
from fewlabels.stream.uncertainty import flattening

if TYPE_CHECKING:
    from fewlabels.stream.predictor import LossPredictor

_MOST_WEIGHTS = 2**28
_COPIED_CELLS = 2**17  # A converted block should still be in the cache when it is swept.
_ROWS_MET = 256
NO_KEYS = frozen(np.empty((0, 1)), np.uint8)
NO_ADVICE: Floats = np.empty((0, 2))
_NO_MEMORY = np.empty((1, 0))


class Outcome(NamedTuple):
    """The rows of a block that were bought, and their chances.

    `trace`, if it was asked for, has a line for every row: its chance, the guess before any update
    (a position in `Engine.classes`, or -1) and, in a simulation, its loss.
    """

    bought: Ints
    chances: Floats
    trace: Floats


class Engine:
    """One stream's state. Classes are numbered in the order in which they were met."""

    def __init__(
        self, settings: Settings, width: int, *, sparse: bool = False, regressor: Any = None
    ) -> None:
        self.settings, self.sparse = settings, sparse
        self.classes: list[Label] = []
        self._numbers: dict[Label, int] = {}
        full = self._affords_covariance(width, 2)
        self.adopt(blank_model(first_control(settings), width, 2, full=full))
        # Centring would make wide sparse rows dense, so their columns take scales one by one.
        replays = settings.scales or settings.step_kind == Step.BAYES
        self.cold_start = (
            ColdStart.blank(width) if replays and not self._wide_and_sparse(width) else None
        )
        self.predictor: LossPredictor | None = None
        # Whether compiled code can decide on a row with neither a regressor nor a label.
        self.decides_alone = settings.rule_kind != Rule.PREDICTED_LOSS and not settings.simulate
        if settings.rule_kind == Rule.PREDICTED_LOSS:
            from fewlabels.stream import predictor

            self.predictor = predictor.LossPredictor(
                regressor,
                warm_up=settings.warm_up,
                refit_every=settings.refit_every,
                seed=settings.seed,
            )

    def adopt(self, model: Model) -> None:
        self.model, self.asking, self.width = model, asking(model), model.weights.shape[1] - 1

    def count(self, name: str) -> int:
        """A whole number of the control record, such as rows `seen` or labels `asked` for."""
        return int(self.model.control[name][0])

    def order(self) -> Order:
        """Of the labels, as they were learned."""

        def runs(tally: str, changes: str) -> Runs:
            counts = zip(self.classes, self.model.per_class[tally].tolist(), strict=False)
            return Runs(Counter(dict(counts)), self.count(changes))

        return Order(runs("labels", "changes"), runs("thinned", "thinned_changes"))

    def history(self) -> Any:
        """The latest wanted rows, in order."""
        recorded = self.count("recorded")
        return np.roll(self.model.history[:recorded], -recorded)

    def _wide_and_sparse(self, width: int) -> bool:
        return self.sparse and not keeps_covariance(width, 1, sparse=True)

    def _affords_covariance(self, width: int, classes: int) -> bool:
        lines = classes if classes > 2 else 1
        if lines * width > _MOST_WEIGHTS:
            raise InputError(
                f"{width:,} columns and {classes} classes need more than {_MOST_WEIGHTS:,} "
                "weights. Hash the columns into fewer."
            )
        bayes = self.settings.step_kind == Step.BAYES
        return bayes and keeps_covariance(width, lines, sparse=self.sparse)

    def _enlarge(self, width: int, classes: int) -> None:
        full = self._affords_covariance(width, classes) and self.model.spread.shape[1] > 1
        self.adopt(enlarged(self.model, width, classes, full=full))

    def widen(self, width: int) -> None:
        """Make room for more columns, which were 0 in all rows so far."""
        if width <= self.width:
            return
        self._enlarge(width, len(self.classes))
        if self._wide_and_sparse(width):
            self.cold_start = None
            self.model.control["centred"] = self.model.units[0] = 0
        elif self.cold_start:
            self.cold_start.widen(width)

    def number_of(self, label: Label, row: int) -> int:
        """The label's class number, which is a new one if need be, or `MISSING`."""
        label = plain_label(label, row)
        if label is None:
            return MISSING
        if label not in self._numbers:
            if len(self.classes) == MOST_CLASSES:
                check_are_classes(self.classes, [])
                raise InputError(
                    f"Row {row} brings the classes to more than {MOST_CLASSES}. "
                    "Are these labels, or ids?"
                )
            if len(self.classes) >= len(self.model.per_class):
                self._enlarge(self.width, len(self.classes) + 1)
            self._numbers[label] = len(self.classes)
            self.classes.append(label)
            self.model.control["classes"] = len(self.classes)
        return self._numbers[label]

    def declare(self, classes: Iterable[Label] | None) -> None:
        if isinstance(classes, str):
            raise InputError(f"classes is a list, such as {classes.split(',')}.")
        for label in () if classes is None else classes:
            self.number_of(label, self.count("seen"))

    def check(self, X: Matrix, first: int) -> None:
        if X.shape[1] != self.width:
            raise wrong_width(first, X.shape[1], self.width)
        check_finite(X, first)

    def run(
        self, X: Matrix, y: Any = None, *, trace: bool = False, checked: bool = False
    ) -> Outcome:
        """Pass over a block. With `y`, each bought label is learned before the next row comes.

        A bad row stops the pass before it starts. With `checked` that look is skipped, and a bad
        row stops the pass where it stands.
        """
        count = X.shape[0]
        labels = None if y is None else as_labels(y, count)
        if not checked or self.predictor:
            self.check(X, self.count("seen"))
        if not count or not needs_copy(X):
            return self._run_block(X, labels, trace)
        row_cells = X.nnz // count + 1 if is_sparse(X) else X.shape[1]
        parts = []
        for block in blocks(count, _COPIED_CELLS // row_cells + 1):
            some = labels and labels.of(block)
            part = self._run_block(X[block], some, trace)
            parts.append(part._replace(bought=part.bought + block.start))
        return Outcome(*map(np.concatenate, zip(*parts, strict=True)))

    def _run_block(self, X: Matrix, labels: Labels | None, traced: bool) -> Outcome:
        count, first, rows = X.shape[0], self.count("seen"), packed(X, single=X.dtype == np.float32)
        keys = NO_KEYS
        if labels and count:
            keys = frozen(labels.keys, None).view(np.uint8).reshape(count, -1)
        met = self._met(labels)
        bought, chances = np.empty(count, np.int64), np.empty(count)
        trace = np.empty((count * traced, 3))
        studies = self.settings.reads_label and self.settings.step_kind == Step.BAYES
        at = total = 0
        while at < count:
            stop, most, advice = count, count, NO_ADVICE
            if self.cold_start and studies:
                stop = min(count, at + self.cold_start.room)
            elif self.cold_start and labels:
                most = self.cold_start.room
            if self.predictor:
                if labels:
                    stop, most = min(count, at + int(3 / (self.settings.rate or 0.1))), 1
                ahead = X[at:stop]
                utilities = self.predictor.utilities(ahead, self._current_probabilities(ahead))
                advice = np.column_stack([utilities, np.full(len(utilities), OWN)])
            reached, new, why, guess = sweep(
                *(self.model, rows, at, stop, most, keys, met, advice),
                *(bought[total:], chances[total:], trace),
            )
            if why == NOT_FINITE:
                raise not_finite(first + reached)
            learned = (
                np.arange(at, reached) if studies and self.cold_start else bought[total:][:new]
            )
            if self.cold_start:
                self.cold_start.see(X, at, reached)
            at, total = reached, total + new
            if labels and why == NEW_LABEL:
                row = at if self.settings.simulate else at - 1
                number = self.number_of(labels.at(row), first + row)
                met = np.append(met, [[row, number]], axis=0)
                if self.settings.simulate and number == MISSING:
                    raise InputError(f"Row {first + row} has no label, and every row needs one.")
                if not self.settings.simulate and number != MISSING:
                    self._learn(X[row : row + 1], number, guess, chances[total - 1], first + row)
            if labels and (self.cold_start or self.predictor):
                numbers = np.array([self.number_of(labels.at(i), first + i) for i in learned], int)
                if (known := numbers != MISSING).any():
                    self._note(X[learned[known]], numbers[known].tolist())
        return Outcome(bought[:total].copy(), chances[:total].copy(), trace)

    def _met(self, labels: Labels | None) -> Ints:
        """A row and the number of each known class among the first rows, to spare stops."""
        known = []
        if labels and labels.values is not None:
            rows = np.unique(labels.keys[:_ROWS_MET], return_index=True)[1].tolist()
            known = [(row, self._numbers.get(labels.at(row), MISSING)) for row in rows]
        return np.array([each for each in known if each[1] != MISSING], np.int64).reshape(-1, 2)

    def _learn(
        self, cells: Matrix, number: int, guess: int, chance: float, row: int, predicted: int = OWN
    ) -> None:
        answers = np.array((number, guess, chance, row, predicted), float, ndmin=2)
        direct(teach)(self.model, packed(cells), answers, _NO_MEMORY)

    def _note(self, X: Matrix, numbers: list[int]) -> None:
        if self.cold_start:
            self.cold_start.note(self.model, X, numbers)
            if not self.cold_start.room:
                self.cold_start = None
        if self.predictor:
            self.predictor.note(X, numbers[0], self._current_probabilities, self.width)

    def answer(self, cells: Matrix, number: int, guess: int, chance: float, row: int) -> None:
        """Learn the class of one row that was bought without its label."""
        self._learn(cells, number, guess, chance, row)
        if self.cold_start or self.predictor:
            self._note(cells, [number])

    def catch_up(self, labels: int) -> None:
        """So many labels have come together. The linear model has learned each already."""

    def weights(self, *, average: bool) -> Floats:
        """The last or the averaged iterate, with the intercept first."""
        if not average:
            return self.model.weights
        if not self.count("lags"):
            raise InputError("The 'bayes' step keeps the averaged iterate only with average=True.")
        return self.model.weights - self.model.lag / max(self.count("seen"), 1)

    def scores(self, X: Matrix, *, average: bool) -> Floats:
        """A score for each row and class. A lone line counts half for each of its classes."""
        weights = self.weights(average=average)
        with np.errstate(over="ignore", invalid="ignore"):
            scores = np.nan_to_num(X @ weights[:, 1:].T + weights[:, 0]).clip(-HUGE, HUGE)
        return scores * [-0.5, 0.5] if len(weights) == 1 else scores

    def _current_probabilities(self, X: Matrix) -> Floats:
        return softmax(self.scores(X, average=False), axis=1)

    def final_scores(self, X: Matrix, *, flatten: bool = False) -> Floats:
        """The delivered model's scores, for the classes that have been met.

        `flatten` makes the Bayesian step's scores fit for probabilities. Their order stays.
        """
        if not self.classes:
            raise NoLabelsError("No label has been learned yet, so there is nothing to predict.")
        self.check(X, 0)
        return self._class_scores(X, flatten=flatten)

    def _class_scores(self, X: Matrix, *, flatten: bool) -> Floats:
        scores = self.scores(X, average=self.settings.averages)[:, : len(self.classes)]
        if flatten and self.settings.step_kind == Step.BAYES:
            scores *= flattening(self.model, X)[:, None]
        return scores
