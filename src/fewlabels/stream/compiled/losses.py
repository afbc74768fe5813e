"""A row's scores, its loss, and the slope of the loss in each score."""

import math
from typing import Any

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.stream.compiled.options import inner, per_row
from fewlabels.stream.compiled.vectors import dot
from fewlabels.stream.settings import Loss

HUGE = 1e100
"""Scores and values are held below this, so that their squares stay finite."""


@per_row
def line_score(slopes: Floats, values: Floats, columns: Ints) -> float:
    """One line's score for a row. `columns` is empty for a dense row."""
    if not len(columns):
        return dot(values, slopes[1:]) + slopes[0]
    total = 0.0
    for j in range(np.uint64(len(values))):
        total += slopes[np.uint64(columns[j] + 1)] * values[j]
    return total + slopes[0]


@per_row
def score_row(weights: Floats, per_class: Any, values: Floats, columns: Ints) -> bool:
    """Put each line's score in `per_class`, and say whether the row is finite.

    Zero times NaN or infinity is NaN, so finite scores vouch for the row without a second look.
    """
    for line in range(len(weights)):
        total = line_score(weights[line], values, columns)
        if not -HUGE < total < HUGE:
            for j in range(len(values)):
                if not math.isfinite(values[j]):
                    return False
            total = HUGE if total > 0.0 else -HUGE if total < 0.0 else 0.0
        per_class[line].score = total
    return True


@per_row
def best_but(per_class: Any, other: int) -> int:
    """The class with the highest score, leaving out `other`."""
    best = -1
    for k in range(len(per_class)):
        if k != other and (best < 0 or per_class[k].score > per_class[best].score):
            best = k
    return best


@per_row
def guess_of(control: Any, per_class: Any) -> int:
    """The predicted class, or -1 until a label has been read."""
    classes = control.classes * (control.answered + control.simulate > 0)
    if len(per_class) > 2:
        return best_but(per_class, classes) if classes else -1
    # Arithmetic, as a processor cannot foresee a branch on the class.
    return classes - 1 if classes < 2 else int(per_class[0].score > 0.0)


@per_row
def margin_of(per_class: Any, label: int) -> float:
    """The paper's u: by how much the class `label` leads its best rival."""
    if len(per_class) > 2:
        return per_class[label].score - per_class[best_but(per_class, label)].score
    return per_class[0].score * (2 * label - 1)


@per_row
def lead_of(per_class: Any, guess: int) -> float:
    """The margin of the predicted class, which needs no label."""
    return margin_of(per_class, guess) if len(per_class) > 2 else abs(per_class[0].score)


@inner
def loss_and_pull(loss: int, margin: float, smoothness: float) -> tuple[float, float]:
    """ℓ(u) and −ℓ'(u).

    >>> loss_and_pull(Loss.SQUARED_HINGE, -1.0, 1.0)
    (2.0, 2.0)
    """
    if loss == Loss.LOGISTIC:
        small, wrong = math.exp(-abs(margin)), 1.0 * (margin < 0.0)
        return math.log1p(small) - wrong * margin, (wrong + (1.0 - wrong) * small) / (1.0 + small)
    if margin >= 1.0:
        return 0.0, 0.0
    if loss == Loss.HINGE:
        return 1.0 - margin, 1.0
    if loss == Loss.SQUARED_HINGE:
        return 0.5 * (1.0 - margin) * (1.0 - margin), 1.0 - margin
    power = math.pow(margin, smoothness) if margin > 0.0 else 0.0
    value = (smoothness + power * margin) / (smoothness + 1.0) - margin
    return value * (value > 0.0), 1.0 - power


@per_row
def logistic_slopes(per_class: Any, label: int) -> float:
    """Set each line's slope, p − [line is label], and return the sum of exp(score − top score).

    With two classes there is no such sum. The default step needs only the slopes, and no logarithm.
    """
    classes = len(per_class)
    if classes == 2:
        per_class[0].slope = (1 - 2 * label) / (1.0 + math.exp(margin_of(per_class, label)))
        return math.nan
    top, total = per_class[best_but(per_class, classes)].score, 0.0
    for k in range(classes):
        per_class[k].slope = math.exp(per_class[k].score - top)
        total += per_class[k].slope
    for k in range(classes):
        per_class[k].slope = per_class[k].slope / total - (k == label)
    return total


@inner
def differentiate(control: Any, per_class: Any, label: int) -> tuple[float, float]:
    """Put the loss's slope for each line in `per_class`. Return the loss and the sum of squares."""
    classes = len(per_class)
    if classes > 2 and control.loss == Loss.LOGISTIC:
        top, total = (
            per_class[best_but(per_class, classes)].score,
            logistic_slopes(per_class, label),
        )
        squares = 0.0
        for k in range(classes):
            squares += per_class[k].slope * per_class[k].slope
        return math.log(total) + (top - per_class[label].score), squares
    value, pull = loss_and_pull(control.loss, margin_of(per_class, label), control.smoothness)
    if classes == 2:
        per_class[0].slope = pull * (1 - 2 * label)
        return value, pull * pull
    rival = best_but(per_class, label)
    for k in range(classes):
        per_class[k].slope = -pull if k == label else pull if k == rival else 0.0
    return value, 2.0 * pull * pull
