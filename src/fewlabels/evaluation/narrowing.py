"""How many more audit labels an interval needs to reach a width."""

from collections.abc import Iterable
from typing import NamedTuple

from fewlabels.estimates.estimate import Estimate
from fewlabels.estimates.proportions import labels_for_width
from fewlabels.evaluation.sample import audit_sample
from fewlabels.state.state import State

NARROWEST = 0.0001
# Skipped rows keep an interval as wide as their share. Past this part of the width, give up on it.
_MOST_GAP = 0.9


class Tally(NamedTuple):
    """The audit's labels, its rows, and how many of those were skipped."""

    labels: int
    rows: int
    skipped: int

    @property
    def gap(self) -> float:
        return self.skipped / max(self.rows, 1)

    def on_skips(self, width: float) -> str:
        """Say that the skipped rows stand in the way."""
        were = "was" if self.skipped == 1 else "were"
        return (
            f"{self.skipped:,} of {self.rows:,} audit rows {were} skipped, which keeps the "
            f"accuracy's interval wider than {points(width)}: only labelling those rows helps."
        )


def tally(state: State) -> Tally:
    """Count the audit as it stands, which takes no fit."""
    history, sample = state.history, audit_sample(state)
    rows = sample.rows.tolist()
    labels = sum(row in history.labels for row in rows)
    return Tally(labels, int(sample.counts.sum()), len(history.skipped.intersection(rows)))


def more_labels(audit: Tally, estimates: Iterable[Estimate], width: float) -> int | None:
    """A forecast of the audit labels that bring every interval to `width`; None if none would."""
    if not (wide := [estimate for estimate in estimates if estimate.width > width]):
        return 0
    if audit.gap >= _MOST_GAP * width:
        return None
    total = max(_labels_for(estimate, width - audit.gap) for estimate in wide)
    return max(total - audit.labels, round(0.1 * audit.labels), 1)


def points(width: float) -> str:
    """
    >>> points(0.1), points(0.01)
    ('10 points', '1 point')
    """
    return f"{100 * width:g} point{'' if width == 0.01 else 's'}"


def _labels_for(estimate: Estimate, width: float) -> int:
    """The size that a plain sample needs, scaled by what each label has been worth so far."""
    value, n = estimate.value, estimate.n
    plain = labels_for_width(value, n, width)
    if not n:
        return plain
    now = max(estimate.width - estimate.unknown / (n + estimate.unknown), width)
    return round(plain * n / labels_for_width(value, n, now))
