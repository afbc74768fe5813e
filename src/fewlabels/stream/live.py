"""Asking now and hearing later: the rows that wait for their labels."""

from __future__ import annotations

from array import array
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fewlabels._arrays import Bools, Floats, Ints, Label, Matrix
from fewlabels.errors import InputError, examples
from fewlabels.labels.no_classes import check_are_classes
from fewlabels.stream.compiled.sweep import MISSING, ask_row, direct
from fewlabels.stream.engine import Engine, Outcome
from fewlabels.stream.labels import Labels, plain_label
from fewlabels.stream.order import Runs
from fewlabels.stream.rows import NO_COLUMNS, as_matrix, is_sparse, not_finite, packed, widened
from fewlabels.stream.settings import Settings


class Decision(NamedTuple):
    """Whether to buy one row's label.

    `row` is its position in the stream, to give back with the label. `chance` is the probability
    that it had of being wanted. `guess` is the predicted class, or None until a label has come.
    """

    row: int
    wanted: bool
    chance: float
    guess: Label


class Decisions(NamedTuple):
    """The fields of `Decision` for a block, as arrays."""

    rows: Ints
    wanted: Bools
    chances: Floats
    guesses: Any


Waiting = tuple[Matrix, int, float]
"""A wanted row, the class number guessed for it, and its chance."""
_FLOAT = np.dtype(np.float64)


def new_stream(
    settings: Settings, width: int, *, sparse: bool, regressor: Any = None
) -> LiveStream:
    """With the model that the settings name."""
    if settings.model == "linear":
        return LiveStream(Engine(settings, width, sparse=sparse, regressor=regressor))
    from fewlabels.stream.refitted import RefittedEngine

    return LiveStream(RefittedEngine(settings, width, sparse=sparse))


def one_row(x: Any, first: int) -> Matrix:
    """A row, in any of the forms that users hold one in, as a matrix."""
    x = x if is_sparse(x) or hasattr(x, "columns") else np.asarray(x)
    X = as_matrix(x.reshape(1, -1) if x.ndim == 1 else x, first)
    if X.shape[0] != 1:
        raise InputError(f"ask_one takes one row, not {X.shape[0]}. Use ask for a block.")
    return X


class LiveStream:
    """An engine with a record of what it has bought and of what it is still owed."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.waiting: OrderedDict[int, Waiting] = OrderedDict()
        self.bought, self.chances = array("q"), array("d")

    def run(self, X: Matrix, y: Any, *, checked: bool = False) -> Outcome:
        """Pass over a block whose labels are all that will ever come."""
        engine, known = self.engine, self.engine.classes[:]
        outcome = self._recorded(engine.count("seen"), engine.run(X, y, checked=checked))
        if len(engine.classes) > len(known):
            check_are_classes(+engine.order().bought.counts, known)
        return outcome

    def _recorded(self, first: int, outcome: Outcome) -> Outcome:
        self.bought.frombytes((outcome.bought + first).tobytes())
        self.chances.frombytes(outcome.chances.tobytes())
        return outcome

    def ask(self, X: Matrix, labels: Labels | None = None) -> Decisions:
        """Decide on a block. Wanted rows wait, unless `labels` has their answer at once."""
        engine, first = self.engine, self.engine.count("seen")
        if engine.settings.simulate and labels is None:
            raise InputError("A simulation needs every label with its row. Use partial_fit.")
        bought, _, trace = self._recorded(first, engine.run(X, labels, trace=True))
        chances, guesses = trace[:, 0].copy(), trace[:, 1].astype(int)
        wanted = np.zeros(len(trace), bool)
        wanted[bought] = True
        for i in (bought if labels is None else bought[labels.keys[bought] < 0]).tolist():
            self._wait(first + i, (X[i : i + 1].copy(), int(guesses[i]), float(chances[i])))
        names = np.array([*engine.classes, None], object)[guesses]
        return Decisions(np.arange(first, first + len(trace)), wanted, chances, names)

    def ask_one(self, x: Any) -> Decision:
        """As `ask`, with the fewest steps: they are nearly all of the time that a row takes."""
        engine = self.engine
        values, columns = x, NO_COLUMNS
        if not (type(x) is np.ndarray and x.dtype is _FLOAT and x.strides == (8,)):
            x = one_row(x, engine.count("seen"))
            values, columns, _, width = packed(x)
        else:
            width = len(x)
        if width != engine.width or not engine.decides_alone:
            return self._ask_as_block(x)
        control, per_class, weights, units, spread, history = engine.asking
        row, wanted, chance, guess = direct(ask_row)(
            control, per_class, weights, units, spread, history, values, columns
        )
        if chance < 0:
            raise not_finite(row)
        if engine.cold_start and engine.cold_start.rows_wanted > 0:
            engine.cold_start.see(x.reshape(1, -1), 0, 1)
        if wanted:
            self.bought.append(row)
            self.chances.append(chance)
            self._wait(row, (x.reshape(1, -1).copy(), guess, chance))
        label = engine.classes[guess] if guess >= 0 else None
        return tuple.__new__(Decision, (row, wanted, chance, label))

    def _ask_as_block(self, x: Any) -> Decision:
        rows, wanted, chances, guesses = self.ask(one_row(x, self.engine.count("seen")))
        return Decision(int(rows[0]), bool(wanted[0]), float(chances[0]), guesses[0])

    def _wait(self, row: int, waiting: Waiting) -> None:
        self.waiting[row] = waiting
        if len(self.waiting) > self.engine.settings.max_pending:
            self.waiting.popitem(last=False)

    def tell(self, rows: Sequence[int], labels: Sequence[Label]) -> None:
        """Learn all of the labels or, if one cannot be used, none of them."""
        if len(rows) != len(labels):
            raise InputError(f"There are {len(rows)} rows but {len(labels)} labels.")
        if strangers := [row for row in rows if row not in self.waiting]:
            raise _not_awaited(strangers)
        if len(set(rows)) < len(rows):
            raise InputError("A row is named twice. Give each one label.")
        labels = [_told(label, row) for row, label in zip(rows, labels, strict=True)]
        check_are_classes([label for label in labels if label is not None], self.engine.classes)
        order = np.arange(len(rows))
        if Runs.of([label for label in labels if label is not None]).clustered:
            # Runs of one class would pass for drift, and leave a model of the last of them.
            np.random.default_rng(self.engine.settings.seed).shuffle(order)
        for at in order.tolist():
            self._learn(rows[at], labels[at])
        self.engine.catch_up(len(rows))

    def tell_one(self, row: int, label: Label) -> None:
        if row not in self.waiting:
            raise _not_awaited([row])
        if isinstance(label, str) and label not in self.engine.classes:
            check_are_classes([label], self.engine.classes)
        self._learn(row, label)

    def _learn(self, row: int, label: Label) -> None:
        number = self.engine.number_of(label, row)
        if number == MISSING:
            _told(label, row)
        cells, guess, chance = self.waiting.pop(row)
        if number != MISSING:
            self.engine.answer(widened(cells, self.engine.width), number, guess, chance, row)


def _told(label: Label, row: int) -> Label:
    """A blank may be a label that is yet to be typed, so it does not give its row up."""
    if isinstance(label, str) and not label.strip():
        raise InputError(f"The label of row {row} is blank. To give the row up, tell it None.")
    return plain_label(label, row)


def _not_awaited(rows: list[int]) -> InputError:
    return InputError(
        f"No label is awaited for row {examples(rows)}. It was not wanted, has been answered "
        "already, or has dropped out of the last max_pending rows wanted."
    )
