"""Everything that the compiled code reads and writes: a handful of arrays."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.stream.settings import Settings, Step

INTERCEPT_VARIANCE = 3.0
"""The prior variance of the intercept, in squared log odds."""


def _record(integers: str, reals: str) -> np.dtype[Any]:
    fields = [(name, "<i8") for name in integers.split()] + [
        (name, "<f8") for name in reals.split()
    ]
    return np.dtype(fields, align=True)


CONTROL = _record(
    "rule loss step intercept scales centred lags simulate seed classes seen asked answered "
    "blind_asked recorded answered_until last_label changes last_thinned thinned_changes",
    "rate floor step_size cap smoothness noise a b mu radius separation "
    "omega agility aim slack shortfall prior least_chance loss_sum surprise",
)
"""Settings and counters. A `rate` of 0 means that the rate is not steered.

Blind rows are those that went by before the first label came, and so had no guess.
`changes` counts the labels that were of another class than the one before, and
`thinned_changes` does so along a uniform sample of them.
"""

PER_CLASS = _record(
    "guessed labels thinned",
    "score slope mean variance cavity "
    "missed missed_weight missed_square false false_weight false_square "
    "blind blind_weight blind_square open open_weight open_square "
    "residual streak streak_square trend_square",
)
"""For each class: working values for the row in hand, the tallies and the signs of drift.

Open rows were guessed to be of the class, were wanted, and have no label.
"""

HISTORY = _record("row label predicted", "chance")
"""A wanted row, its label or -1, and the prediction just before that label was learned."""
_HISTORY_ROWS = 2**14


class Model(NamedTuple):
    """A linear model and its learning state. Position 0 of a line is the intercept.

    Two classes share one line, which scores the second against the first. More have one each.

    Attributes
    ----------
    weights
        The last iterate, in the units of the user's columns.
    lag
        The sum of each change in `weights` times its row number. The averaged iterate is
        `weights - lag / rows`, so rows that are passed over cost nothing. The default step keeps
        it only on request.
    units
        Each column's centre; its inverse scale, which is 0 until it has varied; and whether that
        scale was measured on many rows.
    spread
        For each line, in scaled units: the covariance of its weights, or only the diagonal as one
        row, or AdaGrad's sums of squares. Its rows end in padding.
    trend
        With a full covariance, a fading sum of each line's gradients.
    history
        The latest wanted rows, as a ring.
    row, places, direction
        Room for the scaled row in hand, its positions, and each line's direction of change.
    """

    control: Any
    per_class: Any
    weights: Floats
    lag: Floats
    units: Floats
    spread: Floats
    trend: Floats
    history: Any
    row: Floats
    places: Ints
    direction: Floats


def keeps_covariance(width: int, lines: int, *, sparse: bool) -> bool:
    """Whether a full covariance is affordable: a label then costs `lines * width**2` steps."""
    return width <= (256 if sparse else 1024) and lines * width**2 <= 2**22


def first_control(settings: Settings) -> Any:
    control = np.zeros(1, CONTROL)
    values = {
        "rule": settings.rule_kind,
        "loss": settings.loss_kind,
        "step": settings.step_kind,
        "intercept": settings.fit_intercept,
        "scales": settings.scales,
        "lags": settings.averages or settings.step_kind != Step.BAYES,
        "simulate": settings.simulate,
        "seed": np.random.SeedSequence(settings.seed).generate_state(1, np.uint64)[0] >> 1,
        "rate": settings.rate or 0,
        "floor": settings.least_chance,
        "noise": settings.noise or 0,
        "aim": settings.rate or 0,
        "prior": 1,
        "least_chance": 1,
    }
    for name in ("step_size", "cap", "smoothness", "omega"):
        values[name] = getattr(settings, name)
    for name, value in (values | settings.rule_constants).items():
        control[name] = value
    return control


def _lined_up(lines: int, rows: int, size: int) -> Floats:
    """Zeros whose rows are padded to start on cache lines, which halves the time to read them."""
    shape = lines, rows, size + -size % 8
    room = np.zeros(math.prod(shape) + 8)
    return room[-room.ctypes.data % 64 // 8 :][: math.prod(shape)].reshape(shape)


def blank_model(control: Any, width: int, classes: int, *, full: bool) -> Model:
    """A model that has learned nothing."""
    size, lines = width + 1, classes if classes > 2 else 1
    units = np.zeros((3, size))
    units[1] = not control["scales"][0]
    units[1, 0] = 1
    spread = _lined_up(lines, size if full else 1, size)
    if control["step"][0] == Step.BAYES:
        spread[..., :size] = control["prior"][0] * (np.eye(size) if full else 1)
        spread[:, 0, 0] = INTERCEPT_VARIANCE
    return Model(
        control,
        np.zeros(max(classes, 2), PER_CLASS),
        np.zeros((lines, size)),
        np.zeros((lines, size)),
        units,
        spread,
        np.zeros((lines, size * full)),
        np.zeros(_HISTORY_ROWS, HISTORY),
        np.zeros(size),
        np.zeros(size, np.uint32),
        np.zeros((lines, size)),
    )


def enlarged(old: Model, width: int, classes: int, *, full: bool) -> Model:
    """The same model with room for more columns or classes."""
    new = blank_model(old.control, width, classes, full=full)
    lines, size = old.weights.shape
    spread = old.spread[..., :size]
    if not full and spread.shape[1] > 1:
        spread = spread.diagonal(axis1=1, axis2=2)[:, None]
    weights, lag = old.weights, old.lag
    if lines == 1 < len(new.weights):
        # One line was the difference of two classes' lines, and each takes half of it.
        halves = np.array([[-0.5], [0.5]])
        lines, weights, lag = 2, halves * weights, halves * lag
    new.weights[:lines, :size], new.lag[:lines, :size] = weights, lag
    new.spread[:lines, : spread.shape[1], :size] = spread
    if full:
        new.trend[:lines, :size] = old.trend
    new.units[:, :size] = old.units
    new.per_class[: len(old.per_class)] = old.per_class
    return new._replace(history=old.history)
