"""The paper's maps π from a loss to a chance, their primitives Π, and the inverses of those.

Sampling with chance π(loss) and a constant step is plain gradient descent on Π(loss).
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from scipy.optimize import brentq

from fewlabels.errors import InputError, unknown_name
from fewlabels.stream.settings import check_number

NAMES = ("exponential", "clipped", "power", "ratio", "root-ratio")
# Below this, the closed forms subtract nearly equal numbers, and their series are used instead.
_SMALL = 0.1


def _series(term: Callable[[int], float], first: int) -> float:
    return math.fsum(term(k) for k in range(first, first + 20))


def _log_remainder(x: float, first: int) -> float:
    """log(1 + x) less the terms of its series before the power `first`."""

    def term(k: int) -> float:
        return -((-x) ** k) / k

    if x < _SMALL:
        return _series(term, first)
    return math.log1p(x) - sum(term(k) for k in range(1, first))


@dataclass(frozen=True)
class LossMap:
    """One of the five maps, under the name that it has as a sampling rule.

    ============  ===================
    exponential   1 − exp(−x)
    clipped       min(x, 1)
    power         min((x / b)^a, 1)
    ratio         1 − 1 / (1 + μ x)
    root-ratio    1 − 1 / (1 + μ √x)
    ============  ===================

    Examples
    --------
    >>> clipped = LossMap("clipped")
    >>> clipped.chance(0.5), clipped.primitive(0.5), clipped.inverse(0.125)
    (0.5, 0.125, 0.5)
    """

    name: str
    a: float = 0.5
    b: float = 1.0
    mu: float = 1.0

    def __post_init__(self) -> None:
        if self.name not in NAMES:
            raise unknown_name("loss map", self.name, NAMES)
        for name in ("a", "b", "mu"):
            check_number(name, getattr(self, name))

    @property
    def _power(self) -> tuple[float, float]:
        return (self.a, self.b) if self.name == "power" else (1.0, 1.0)

    def chance(self, loss: float) -> float:
        """π."""
        _check(loss)
        if self.name == "exponential":
            return -math.expm1(-loss)
        if self.name in ("clipped", "power"):
            a, b = self._power
            return min(loss / b, 1.0) ** a
        grown = self.mu * (loss if self.name == "ratio" else math.sqrt(loss))
        return grown / (1 + grown)

    def primitive(self, loss: float) -> float:
        """Π, the integral of π from 0."""
        _check(loss)
        if self.name == "exponential":
            if loss < _SMALL:
                return _series(lambda k: (-loss) ** k / math.factorial(k), 2)
            return loss + math.expm1(-loss)
        if self.name == "ratio":
            return -_log_remainder(self.mu * loss, 2) / self.mu
        if self.name == "root-ratio":
            return 2 * _log_remainder(self.mu * math.sqrt(loss), 3) / self.mu**2
        a, b = self._power
        return loss * (loss / b) ** a / (1 + a) if loss <= b else loss - a * b / (1 + a)

    def inverse(self, value: float) -> float:
        """The loss at which Π is `value`. The paper's approximations understate it."""
        _check(value)
        if self.name in ("clipped", "power"):
            a, b = self._power
            if value <= b / (1 + a):
                return b * ((1 + a) * value / b) ** (1 / (1 + a))
            return value + a * b / (1 + a)
        high = value
        while self.primitive(high) < value:
            high *= 2
        if high == value:
            return value
        return brentq(lambda x: self.primitive(x) / value - 1, high / 2, high, xtol=high * 1e-15)


def _check(value: float) -> None:
    if not 0 <= value < math.inf:
        raise InputError(f"A loss is a finite number from 0 up, not {value!r}.")
