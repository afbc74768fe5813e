"""Telling whether labels came in runs of one class, as those of a sorted file do.

A model that follows drift ends such a run knowing only its last class. The test is Wald and
Wolfowitz's: the changes of class, against those of the same labels in random order.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from fewlabels._arrays import Label
from fewlabels.errors import InputError

_STANDARD_ERRORS = 3.5
# Of the changes that chance would give. Labels that are far apart should be nearly independent.
_SORTED_SHARE, _THINNED_SHARE = 0.25, 0.5


@dataclass(frozen=True)
class Runs:
    """How many labels each class had, and how often the class changed from one to the next.

    >>> Runs.of("a" * 20 + "b" * 20).sorted(), Runs.of("abba" * 10).sorted()
    (True, False)
    """

    counts: Counter[Label] = field(default_factory=Counter)
    changes: int = 0

    @classmethod
    def of(cls, labels: Sequence[Label]) -> Runs:
        return cls(Counter(labels), sum(a != b for a, b in pairwise(labels)))

    def __add__(self, other: Runs) -> Runs:
        joint = bool(self.counts and other.counts)  # The class may have changed there too.
        return Runs(self.counts + other.counts, self.changes + other.changes + joint)

    def __sub__(self, other: Runs) -> Runs:
        return Runs(self.counts - other.counts, self.changes - other.changes)

    @property
    def _expected(self) -> float:
        total = self.counts.total()
        return total - sum(count * count for count in self.counts.values()) / max(total, 1)

    @property
    def clustered(self) -> bool:
        """Whether there are fewer changes than chance explains."""
        # This bounds the variance for any number of classes, and is exact for two equal ones.
        variance = self._expected * (1 - self._expected / max(self.counts.total(), 1))
        return self._expected - self.changes > _STANDARD_ERRORS * math.sqrt(variance + 0.5)

    def sorted(self, share: float = _SORTED_SHARE) -> bool:
        """Whether, besides, they are near the fewest possible."""
        fewest = len(+self.counts) - 1
        return self.clustered and self.changes - fewest <= share * (self._expected - fewest)


@dataclass(frozen=True)
class Order:
    """The runs of all bought labels, and of a uniform sample of them.

    The sample is small, but in a nearly sorted file the rule seeks out the rows that break a run.
    """

    bought: Runs = field(default_factory=Runs)
    thinned: Runs = field(default_factory=Runs)

    def __add__(self, other: Order) -> Order:
        return Order(self.bought + other.bought, self.thinned + other.thinned)

    def __sub__(self, other: Order) -> Order:
        return Order(self.bought - other.bought, self.thinned - other.thinned)

    @property
    def sorted(self) -> bool:
        return self.bought.sorted() or self.thinned.sorted(_THINNED_SHARE)

    def refuse_if_sorted(self, advice: str) -> None:
        if self.sorted:
            raise InputError(
                "The rows are sorted or grouped by class, so one pass would end knowing only the "
                f"last class. {advice}"
            )
