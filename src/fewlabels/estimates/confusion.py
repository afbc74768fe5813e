"""Accuracy, precision, recall, macro-F1 and the confusion matrix, from an audit.

Each function gives value, low and high, stacked along the first axis.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fewlabels._arrays import Bools, Floats
from fewlabels.estimates.audit import Audit
from fewlabels.estimates.estimate import TAIL
from fewlabels.estimates.proportions import proportion

SIMULATIONS = 2_000
# The share of the variance that a confidence is believed to explain, at most.
_MOST_EXPLAINED = 0.4


class Table(NamedTuple):
    """Rows, and their extra variance, by true and predicted class; unknown rows by predicted."""

    counts: Floats
    noise: Floats
    unknown: Floats
    design_effect: float

    @property
    def proportion(self) -> Callable[..., Floats]:
        return partial(proportion, design_effect=self.design_effect)


def either_way(audit: Audit, figure: Callable[[Table], Floats]) -> Floats:
    """A figure whose interval holds whether or not copies have the same label.

    If they do, the model is rightly credited for a copy of a row that it was trained on. If they
    do not, that credit is false. The interval spans both readings, and the value lies midway.
    """
    held = _table(audit, audit.held_out, np.ones(len(audit.rows)))
    one = figure(held)
    if not audit.seen.any():
        return one
    parts = _table(audit, audit.held_out, 1 - audit.seen), _table(audit, audit.kept_in, audit.seen)
    counts, noise, unknown = map(np.add, parts[0][:3], parts[1][:3])
    return spanning(one, figure(Table(counts, noise, unknown, audit.design_effect)))


def spanning(one: Floats, other: Floats) -> Floats:
    """The figure midway between two, with an interval that holds both of theirs."""
    ends = np.minimum(one[1], other[1]), np.maximum(one[2], other[2])
    return np.stack([(one[0] + other[0]) / 2, *ends])


def accuracy(table: Table, luck: tuple[float, float] = (0, 0)) -> Floats:
    """The share of rows that get their true class, corrected for the audit's `luck`."""
    (lucky, explained), rows, unknown = luck, table.counts.sum(), table.unknown.sum()
    right = np.clip(table.counts.trace() - lucky, 0, rows)
    rate = (right + 2) / (rows + 4)
    extra = table.noise.sum() - min(explained, _MOST_EXPLAINED * rows * rate * (1 - rate))
    return table.proportion(right, rows - right, extra, may_hit=unknown, may_miss=unknown)


def precision(table: Table) -> Floats:
    """For each class, the share of the rows predicted as it that belong to it."""
    right, unknown = table.counts.diagonal(), table.unknown
    wrong = table.counts.sum(axis=0) - right
    return table.proportion(
        right, wrong, table.noise.sum(axis=0), may_hit=unknown, may_miss=unknown
    )


def recall(table: Table) -> Floats:
    """For each class, the share of its rows that are predicted as it."""
    right, unknown = table.counts.diagonal(), table.unknown
    missed, others = table.counts.sum(axis=1) - right, unknown.sum() - unknown
    return table.proportion(
        right, missed, table.noise.sum(axis=1), may_hit=unknown, may_miss=others
    )


def cells(table: Table) -> Floats:
    """For each true and predicted class, its share of all rows."""
    others = table.counts.sum() - table.counts
    # A shared label of one class might have been any other, within its predicted class.
    noise = table.noise.sum(axis=0)
    could, all_unknown = table.unknown, table.unknown.sum()
    low = table.proportion(table.counts, others, noise, may_miss=all_unknown)
    high = table.proportion(table.counts, others + all_unknown - could, noise, may_hit=could)
    return np.stack([low[0], low[1], np.maximum(high[2], low[0])])


def macro_f1(table: Table, among: Bools) -> Floats:
    """The mean F1 of the classes marked in `among`, by a Bayesian bootstrap of the table.

    The low end gives every class one imagined error, and the high end half an imagined hit. So a
    class that the audit has not met counts as 0 at one end and as 1 at the other.
    """
    right = table.counts.diagonal()
    wrong = table.counts.sum(axis=0) + table.counts.sum(axis=1) - 2 * right
    # A class that is only ever guessed would score 0 for want of rows, so the value leaves it out.
    if not (met := among & (table.counts.sum(axis=1) > 0)).any():
        return np.array([0.5, 0.0, 1.0])
    value = f1(right, wrong)[met].mean()
    rng = np.random.default_rng(0)
    hits, errors = np.zeros((2, SIMULATIONS, len(right)))
    for true, guess in np.argwhere(table.counts):
        count = table.counts[true, guess]
        scale = table.design_effect + table.noise[true, guess] / count
        mass = rng.gamma(count / scale, scale, SIMULATIONS)
        if true == guess:
            hits[:, true] += mass
        else:
            errors[:, [true, guess]] += mass[:, None]
    missed = worst_misses(right, wrong + table.unknown, among, round(table.unknown.sum()))
    low = f1(hits, errors + rng.gamma(1 + table.unknown + missed, size=hits.shape))
    high = f1(hits + rng.gamma(0.5 + table.unknown, size=hits.shape), errors)
    low, high = (scores[:, among].mean(axis=1) for scores in (low, high))
    ends = np.quantile(low, TAIL), np.quantile(high, 1 - TAIL)
    return np.array([value, min(value, ends[0]), max(value, ends[1])])


def f1(right: Floats, wrong: Floats) -> Floats:
    """From the hits, and the misses and false alarms together."""
    return 2 * right / np.maximum(2 * right + wrong, 1e-300)


def worst_misses(right: Floats, wrong: Floats, among: Bools, unknown: int) -> Floats:
    """Give unknown rows, one by one, to the class whose F1 a missed row lowers most."""
    missed = np.zeros(len(right))
    for _ in range(unknown):
        loss = f1(right, wrong + missed) - f1(right, wrong + missed + 1)
        missed[np.argmax(loss * among)] += 1
    return missed


def _table(audit: Audit, probabilities: Floats, parts: Floats) -> Table:
    classes, known = probabilities.shape[1], audit.known
    guesses = probabilities.argmax(axis=1)
    place = audit.truth[known] * classes + guesses[known]
    noise = (audit.shared_noise * audit.outcomes).sum(axis=1)
    rows = audit.rows * parts
    counts, noise = (
        np.bincount(place, values[known], classes**2).reshape(classes, classes)
        for values in (rows, noise * parts)
    )
    unknown = np.bincount(guesses[~known], rows[~known], classes)
    return Table(
        counts.astype(float), noise.astype(float), unknown.astype(float), audit.design_effect
    )
