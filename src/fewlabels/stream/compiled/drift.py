"""Widening the belief when the residuals stop looking like noise.

A belief that only narrows stops learning. Three tests on the bought labels catch three kinds of
change. On a steady stream they seldom fire, so nothing is forgotten for no reason.
"""

import math

from fewlabels.stream.compiled.options import inner, per_row
from fewlabels.stream.compiled.vectors import add_scaled, clip, dot
from fewlabels.stream.state import INTERCEPT_VARIANCE, Model

# Streaks are a sum that fades at each label. Their alarm and the trend's are in standard errors.
_FADE, _STREAK_ALARM, _TREND_ALARM = 0.995, 2.5, 3.0
_TREND_EVERY = 128
# Surprise is a cumulative log likelihood ratio, so false alarms come about e**12 labels apart.
SURPRISE_ALARM = 12.0


@inner
def _loosen(model: Model, line: int, variance: float) -> None:
    spread = model.spread[line]
    for j in range(len(model.row)):
        i = j if len(spread) > 1 else 0
        if spread[i, j] < model.control[0].prior:
            spread[i, j] += variance


@per_row
def _watch_streaks(model: Model, line: int) -> None:
    """Residuals that run in streaks mean that the class shares are moving: free the intercept."""
    each = model.per_class[line]
    product = each.slope * each.residual
    each.residual = 0.7 * each.residual + each.slope
    each.streak = _FADE * each.streak + product
    each.streak_square = _FADE * _FADE * each.streak_square + product * product
    excess = each.streak / math.sqrt(each.streak_square + 1e-9) - _STREAK_ALARM
    if excess > 0.0 and model.spread[line, 0, 0] < INTERCEPT_VARIANCE:
        model.spread[line, 0, 0] += 0.2 * excess


@inner
def _test_trend(model: Model, line: int) -> None:
    """Gradients that keep pointing one way mean that the weights lag behind: a score test."""
    each, trend, size = model.per_class[line], model.trend[line], len(model.row)
    found = freedom = 0.0
    for j in range(size):
        found += trend[j] * dot(trend, model.spread[line, j])
        freedom += model.units[1, j] > 0.0
    if found > each.trend_square * (1.0 + _TREND_ALARM * math.sqrt(2.0 / freedom)) > 0.0:
        _loosen(model, line, 2.0 * clip(each.variance / dot(model.row, model.row), 0.0, 1.0))
    add_scaled(trend, -0.25, trend)
    each.trend_square *= 0.75 * 0.75


@per_row
def surprise_of(foreseen: float) -> float:
    """The evidence of an abrupt change in a label that was `foreseen` times as likely as by chance.

    The rival account is that half of the labels have nothing to do with the scores. Its log
    likelihood ratio is taken as 2 (r - 1) / (r + 1), so that no one label counts for more than 2.
    """
    return 2.0 * (1.0 - foreseen) / (1.0 + 3.0 * foreseen)


@per_row
def watch_for_drift(model: Model, label: int) -> None:
    """Take note of the residuals in `per_class.slope`."""
    control, lines = model.control[0], len(model.weights)
    for line in range(lines):
        _watch_streaks(model, line)
        if model.trend.shape[1]:
            each = model.per_class[line]
            add_scaled(model.trend[line], each.slope, model.row)
            each.trend_square += each.slope * each.slope * each.variance
            if control.answered % _TREND_EVERY == 0:
                _test_trend(model, line)
    foreseen = (1.0 - abs(model.per_class[label if lines > 1 else 0].slope)) * len(model.per_class)
    control.surprise = clip(control.surprise + surprise_of(foreseen), 0.0, math.inf)
    if control.surprise > SURPRISE_ALARM:
        control.surprise = 0.0
        for line in range(lines):
            _loosen(model, line, 0.25 * control.prior)
