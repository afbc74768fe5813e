"""How many more audit labels an interval needs to reach a width, in points or in units."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

from fewlabels._arguments import share
from fewlabels.errors import InputError
from fewlabels.estimates.amount import amount_text
from fewlabels.estimates.estimate import Estimate
from fewlabels.estimates.proportions import labels_for_width, lower_bound
from fewlabels.evaluation import targets
from fewlabels.evaluation.sample import audit_sample
from fewlabels.state.state import State

_NARROWEST = 0.0001
# Skipped rows keep an interval as wide as their share. Past this part of the width, give up on it.
_MOST_GAP = 0.9
# The first look comes when so high an accuracy would meet the goal, or in time for a forecast.
_HOPED_FOR, _LATEST_FIRST_LOOK = 0.98, 60
# An amount's interval narrows a little faster than with the root of the labels.
_LABELS_BY_WIDTH, _MOST_FORECAST = 1.8, 10**9


class Tally(NamedTuple):
    """The audit's labels, its rows, and how many of those were skipped."""

    labels: int
    rows: int
    skipped: int


def tally(state: State) -> Tally:
    """Count the audit as it stands, which takes no fit."""
    history, sample = state.history, audit_sample(state)
    rows = sample.rows.tolist()
    labels = sum(row in history.labels for row in rows)
    return Tally(labels, int(sample.counts.sum()), len(history.skipped.intersection(rows)))


@dataclass(frozen=True)
class Points:
    """The widths of shares, such as an accuracy, and gains in them."""

    state: State
    # Real gains scatter around the forecast, so it must be well under the point that is at stake.
    negligible_gain = 0.0015

    @property
    def score(self) -> str:
        """The name of the model's figure."""
        return targets.of(self.state).SCORE

    def checked(self, width: Any) -> float:
        """A width that a user gave."""
        return share("width", width)

    def usual(self) -> float:
        """The width that advice is about, unless the user names one."""
        return 0.1

    def text(self, width: float) -> str:
        """A width in words."""
        return f"{100 * width:g} point{'' if width == 0.01 else 's'}"

    def rounded(self, width: float) -> str:
        """A measured width in words."""
        return f"{100 * width:.1f} points"

    def gain_text(self, gain: float) -> str:
        """What more labels would do, to follow "would likely"."""
        if gain <= self.negligible_gain:
            return f"add under 0.2 points of {self.score}"
        return f"add about {self.text(round(gain, 2 if gain >= 0.02 else 3))} of {self.score}"

    def too_narrow(self, width: float) -> bool:
        """Whether no pool could give so narrow an interval."""
        return width < _NARROWEST

    def least(self, audit: Tally) -> tuple[float, float]:
        """The width with a faultless model and every row; and what skipped rows surely add."""
        size = self.state.history.size
        return 1 - float(lower_bound(size, size)), float(lower_bound(audit.skipped, audit.rows))

    def first_look(self, width: float) -> int:
        """The audit labels at which the goal `width` is first judged."""
        return min(labels_for_width(_HOPED_FOR, self.state.history.size, width), _LATEST_FIRST_LOOK)

    def gap(self, audit: Tally) -> float:
        """The part of the width that is due to skipped rows."""
        return audit.skipped / max(audit.rows, 1)

    def on_skips(self, audit: Tally, width: float) -> str:
        """Say that the skipped rows stand in the way."""
        were = "was" if audit.skipped == 1 else "were"
        return (
            f"{audit.skipped:,} of {audit.rows:,} audit rows {were} skipped, which keeps the "
            f"{self.score}'s interval wider than {self.text(width)}: only labelling those rows "
            "helps."
        )

    def more_labels(self, audit: Tally, estimates: Iterable[Estimate], width: float) -> int | None:
        """The audit labels that likely bring every interval to `width`; None if none would."""
        if not (wide := [estimate for estimate in estimates if estimate.width > width]):
            return 0
        if (gap := self.gap(audit)) >= _MOST_GAP * width:
            return None
        total = max(self._labels_for(estimate, width - gap, gap) for estimate in wide)
        return max(total - audit.labels, round(0.1 * audit.labels), 1)

    def _labels_for(self, estimate: Estimate, width: float, gap: float) -> int:
        """The size that a plain sample needs, scaled by what each label has been worth so far."""
        value, n = estimate.value, estimate.n
        plain = labels_for_width(value, n, width)
        if not n:
            return plain
        now = max(estimate.width - estimate.unknown / (n + estimate.unknown), width)
        return round(plain * n / labels_for_width(value, n, now))


class Units(Points):
    """The widths of amounts, in the target's units. A gain is the share of the error that goes."""

    negligible_gain = 0.0075

    def checked(self, width: Any) -> float:
        if (
            isinstance(width, bool)
            or not isinstance(width, Real)
            or not 0 < float(width) < math.inf
        ):
            raise InputError(f"width must be above 0, in the number's own units; got {width!r}.")
        return float(width)

    def usual(self) -> float:
        """A third of the model's error, as a round number."""
        error = targets.of(self.state).score(self.state).value
        return float(f"{error / 3:.1g}") if error > 0 else 1.0

    def text(self, width: float) -> str:
        return f"{width:,.15g}"

    def rounded(self, width: float) -> str:
        return amount_text(width)

    def gain_text(self, gain: float) -> str:
        if gain <= self.negligible_gain:
            return "cut the error by under 1%"
        return f"cut the error by about {gain:.0%}"

    def too_narrow(self, width: float) -> bool:
        return False

    def least(self, audit: Tally) -> tuple[float, float]:
        return 0.0, 0.0

    def first_look(self, width: float) -> int:
        # A smaller sample too often lacks the tail, and would end the job for that very reason.
        return _LATEST_FIRST_LOOK

    def gap(self, audit: Tally) -> float:
        return targets.of(self.state).width_of_skips(self.state) if audit.skipped else 0.0

    def _labels_for(self, estimate: Estimate, width: float, gap: float) -> int:
        if not math.isfinite(estimate.width):
            return _LATEST_FIRST_LOOK
        times = min(max(estimate.width - gap, width) / width, _MOST_FORECAST) ** _LABELS_BY_WIDTH
        return min(round(estimate.n * times), _MOST_FORECAST)


def scale_of(state: State) -> Points:
    """What the target's figures are measured in."""
    return (Units if state.target.numeric else Points)(state)
