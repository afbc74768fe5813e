"""A figure in the target's own units, with its interval."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from fewlabels.estimates.estimate import Estimate
from fewlabels.estimates.means import LEAST_LABELS

_LEAST_INFORMATIVE = 10
_MOST_DECIMALS, _LARGEST_IN_FULL = 8, 1e15


@dataclass(frozen=True)
class Amount(Estimate):
    """An `Estimate` in the target's units. With under three labels, its interval has no ends.

    Examples
    --------
    >>> print(Amount(43_218.7, 36_904.2, 52_440.9, 60))
    43,200 (36,900 to 52,500)
    """

    @property
    def known(self) -> bool:
        """Whether the interval has ends."""
        return math.isfinite(self.width)

    @property
    def informative(self) -> bool:
        """Whether it is exact, or rests on 10 labels or more."""
        return self.known and (not self.width or self.n >= _LEAST_INFORMATIVE)

    @property
    def figure(self) -> str:
        """The value, to as many digits as the interval bears out."""
        if not self.width:
            return f"{self.value:,.7g}" if abs(self.value) < 1e7 else amount_text(self.value, 1)
        return amount_text(self.value, self._step) if math.isfinite(self.value) else "not known"

    @property
    def interval(self) -> str:
        """Its two ends, rounded outwards so that they never claim more than the exact ones."""
        if not self.known:
            return "not known"
        if not self.width:
            return "exact"
        low = amount_text(self.low, self._step, math.floor)
        return f"{low} to {amount_text(self.high, self._step, math.ceil)}"

    @property
    def phrase(self) -> str:
        """As it prints; but the interval alone where the value would mislead."""
        return str(self) if self.informative or not self.known else f"anything from {self.interval}"

    @property
    def _step(self) -> float | None:
        return self.width / 20 if self.known and self.width else None

    def __str__(self) -> str:
        if self.known:
            return f"{self.figure} ({self.interval})"
        if self.n < LEAST_LABELS:
            return "not known"
        # All labels gave one value, so nothing shows how far off another row's may be.
        return f"{self.value:,.7g} on all {self.n:,} labels, so there is no interval"


def amount_text(
    value: float, step: float | None = None, rounded: Callable[[float], int] = round
) -> str:
    """A number to the power of ten that is next below `step`; by default, to four digits.

    >>> amount_text(1234567.0), amount_text(0.25), amount_text(-3.14159, 0.05), amount_text(2e-12)
    ('1,235,000', '0.25', '-3.14', '2e-12')
    """
    if not value or not math.isfinite(value):
        return f"{value + 0.0:g}"
    size = math.floor(math.log10(abs(value)))
    power = size - 3 if step is None else max(math.floor(math.log10(step)), size - 14)
    shown = rounded(round(value / 10.0**power, 6)) * 10.0**power
    if -power > _MOST_DECIMALS or abs(value) >= _LARGEST_IN_FULL:
        return f"{shown:.{max(size - power + 1, 1)}g}"
    text = f"{shown:,.{max(-power, 0)}f}"
    return text.rstrip("0").rstrip(".") if step is None and "." in text else text
