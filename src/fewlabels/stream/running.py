"""Running accuracy and class shares, estimated from the bought labels and their chances.

Both come down to a count of mistakes. A few rare mistakes with large weights can hold most of it,
which a normal interval would miss. The gamma interval of Fay and Feuer (1997) allows for one more
mistake at the largest weight.

A wanted row that was passed over or given up is unknown: people leave out the hard rows, so the
intervals allow for any label on it. The rows after the last one answered are merely waiting.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv, gammaincinv

from fewlabels._arrays import Label
from fewlabels.errors import NoLabelsError
from fewlabels.estimates.estimate import TAIL, Estimate
from fewlabels.estimates.proportions import proportion
from fewlabels.stream.live import LiveStream
from fewlabels.stream.order import Runs

_FEWEST_LABELS, _CHANGE_ERRORS = 32, 2.5


class _Count(NamedTuple):
    """An estimated count of rows, and how far below and above it the truth may be."""

    value: float
    below: float
    above: float


def _sums(chances: Any) -> Any:
    """The number of some wanted rows, and the sums of their weights and of the squares of those."""
    weights = 1 / np.asarray(chances, float)
    return np.array([len(weights), weights.sum(), weights @ weights])


def _tallied(tallies: Any, kind: str) -> Any:
    return np.array([tallies[kind + ending].sum() for ending in ("", "_weight", "_square")])


def _gamma_quantile(mean: float, variance: float, level: float) -> float:
    if mean < 1e-9 or variance < 1e-9:
        return max(mean, 0.0)
    return float(gammaincinv(mean * mean / variance, level)) * variance / mean


def _heaviest(live: LiveStream) -> float:
    return 1 / max(float(live.engine.model.control["least_chance"][0]), 1e-100)


def _share(count: _Count, rows: int, **about: Any) -> Estimate:
    ends = count.value, count.value - count.below, count.value + count.above
    value, low, high = (min(max(float(x) / rows, 0.0), 1.0) for x in ends)
    return Estimate(value, low, high, **about)


def _check_answered(live: LiveStream) -> None:
    if not live.engine.count("answered"):
        raise NoLabelsError("No label has come in yet, so there is nothing to estimate from.")


def accuracy(live: LiveStream, *, time_ordered: bool = False) -> Estimate:
    """The present model's accuracy on rows like the recent ones.

    Each label is compared with the model's prediction just before it was learned.
    """
    _check_answered(live)
    engine, history = live.engine, live.engine.history()
    labeled = np.flatnonzero(history["label"] >= 0)
    if not len(labeled):
        return _accuracy_so_far(live)
    history = history[: labeled[-1] + 1]
    if not time_ordered:
        engine.order().refuse_if_sorted(
            "No accuracy can be given. Shuffle them or, if that is their order in time, say so "
            "with time_ordered=True or --time-ordered."
        )
    # The answers for a sorted block are shuffled to be learned, but its last rows are of one class.
    if time_ordered or not Runs.of(history["label"][labeled].tolist()).sorted():
        history = history[-_since_change(history) :]
    first, last, known = history["row"][0], history["row"][-1], history["label"] >= 0
    n, blank = int(known.sum()), _sums(history["chance"][~known])
    wrong, blind = _wrong(history), engine.count("seen") - engine.model.per_class["guessed"].sum()
    if last < blind and engine.settings.rule in ("margin", "uniform"):
        # Before any label these rules choose without a look at the row: a uniform sample.
        error, low, high = proportion(wrong[0], n - wrong[0], may_hit=blank[0], may_miss=blank[0])
    else:
        rows, heaviest = last - first + 1, _heaviest(live)
        worst = wrong + blank + [1, heaviest, heaviest**2]
        error, low = (
            wrong[1] * len(history) / n / rows,
            _gamma_quantile(wrong[1], wrong[2], TAIL) / rows,
        )
        high = max(_gamma_quantile(worst[1], worst[2], 1 - TAIL) / rows, error)
    # The model has learned more since, and its error may fall with the root of the labels.
    low *= math.sqrt(1 - n / 2 / engine.count("answered"))
    about = f"today's model on rows like the recent ones ({first:,} to {last:,})"
    right = _Count(1 - error, high - error, error - low)
    return _share(right, 1, n=n, unknown=int(blank[0]), describes=about)


def _wrong(history: Any) -> Any:
    return _sums(
        history["chance"][(history["label"] >= 0) & (history["label"] != history["predicted"])]
    )


def _since_change(history: Any) -> int:
    """How many wanted rows to go by: the later half, or fewer if the error has changed in it."""
    size = most = max(len(history) // 2, min(len(history), _FEWEST_LABELS))
    while (size := size * 2 // 3) >= _FEWEST_LABELS:
        parts = history[-most:-size], history[-size:]
        rows = np.array([part["row"][-1] - part["row"][0] + 1.0 for part in parts])
        _, weights, squares = np.transpose([_wrong(part) for part in parts])
        # A short stretch often lacks the rare heavy mistakes, so its own variance is too small.
        pooled = squares.sum() / rows.sum() * (1 / rows).sum()
        variance = max(pooled, (squares / rows**2).sum())
        if abs(np.diff(weights / rows)[0]) > _CHANGE_ERRORS * math.sqrt(variance):
            most = size
    return most


def _accuracy_so_far(live: LiveStream) -> Estimate:
    """For a state with no recent label on record, such as one of format 1."""
    tallies = _Tallies(live)
    if not tallies.answered:
        raise NoLabelsError("No prediction has been checked against a label yet.")
    wrong = tallies.mistakes(_tallied(tallies.each, "missed"), tallies.blank.sum(0), tallies.rows)
    right = _Count(tallies.rows - wrong.value, wrong.above, wrong.below)
    about = "the guesses made for all rows so far"
    return _share(right, tallies.rows, n=tallies.answered, describes=about)


class _Tallies:
    """The wanted rows of the whole stream.

    Blind rows went by before the first label. They had no guess, so they are their own stratum.
    """

    def __init__(self, live: LiveStream) -> None:
        engine = live.engine
        self.each, self.heaviest = engine.model.per_class, _heaviest(live)
        self.rows, blind = int(self.each["guessed"].sum()), int(self.each["blind"].sum())
        self.asked = engine.count("asked") - engine.count("blind_asked")
        self.answered = engine.count("answered") - blind
        self.blind_blank, self.waiting = engine.count("blind_asked") - blind, 0
        # The unknown rows, by the class that was guessed for them.
        self.blank = np.array([_tallied(each, "open") for each in self.each])
        for row, (_, guess, chance) in reversed(live.waiting.items()):
            if row < engine.count("answered_until"):
                break
            if guess < 0:
                self.blind_blank -= 1
            else:
                self.blank[guess] -= _sums([chance])
                self.waiting += 1
        self.blank[self.blank[:, 0] < 1] = 0
        self.unknown = int(self.blank[:, 0].sum()) + self.blind_blank

    def mistakes(self, found: Any, blank: Any, most: int) -> _Count:
        """The mistakes of one kind: those `found`, perhaps the `blank` rows, and at `most`."""
        if not self.answered:
            return _Count(0, 0, most)
        # The rows that still wait are taken to be like the earlier ones.
        stretch = self.asked / (self.asked - self.waiting)

        def bound(sums: Any, level: float) -> float:
            count, weight, square = sums * [1, stretch, stretch**2]
            return float(count + _gamma_quantile(weight - count, square - weight, level))

        value = float(found[1]) * self.asked / self.answered
        high = bound(found + blank + [1, self.heaviest, self.heaviest**2], 1 - TAIL) - 1
        return _Count(value, max(value - bound(found, TAIL), 0), max(min(high, most) - value, 0))

    def blind(self, number: int, rows: int) -> _Count:
        """The rows of one class among the `rows` that had no guess."""
        labels, weight, square = _tallied(self.each, "blind")
        known, unseen = float(self.each["blind"][number]), rows - labels
        if not (unseen and weight):
            return _Count(known, 0, unseen)
        share = float(self.each["blind_weight"][number]) / weight
        # Clopper and Pearson's interval, for a sample of the size that is as noisy as ours (Kish)
        # and as the unseen rows themselves.
        size = 1 / (square / weight**2 + 1 / unseen)
        hits, others = share * size, (1 - share) * size
        blank = min(self.blind_blank / (self.blind_blank + labels) * rows / unseen, 1)
        low = (float(betaincinv(hits, others + 1, TAIL)) if hits else 0.0) * (1 - blank)
        high = 1 - (float(betaincinv(others, hits + 1, TAIL)) if others else 0.0) * (1 - blank)
        return _Count(known + unseen * share, unseen * (share - low), unseen * (high - share))


def prevalence(live: LiveStream) -> dict[Label, Estimate]:
    """Each class's share of all rows so far: its guesses, plus misses, less false guesses."""
    _check_answered(live)
    engine, tallies, shares = live.engine, _Tallies(live), {}
    rows, blank = engine.count("seen"), tallies.blank.sum(axis=0)
    for number, label in enumerate(engine.classes):
        own, own_blank = tallies.each[number], tallies.blank[number]
        guessed = int(own["guessed"])
        missed = tallies.mistakes(
            _tallied(own, "missed"), blank - own_blank, tallies.rows - guessed
        )
        false = tallies.mistakes(_tallied(own, "false"), own_blank, guessed)
        blind = tallies.blind(number, rows - tallies.rows)
        # Sampling errors partly cancel, but what unknown rows may hide adds up.
        combined = (lambda *parts: sum(parts)) if tallies.unknown else math.hypot
        shares[label] = _Count(
            blind.value + guessed + missed.value - false.value,
            combined(blind.below, missed.below, false.above),
            combined(blind.above, missed.above, false.below),
        )
    # The counts add up to the rows, but a heavy false guess can take one of them below 0.
    total = sum(max(count.value, 0) for count in shares.values())
    about = {"n": engine.count("answered"), "unknown": tallies.unknown}
    estimates = {}
    for label, count in shares.items():
        value = max(count.value, 0) * rows / total
        low, high = count.value - count.below, count.value + count.above
        count = _Count(value, max(value - low, 0), max(high - value, 0))
        estimates[label] = _share(count, rows, **about, describes="all rows so far")
    return estimates
