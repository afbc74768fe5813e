"""Learning from one label. Every front end, loss, step and kind of row comes through `learn`.

The scaled row in hand is `model.row[:count]`. If `count` is the model's whole size, the row is
dense. If it is less, `model.places` says where each value belongs.
"""

import math

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.stream.compiled.bayes import bayes_directions
from fewlabels.stream.compiled.losses import HUGE, differentiate
from fewlabels.stream.compiled.options import inner, per_row
from fewlabels.stream.compiled.vectors import add_scaled, clip, dot
from fewlabels.stream.settings import Step
from fewlabels.stream.state import Model

# In a column's scale: a value that counts as an outlier, and the most that is learned from.
_OUTLIER, _FARTHEST = 16.0, 1e6


@inner
def _scale_odd(model: Model, place: int, value: float) -> float:
    """Scale an outlier, or the first value of a column that had not varied.

    It becomes the scale of a column that has none, or only a first guess at one.
    """
    control, weights, spread, units = model.control[0], model.weights, model.spread, model.units
    value, inverse = clip(value, -HUGE, HUGE), units[1, place]
    if not control.scales:
        return value
    if inverse:
        variance = spread[0, place if spread.shape[1] > 1 else 0, place]
        if units[2, place] or control.step != Step.BAYES or variance < 0.5 * control.prior:
            return clip(value * inverse, -_FARTHEST, _FARTHEST)
        for line in range(len(weights)):
            change = weights[line, place] * (1.0 / (abs(value) * inverse) - 1.0)
            weights[line, place] += change
            weights[line, 0] -= change * units[0, place]
            model.lag[line, place] += change * control.seen
            model.lag[line, 0] -= change * units[0, place] * control.seen
            model.per_class[line].score += change * value
    units[1, place] = 1.0 / abs(value)
    return value / abs(value)


@per_row
def _is_odd(value: float, inverse: float) -> bool:
    return (abs(value) * inverse > _OUTLIER) | ((inverse == 0.0) & (abs(value) > 1.0 / HUGE))


@per_row
def _scale_row(model: Model, values: Floats, columns: Ints) -> int:
    control, row, places = model.control[0], model.row, model.places
    centres, inverses = model.units[0], model.units[1]
    count = len(values) + 1
    row[0] = control.intercept
    if count == len(row) and not len(columns):
        odd = 0
        scaled, middles, factors = row[1:], centres[1:], inverses[1:]
        for j in range(np.uint64(len(values))):
            value = values[j] - middles[j]
            scaled[j] = value * factors[j]
            odd += _is_odd(value, factors[j])
        if not odd:
            return count
        for j in range(len(values)):
            row[j + 1] = values[j]
    elif control.centred or model.spread.shape[1] > 1 or count >= len(row):
        count = len(row)
        for j in range(1, count):
            row[j] = 0.0
        for j in range(len(values)):
            row[columns[j] + 1] += values[j]
    else:
        for j in range(len(values)):
            row[j + 1], places[j + 1] = values[j], columns[j] + 1
    for j in range(1, count):
        place = j if count == len(row) else int(places[j])
        value = row[j] - centres[place] if count == len(row) else row[j]
        if _is_odd(value, inverses[place]):
            row[j] = _scale_odd(model, place, value)
        else:
            row[j] = value * inverses[place]
    return count


@per_row
def _gradient_directions(model: Model, count: int, label: int, chance: float) -> float:
    """The paper's two steps, and AdaGrad."""
    control, per_class, row = model.control[0], model.per_class, model.row
    loss, squares = differentiate(control, per_class, label)
    size, length = control.step_size, dot(row[:count], row)
    if control.step == Step.POLYAK:
        steepness = squares * length
        size *= clip(loss / steepness, 0.0, control.cap) / chance if steepness else 0.0
    for line in range(len(model.weights)):
        slope, direction, sums = per_class[line].slope, model.direction[line], model.spread[line, 0]
        for j in range(count if slope else 0):
            direction[j] = row[j]
            if control.step == Step.ADAGRAD:
                place = j if count == len(row) else int(model.places[j])
                sums[place] += slope * row[j] * slope * row[j]
                # The row's length keeps the first steps from overshooting in many columns.
                direction[j] /= math.sqrt(sums[place] + length + 1e-12)
        per_class[line].slope = size * slope
    return loss


@per_row
def learn(
    model: Model, values: Floats, columns: Ints, label: int, chance: float, memory: Floats
) -> float:
    """Update the model from the row that has just been scored.

    Each line moves by minus its slope times its direction. `memory` is empty, except in a replay,
    for which the row's loss is returned.
    """
    control = model.control[0]
    count = _scale_row(model, values, columns)
    if control.step == Step.BAYES:
        loss = bayes_directions(model, count, label, memory)
    else:
        loss = _gradient_directions(model, count, label, chance)
    centres, inverses, seen = model.units[0], model.units[1], float(control.seen)
    for line in range(len(model.weights)):
        size = -model.per_class[line].slope
        weights, lag, direction = model.weights[line], model.lag[line], model.direction[line]
        if size and count == len(weights):
            # Back to the user's units, where scoring a row needs no scaling.
            shift = 0.0
            for j in range(np.uint64(count)):
                change = direction[j] * inverses[j]
                direction[j], weights[j] = change, weights[j] + size * change
                shift += change * centres[j]
            direction[0] -= shift
            weights[0] -= size * shift
            if control.lags:
                add_scaled(lag, size * seen, direction)
        elif size:
            for j in range(count):
                place = model.places[j]
                change = size * direction[j] * inverses[place]
                weights[place] += change
                if control.lags:
                    lag[place] += change * seen
    return loss
