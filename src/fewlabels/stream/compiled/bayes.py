"""The default step: a Gaussian belief about the weights, updated one label at a time.

It is expectation propagation for logistic regression. A label seen once is a Kalman-like step
whose size comes from the belief, so there is no learning rate. Labels are not weighted by their
chance, because a choice that ignores the label leaves the likelihood as it is.
"""

import math

from fewlabels._arrays import Floats
from fewlabels.stream.compiled.draws import SHRINK, uniform
from fewlabels.stream.compiled.drift import watch_for_drift
from fewlabels.stream.compiled.losses import best_but, differentiate, logistic_slopes
from fewlabels.stream.compiled.options import per_row
from fewlabels.stream.compiled.vectors import add_scaled, clip, dot, multiply
from fewlabels.stream.state import Model

# A label that would remove less than this share of its own variance shrinks the covariance only
# now and then, by that much more. Late in a stream this halves the cost of a label.
_LEAST_LEVERAGE = 0.05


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
            add_scaled(spread[j][:count], -amount * direction[j], direction)


@per_row
def bayes_directions(model: Model, count: int, label: int, memory: Floats) -> float:
    """Set each line's slope and direction, shrink its covariance, and in a replay return the loss.

    In a replay, `memory` holds for each line the precision and the shift that this label gave
    last time. They are taken out before the label is weighed again, and then replaced.
    """
    control, per_class, lines = model.control[0], model.per_class, len(model.weights)
    for line in range(lines):
        each = per_class[line]
        each.mean, each.variance = each.score, _point(model, line, count)
        each.cavity = each.variance
        if len(memory):
            rest = clip(1.0 - each.variance * memory[2 * line], 1e-6, math.inf)
            each.score = (each.mean - each.variance * memory[2 * line + 1]) / rest
            each.cavity = each.variance / rest
    cavity = per_class[0].cavity
    if lines > 1:
        # One factor serves all lines, so it comes from the two that the label weighs on most.
        cavity = 0.5 * (per_class[label].cavity + per_class[best_but(per_class, label)].cavity)
    # Averaging the logistic curve over a Gaussian flattens it by about this factor (MacKay).
    flatten = 1.0 / math.sqrt(1.0 + math.pi / 8.0 * cavity)
    for line in range(lines):
        per_class[line].score *= flatten
    loss = 0.0
    if len(memory):
        loss = differentiate(control, per_class, label)[0]
    else:
        logistic_slopes(per_class, label)
        watch_for_drift(model, label)
    for line in range(lines):
        each = per_class[line]
        curvature = flatten * flatten * abs(each.slope) * (1.0 - abs(each.slope))
        rest = clip(1.0 - each.cavity * curvature, 1.0 / 3.0, 1.0)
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
