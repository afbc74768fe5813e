"""Each class's share of a pool: the model's count, corrected by its errors on the audit."""

from dataclasses import dataclass

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.estimates.audit import Audit
from fewlabels.estimates.estimate import Z
from fewlabels.estimates.proportions import proportion

# The weight of the imagined row, as in Jeffreys's interval.
_IMAGINED = 0.5
# Until the audit's guesses vary by this much, the model is mostly taken at its word.
_PULL = 3.0
# With fewer labels, the audit cannot vouch for the model, and the plain interval stands.
_LEAST_LABELS = 10


@dataclass(frozen=True)
class Count:
    """The pool's labels by class, and class probabilities for a uniform sample of the rest."""

    labeled: Ints
    unlabeled: int
    probabilities: Floats

    @property
    def rows(self) -> int:
        return int(self.labeled.sum()) + self.unlabeled

    @property
    def shares(self) -> Floats:
        """The shares if the model were right on average."""
        guessed = self.probabilities.mean(axis=0, dtype=float) if self.unlabeled else 0
        return (self.labeled + self.unlabeled * guessed) / self.rows

    @property
    def variance(self) -> Floats:
        """What `shares` varies by for not having scored every row."""
        scored = len(self.probabilities)
        spread = self.probabilities.var(axis=0, dtype=float) * (1 / scored - 1 / self.unlabeled)
        return spread * (self.unlabeled / self.rows) ** 2


def plain_shares(audit: Audit) -> Floats:
    """Value, low and high for each class, from the audit's labels alone."""
    hits, unknown = audit.rows @ audit.outcomes, audit.counts[1]
    noise = audit.shared_noise.sum(axis=0)
    return proportion(hits, hits.sum() - hits, noise, may_hit=unknown, may_miss=unknown)


def shares(audit: Audit, guesses: Floats, count: Count) -> Floats:
    """Value, low and high for each class, never wider than `plain_shares`.

    `guesses` holds, for each line of the audit, what `count` would have had for such a row had the
    audit not asked for it.
    """
    counted = count.shares
    if not count.unlabeled:
        return np.stack([counted] * 3)
    if not audit.known.any():
        return np.stack([counted, np.zeros_like(counted), np.ones_like(counted)])
    trust = _trust(audit, guesses)
    residuals = audit.outcomes - trust * guesses
    extra = audit.shared_noise.sum(axis=0) / audit.rows.sum() ** 2 + trust**2 * count.variance
    mean = np.average(residuals, axis=0, weights=audit.rows * audit.known)
    # Each end takes the unknown rows, and an imagined one, to be as bad for it as they can be. The
    # imagined error shrinks where the model leaves few rows on which it could occur.
    size, surest = (
        audit.rows.sum(),
        np.maximum(guesses.max(axis=0), count.probabilities.max(axis=0)),
    )
    false_alarm = trust * surest * (1 - 1 / (1 + size * counted))
    miss = (1 - trust * guesses.min(axis=0)) * (1 - 1 / (1 + size * (1 - counted)))
    low = -_upper_mean(-residuals, audit.rows, false_alarm, extra)
    high = _upper_mean(residuals + ~audit.known[:, None], audit.rows, miss, extra)
    corrections = np.stack([mean, low, high]) + (trust - 1) * counted
    # The audit's own rows are counted exactly: a finite population's correction.
    left = 1 - audit.counts[0] / count.rows
    unknown = audit.counts[1] / size
    centre = left * corrections[0]
    estimate = counted + centre + np.sqrt(max(left, unknown)) * (corrections - corrections[0])
    return _within(estimate, plain_shares(audit), count, few=audit.counts[0] < _LEAST_LABELS)


def _trust(audit: Audit, guesses: Floats) -> float:
    """The slope of the labels on the guesses: 0 for a useless model, 1 for a calibrated one."""
    guesses, outcomes = guesses[audit.known], audit.outcomes[audit.known]
    centred = guesses - guesses.mean(axis=0)
    slope = ((centred * outcomes).sum() + _PULL) / ((centred**2).sum() + _PULL)
    return float(np.clip(slope, 0, 2))


def _upper_mean(values: Floats, rows: Ints, extreme: Floats, extra_variance: Floats) -> Floats:
    """A high end for each column's mean, as if half a row more had the `extreme` value.

    It is the Bayesian bootstrap's quantile, from three moments by Wilson and Hilferty's cube. So a
    sample that happens to show no error still leaves room for some.
    """
    values, weights = np.vstack([values, extreme]), np.append(rows, _IMAGINED)
    n = weights.sum()
    mean = weights @ values / n
    variance = weights @ (values - mean) ** 2 / (n * (n + 1)) + extra_variance + 1e-18
    third = 2 * weights @ (values - mean) ** 3 / (n * (n + 1) * (n + 2))
    skew = np.clip(third / variance**1.5, 0, 3)
    step = Z / 6 - skew / 36
    return mean + np.sqrt(variance) * 2 * step * (3 + 3 * skew * step + (skew * step) ** 2)


def _within(estimate: Floats, plain: Floats, count: Count, *, few: bool) -> Floats:
    """Keep to what the labels allow, with values that sum to 1, and to the plain width."""
    least = count.labeled / count.rows
    room = count.unlabeled / count.rows
    value, low, high = np.clip(estimate, least, least + room)
    value = least + room * (value - least) / (value - least).sum()
    plain_low, plain_high = np.clip(plain[1:], least, least + room)
    wider = few | (high - low > plain[2] - plain[1])
    low, high = np.where(wider, plain_low, low), np.where(wider, plain_high, high)
    shift = value - np.clip(value, low, high)
    return np.stack([value, np.clip(low + shift, least, value), np.clip(high + shift, value, 1)])
