"""The compiled functions that Python calls."""

from functools import cache
from typing import Any

import numpy as np
from numba import typeof

from fewlabels._arrays import Floats, Ints
from fewlabels.stream.compiled.draws import STUDY, uniform
from fewlabels.stream.compiled.losses import HUGE, differentiate, guess_of, line_score, score_row
from fewlabels.stream.compiled.options import entry, inner, per_row
from fewlabels.stream.compiled.rules import decide, is_settled, margin_utility, utility_of
from fewlabels.stream.compiled.tallies import record_label, tally_label, tally_wanted
from fewlabels.stream.compiled.update import learn
from fewlabels.stream.rows import Rows, packed
from fewlabels.stream.settings import Rule, Step
from fewlabels.stream.state import CONTROL, Model, blank_model

# Why a sweep stopped.
FINISHED, NOT_FINITE, NEW_LABEL = 0, 1, 2
# In place of a class: there is no label, or its spelling has not been met yet.
MISSING, UNMET = -1, -2
OWN = -3
"""In place of another model's prediction: use the linear model's."""

_STUDIED_ROWS = 2000.0


@per_row
def _row_of(rows: Rows, i: int) -> tuple[Floats, Ints]:
    if len(rows.starts):
        start, stop = rows.starts[i], rows.starts[i + 1]
        return rows.values[start:stop], rows.columns[start:stop]
    return rows.values[i * rows.width : (i + 1) * rows.width], rows.columns


@per_row
def _class_of(keys: Ints, i: int, met: Ints) -> int:
    """Look up row i's label by its bytes. Each line of `met` is an earlier row and its class."""
    for entry_ in range(len(met)):
        other, j = met[entry_, 0], 0
        while j < keys.shape[1] and keys[i, j] == keys[other, j]:
            j += 1
        if j == keys.shape[1]:
            return met[entry_, 1]
    return UNMET


@inner
def _until_wanted(
    controls: Any, per_class: Any, slopes: Floats, rows: Rows, start: int, stop: int
) -> tuple[int, float]:
    """Pass over rows of two classes by the margin rule, at twice the speed of the general loop.

    Returns the first row that is wanted, and its chance. A chance of 0 means that the row was left
    undecided: it is `stop`, or its score is out of the ordinary.
    """
    control = controls[0]
    for i in range(start, stop):
        values, columns = _row_of(rows, i)
        score = line_score(slopes, values, columns)
        if not 0.0 < abs(score) < HUGE:
            return i, 0.0
        wanted, chance = decide(control, margin_utility(score * score))
        per_class[int(score > 0.0)].guessed += 1
        if wanted:
            per_class[0].score = score
            return i, chance
    return stop, 0.0


@entry
def sweep(
    model: Model,
    rows: Rows,
    start: int,
    stop: int,
    most: int,
    keys: Ints,
    met: Ints,
    advice: Floats,
    bought: Ints,
    chances: Floats,
    trace: Floats,
) -> tuple[int, int, int, int]:
    """Decide on rows `start` to `stop`, until `most` labels are bought or a new label turns up.

    `keys` holds the labels' bytes, and is empty if labels come later. `advice`, if not empty,
    has a utility and a guess for each row from `start` on, which stand in for the rule's and the
    model's. Positions and chances of the rows bought go to `bought` and `chances`; every row's
    chance, guess and loss go to `trace`, if it has room.

    Returns the next row, the number bought, the reason for stopping and the last guess. A row
    bought with a new label is left for the caller to teach.
    """
    control, per_class, weights, units = (
        model.control[0],
        model.per_class,
        model.weights,
        model.units,
    )
    reads_label = control.rule >= Rule.ZERO_ONE
    # Where labels steer the choice, the chosen ones would mislead the Bayesian step. They are all
    # at hand then, so it learns from the first rows and from a random share of the rest.
    studies = reads_label and control.step == Step.BAYES
    plain = control.rule == Rule.MARGIN and control.classes == 2
    plain &= not (control.simulate or len(advice) or len(trace))
    count, guess, i = 0, MISSING, start
    while i < stop:
        label, chance = MISSING, 0.0
        if plain and control.answered and is_settled(control, model.spread):
            i, chance = _until_wanted(model.control, per_class, weights[0], rows, i, stop)
            if i == stop:
                break
        values, columns = _row_of(rows, i)
        wanted = chance > 0.0
        if not (wanted or score_row(weights, per_class, values, columns)):
            return i, count, NOT_FINITE, guess
        guess = guess_of(control, per_class)
        if not wanted:
            loss = 0.0
            if control.simulate:
                label = _class_of(keys, i, met)
                if label == UNMET:
                    return i, count, NEW_LABEL, guess
                loss = differentiate(control, per_class, label)[0]
                control.loss_sum += loss
            if len(advice):
                utility = advice[i - start, 0]
                guess = guess if advice[i - start, 1] == OWN else int(advice[i - start, 1])
            else:
                seen = label if reads_label else guess
                utility = utility_of(control, per_class, units, model.spread, values, columns, seen)
            wanted, chance = decide(control, utility)
            if guess >= 0:
                per_class[guess].guessed += 1
            if len(trace):
                trace[i, 0], trace[i, 1], trace[i, 2] = chance, guess, loss
        learns = False
        if wanted:
            bought[count], chances[count] = i, chance
            count += 1
            tally_wanted(control, per_class, model.history, guess, chance)
            if len(keys):
                label = _class_of(keys, i, met)
            if label == UNMET:
                return i + 1, count, NEW_LABEL, guess
            if label >= 0:
                record_label(control, model.history, control.seen - 1, label, guess)
                tally_label(control, per_class, label, guess, chance)
                learns = True
        if studies:
            share = _STUDIED_ROWS / control.seen + control.rate
            learns = uniform(control.seed, control.seen, STUDY) < share
        if learns:
            learn(model, values, columns, label, chance, chances[:0])
        i += 1
        if count == most:
            return i, count, FINISHED, guess
    return stop, count, FINISHED, guess


@entry
def teach(model: Model, rows: Rows, answers: Floats, memory: Floats) -> float:
    """Learn from rows that were bought earlier, and in a replay return their total loss.

    Each line of `answers` is a class, the guess at the time, the chance, the row's number and the
    prediction now. `memory` has no columns, except in a replay, whose labels were counted before.
    """
    control, per_class, total = model.control[0], model.per_class, 0.0
    for i in range(len(answers)):
        values, columns = _row_of(rows, i)
        label, guess, chance = int(answers[i, 0]), int(answers[i, 1]), answers[i, 2]
        score_row(model.weights, per_class, values, columns)
        if not memory.shape[1]:
            predicted = guess_of(control, per_class) if answers[i, 4] == OWN else int(answers[i, 4])
            record_label(control, model.history, int(answers[i, 3]), label, predicted)
            tally_label(control, per_class, label, guess, chance)
        total += learn(model, values, columns, label, chance, memory[i])
    return total


@entry
def ask_row(
    controls: Any,
    per_class: Any,
    weights: Floats,
    units: Floats,
    spread: Floats,
    history: Any,
    values: Floats,
    columns: Ints,
) -> tuple[int, bool, float, int]:
    """Decide on one row, with few arguments to unpack.

    Returns its number, the decision, its chance (-1 if the row is not finite) and the guess.
    """
    control = controls[0]
    if not score_row(weights, per_class, values, columns):
        return control.seen, False, -1.0, MISSING
    guess = guess_of(control, per_class)
    utility = utility_of(control, per_class, units, spread, values, columns, guess)
    wanted, chance = decide(control, utility)
    if guess >= 0:
        per_class[guess].guessed += 1
    if wanted:
        tally_wanted(control, per_class, history, guess, chance)
    return control.seen - 1, wanted, chance, guess


@cache
def direct(function: Any) -> Any:
    """`teach` or `ask_row` without Numba's check of the types, which outlasts a row's work.

    The caller vouches for the types: arrays of a `Model`, and contiguous float64 values.
    """
    model, rows = blank_model(np.zeros(1, CONTROL), 1, 2, full=False), packed(np.zeros((1, 1)))
    like: tuple[Any, ...] = model, rows, np.empty((1, 5)), np.empty((1, 0))
    if function is ask_row:
        like = *asking(model), rows.values, rows.columns
    return function.compile(tuple(map(typeof, like)))


def asking(model: Model) -> tuple[Any, ...]:
    """The first arguments of `ask_row`."""
    return model.control, model.per_class, model.weights, model.units, model.spread, model.history
