"""A figure with its interval."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """A share between 0 and 1, with a 95% interval, from `n` audit labels."""

    value: float
    low: float
    high: float
    n: int
