"""A figure with its interval."""

from dataclasses import dataclass
from statistics import NormalDist

from fewlabels._display import Tabular

TAIL = 0.025
"""The chance that an interval may miss on each side."""
Z = NormalDist().inv_cdf(1 - TAIL)
_WIDEST_INFORMATIVE, _LEAST_INFORMATIVE = 0.3, 10


@dataclass(frozen=True)
class Estimate(Tabular):
    """A share between 0 and 1, with a 95% interval.

    Attributes
    ----------
    n
        The number of labelled rows behind it. With none, the interval is all that counts.
    unknown
        Rows of the sample that have no label. The interval allows for any label on them.
    describes
        The rows that the figure is about.

    Examples
    --------
    >>> print(Estimate(0.9, 0.7985, 0.9534, 60))
    90.0% (79.8% to 95.4%)
    """

    value: float
    low: float
    high: float
    n: int
    unknown: int = 0
    describes: str = ""

    @property
    def width(self) -> float:
        """From the interval's low end to its high end."""
        return self.high - self.low

    @property
    def informative(self) -> bool:
        """Whether it is exact, or at most 30 points wide on 10 labels or more."""
        return not self.width or (
            self.width <= _WIDEST_INFORMATIVE and self.n >= _LEAST_INFORMATIVE
        )

    @property
    def figure(self) -> str:
        """The value alone, as text."""
        return f"{self.value:.1%}"

    @property
    def interval(self) -> str:
        """Its two ends, rounded outwards so that they never claim more than the exact ones."""
        low, high = (self.low + 1e-12) // 0.001, -((1e-12 - self.high) // 0.001)
        return f"{low / 10:.1f}% to {abs(high) / 10:.1f}%"

    @property
    def phrase(self) -> str:
        """As it prints; but the interval alone where the value would mislead."""
        return str(self) if self.informative or not self.n else f"anything from {self.interval}"

    def __str__(self) -> str:
        if not self.n and (self.low, self.high) == (0, 1):
            return "not known"
        return f"{self.figure} ({self.interval})"
