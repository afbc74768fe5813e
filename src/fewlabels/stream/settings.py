"""The options of a stream learner, checked once."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from numbers import Integral, Real
from typing import Any, TypeVar

from fewlabels.errors import InputError, unknown_name


class Loss(IntEnum):
    LOGISTIC = 0
    HINGE = 1
    SQUARED_HINGE = 2
    SMOOTH_HINGE = 3


class Step(IntEnum):
    BAYES = 0
    ADAGRAD = 1
    CONSTANT = 2
    POLYAK = 3


class Rule(IntEnum):
    """The sampling rules. From `ZERO_ONE` on, they read the label before they decide."""

    MARGIN = 0
    UNIFORM = 1
    VARIANCE = 2
    UNCERTAINTY = 3
    WORST_LABEL = 4
    PREDICTED_LOSS = 5
    ZERO_ONE = 6
    ABSOLUTE_ERROR = 7
    MISTAKE_ERROR = 8
    EXPONENTIAL = 9
    CLIPPED = 10
    POWER = 11
    RATIO = 12
    ROOT_RATIO = 13
    SMOOTH_HINGE = 14
    POLYAK = 15


MODELS = "linear", "refitted"
Choice = TypeVar("Choice", Loss, Step, Rule)

# Each rule's own constants with their defaults. A radius of 0 stands for each row's own length.
_RULE_OPTIONS: dict[Rule, dict[str, float]] = {
    Rule.UNCERTAINTY: {"a": 0.5, "radius": 0.0},
    Rule.POWER: {"a": 0.5, "b": 1.0},
    Rule.RATIO: {"mu": 1.0},
    Rule.ROOT_RATIO: {"mu": 1.0},
    Rule.SMOOTH_HINGE: {"separation": 2.0},
}


@cache
def names(kind: type[Choice]) -> dict[str, Choice]:
    """The choices as users spell them.

    >>> list(names(Step))
    ['bayes', 'adagrad', 'constant', 'polyak']
    """
    return {member.name.lower().replace("_", "-"): member for member in kind}


def _chosen(kind: type[Choice], name: str) -> Choice:
    if name not in list(names(kind)):
        raise unknown_name(kind.__name__.lower(), name, names(kind))
    return names(kind)[name]


def check_number(name: str, value: Any, above: float = 0, most: float = math.inf) -> None:
    """Refuse anything but a finite number that is over `above` and at most `most`."""
    if not (isinstance(value, Real) and math.isfinite(value) and above < float(value) <= most):
        limit = f" and at most {most:g}" if math.isfinite(most) else ""
        raise InputError(f"{name} must be a number above {above:g}{limit}, not {value!r}.")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The plain-valued options of `StreamClassifier`, which describes them."""

    rate: float | None = 0.1
    model: str = "linear"
    rule: str = "margin"
    loss: str = "logistic"
    step: str = "auto"
    step_size: float = 0.5
    cap: float = 1.0
    omega: float = 1.0
    floor: float | None = None
    rule_options: dict[str, float] | None = None
    smoothness: float = 2.0
    noise: float | None = None
    average: bool | None = None
    scale: bool | None = None
    fit_intercept: bool = True
    warm_up: int = 10
    refit_every: int | None = None
    simulate: bool = False
    max_pending: int = 100_000
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("step_size", "cap", "omega", "smoothness", "max_pending"):
            check_number(name, getattr(self, name))
        for name, most in (("rate", 1), ("noise", math.inf), ("refit_every", math.inf)):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), most=most)
        if self.floor is not None and (self.floor != 0 or self.rate is not None):
            # Rows bought at the floor cannot be saved on, so the floor must leave room to steer.
            check_number("floor", self.floor, most=1 if self.rate is None else self.rate / 2)
        for name in ("seed", "warm_up"):
            if not isinstance(value := getattr(self, name), Integral) or int(value) < 0:
                raise InputError(f"{name} must be a whole number from 0 up, not {value!r}.")
        if self.smoothness < 1:
            raise InputError(f"smoothness must be at least 1, not {self.smoothness!r}.")
        if self.loss_kind != Loss.LOGISTIC and self.step_kind == Step.BAYES:
            raise InputError("step='bayes' needs loss='logistic'. Try step='auto'.")
        if self.reads_label and not self.simulate:
            raise InputError(
                f"The rule {self.rule!r} reads each row's label before it decides, so it saves no "
                "labels. Use it with prune or with simulate=True; to buy labels, use 'margin', "
                "'uncertainty', 'worst-label' or 'predicted-loss'."
            )
        self._check_rule_options()
        if self.model not in MODELS:
            raise unknown_name("model", self.model, MODELS)
        usual = self.rule_kind == Rule.MARGIN and self.step_kind == Step.BAYES and not self.simulate
        if self.model == "refitted" and not usual:
            raise InputError("Other rules, losses and steps, and simulate, need the linear model.")

    def _check_rule_options(self) -> None:
        known = _RULE_OPTIONS.get(self.rule_kind, {})
        if not isinstance(self.rule_options or {}, dict):
            raise InputError(f"rule_options is a dictionary, not {self.rule_options!r}.")
        for name, value in (self.rule_options or {}).items():
            if not known:
                raise InputError(f"The rule {self.rule!r} has no rule_options.")
            if name not in known:
                raise unknown_name(f"option of the rule {self.rule!r}:", name, known)
            most = 0.5 if (self.rule_kind, name) == (Rule.UNCERTAINTY, "a") else math.inf
            check_number(name, value, above=1 if name == "separation" else 0, most=most)

    @property
    def rule_kind(self) -> Rule:
        return _chosen(Rule, self.rule)

    @property
    def loss_kind(self) -> Loss:
        return _chosen(Loss, self.loss)

    @property
    def step_kind(self) -> Step:
        if self.step == "auto":
            return Step.BAYES if self.loss_kind == Loss.LOGISTIC else Step.ADAGRAD
        return _chosen(Step, self.step)

    @property
    def reads_label(self) -> bool:
        return self.rule_kind >= Rule.ZERO_ONE

    @property
    def rule_constants(self) -> dict[str, float]:
        return _RULE_OPTIONS.get(self.rule_kind, {}) | (self.rule_options or {})

    @property
    def least_chance(self) -> float:
        if self.rate == 1:
            return 1.0
        if self.floor is not None:
            return self.floor
        if self.rate is not None:
            return self.rate / 10
        # The theorems have no floor. A guessed chance needs one, as the Polyak step divides by it.
        return 0.01 if self.noise or self.rule_kind == Rule.PREDICTED_LOSS else 0.0

    @property
    def averages(self) -> bool:
        return self.step_kind == Step.ADAGRAD if self.average is None else self.average

    @property
    def scales(self) -> bool:
        return self.step_kind <= Step.ADAGRAD if self.scale is None else self.scale
