"""The default step: a Gaussian belief about the weights, updated one label at a time.

It is expectation propagation for logistic regression. A label seen once is a Kalman-like step
whose size comes from the belief, so there is no learning rate. Labels are not weighted by their
chance, because a choice that ignores the label leaves the likelihood as it is.
"""

import math

from fewlabels.arrays import Floats
from fewlabels.stream.compiled.draws import SHRINK, uniform
from fewlabels.stream.compiled.losses import best_but, differentiate
from fewlabels.stream.compiled.options import per_row
from fewlabels.stream.compiled.vectors import add_scaled, clip, dot, multiply
from fewlabels.stream.state import INTERCEPT_VARIANCE, Model

# A label that would remove less than this share of its own variance shrinks the covariance only
# now and then, by that much more. Late in a stream this halves the cost of a label.
_LEAST_LEVERAGE = 0.02
# Streaks are a sum that fades at each label, and raise the alarm at so many standard errors.
_FADE, _STREAK_ALARM = 0.995, 2.5
# Surprise is a cumulative log likelihood ratio, so false alarms come about e**12 labels apart.
_SURPRISE_ALARM = 12.0


@per_row
def _point(model: Model, line: int, count: int) -> float:
    """Set the line's direction to covariance times row, and return the variance of its score."""
    row, direction, spread = model.row, model.direction[line], model.spread[line]
    if len(spread) == 1:
        for j in range(count):
            direction[j] = spread[0, j if count == len(row) else model.places[j]] * row[j]
    else:
        multiply(direction, spread, row)
    return clip(dot(row[:count], direction), 0.0, math.inf)


@per_row
def _shrink(model: Model, line: int, count: int, amount: float) -> None:
    direction, spread = model.direction[line], model.spread[line]
    for j in range(count):
        if len(spread) == 1:
            place = j if count == len(direction) else model.places[j]
            spread[0, place] -= amount * direction[j] * direction[j]
        else:
            add_scaled(spread[j], -amount * direction[j], direction)


@per_row
def _watch_for_drift(model: Model, label: int) -> None:
    """Widen the belief when the residuals stop looking like noise.

    Residuals that run in streaks mean that the class shares are moving, which frees the intercept.
    Labels that keep defying the scores mean that the weights are stale, which frees them all.
    """
    control, spread = model.control[0], model.spread
    for line in range(len(spread)):
        each = model.per_class[line]
        product = each.slope * each.residual
        each.residual = 0.7 * each.residual + each.slope
        each.streak = _FADE * each.streak + product
        each.streak_square = _FADE * _FADE * each.streak_square + product * product
        excess = each.streak / math.sqrt(each.streak_square + 1e-9) - _STREAK_ALARM
        if excess > 0.0 and spread[line, 0, 0] < INTERCEPT_VARIANCE:
            spread[line, 0, 0] += 0.2 * excess
    # The rival account is that half of the labels have nothing to do with the scores. Its log
    # likelihood ratio is taken as 2 (r - 1) / (r + 1), so that no one label counts for more than 2.
    slope = model.per_class[label if len(spread) > 1 else 0].slope
    foreseen = (1.0 - abs(slope)) * len(model.per_class)
    ratio = 2.0 * (1.0 - foreseen) / (1.0 + 3.0 * foreseen)
    control.surprise = clip(control.surprise + ratio, 0.0, math.inf)
    if control.surprise > _SURPRISE_ALARM:
        control.surprise = 0.0
        for line in range(len(spread)):
            for j in range(spread.shape[2]):
                i = j if spread.shape[1] > 1 else 0
                if spread[line, i, j] < control.prior:
                    spread[line, i, j] += 0.25 * control.prior


@per_row
def bayes_directions(model: Model, count: int, label: int, memory: Floats) -> float:
    """Set each line's slope and direction, shrink its covariance, and return the predictive loss.

    In a review, `memory` holds for each line the precision and the shift that this label gave
    last time. They are taken out before the label is weighed again, and then replaced.
    """
    control, per_class, lines = model.control[0], model.per_class, len(model.weights)
    for line in range(lines):
        each = per_class[line]
        each.mean, each.variance = each.score, _point(model, line, count)
        each.doubt = each.variance
        if len(memory):
            rest = clip(1.0 - each.variance * memory[2 * line], 1e-6, math.inf)
            each.score = (each.mean - each.variance * memory[2 * line + 1]) / rest
            each.doubt = each.variance / rest
    doubt = per_class[0].doubt
    if lines > 1:
        doubt = per_class[label].doubt + per_class[best_but(per_class, label)].doubt
    # Averaging the logistic curve over a Gaussian flattens it by about this factor (MacKay).
    flatten = 1.0 / math.sqrt(1.0 + math.pi / 8.0 * doubt)
    for line in range(lines):
        per_class[line].score *= flatten
    loss = differentiate(control, per_class, label)[0]
    if not len(memory):
        _watch_for_drift(model, label)
    for line in range(lines):
        each = per_class[line]
        curvature = flatten * flatten * abs(each.slope) * (1.0 - abs(each.slope))
        rest = clip(1.0 - each.doubt * curvature, 1.0 / 3.0, 1.0)
        precision = curvature / rest
        shift = (curvature * each.score / flatten - flatten * each.slope) / rest
        if len(memory):
            precision, memory[2 * line] = precision - memory[2 * line], precision
            shift, memory[2 * line + 1] = shift - memory[2 * line + 1], shift
        leverage = precision * each.variance
        each.slope = (precision * each.mean - shift) / clip(1.0 + leverage, 1e-6, math.inf)
        if not len(memory) and model.spread.shape[1] > 1 and leverage < _LEAST_LEVERAGE:
            if uniform(control.seed, control.answered, SHRINK) * _LEAST_LEVERAGE >= leverage:
                continue
            precision, leverage = _LEAST_LEVERAGE / each.variance, _LEAST_LEVERAGE
        _shrink(model, line, count, precision / clip(1.0 + leverage, 1e-6, math.inf))
    return loss
