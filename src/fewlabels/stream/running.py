"""Running accuracy and class shares, estimated from the bought labels and their chances.

Every row's guess is known, so only the mistakes among the unlabelled rows need estimating. A few
rare mistakes with large weights can hold most of that total, which a normal interval would miss.
The gamma interval of Fay and Feuer (1997) allows for one more mistake at the largest weight.

Rows that went by before the first label had no guess. They are a stratum of their own, since their
labels say nothing about the mistakes of a model.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from scipy.special import betaincinv, gammaincinv

from fewlabels._arrays import Label
from fewlabels.errors import NoLabelsError
from fewlabels.estimates.estimate import TAIL, Estimate
from fewlabels.stream.engine import Engine


class _Count(NamedTuple):
    """An estimated count of rows, and how far below and above it the truth may be."""

    value: float
    below: float
    above: float


def _guessed(engine: Engine) -> tuple[int, int, int]:
    """The rows that had a guess, how many of them were wanted, and how many have a label."""
    if not engine.count("answered"):
        raise NoLabelsError("No label has come in yet, so there is nothing to estimate from.")
    tallies = engine.model.per_class
    asked = engine.count("asked") - engine.count("blind_asked")
    answered = engine.count("answered") - int(tallies["blind"].sum())
    return int(tallies["guessed"].sum()), asked, answered


def _gamma_quantile(mean: float, variance: float, level: float) -> float:
    if mean < 1e-9 or variance < 1e-9:
        return max(mean, 0.0)
    return float(gammaincinv(mean * mean / variance, level)) * variance / mean


def _mistakes(engine: Engine, tallies: Any, kind: str, most: int) -> _Count:
    """The mistakes of one kind, of which there cannot be more than `most`."""
    _, asked, answered = _guessed(engine)
    if not answered:
        return _Count(0, 0, most)
    # Labels that were asked for and have not come are taken to be like those that have.
    stretch = asked / answered
    known, total = float(tallies[kind].sum()), stretch * float(tallies[f"{kind}_weight"].sum())
    unseen, variance = total - known, stretch**2 * float(tallies[f"{kind}_square"].sum()) - total
    low, high = _gamma_quantile(unseen, variance, TAIL), math.inf
    if least := float(engine.model.control["least_chance"][0]):
        heaviest = min(stretch / least, 1e100)
        variance += heaviest * (heaviest - 1)
        high = _gamma_quantile(unseen + heaviest - 1, variance, 1 - TAIL)
    return _Count(total, unseen - low, max(min(high - unseen, most - total), 0))


def _blind(engine: Engine, number: int, rows: int) -> _Count:
    """The rows of one class among the `rows` that had no guess."""
    tallies = engine.model.per_class
    known, unseen = float(tallies["blind"][number]), rows - float(tallies["blind"].sum())
    if not (unseen and (weight := float(tallies["blind_weight"].sum()))):
        return _Count(known, 0, unseen)
    share = float(tallies["blind_weight"][number]) / weight
    # Clopper and Pearson's interval, for a sample of the size that is as noisy as ours (Kish) and
    # as the unseen rows themselves.
    size = 1 / (float(tallies["blind_square"].sum()) / weight**2 + 1 / unseen)
    hits, others = share * size, (1 - share) * size
    low = float(betaincinv(hits, others + 1, TAIL)) if hits else 0.0
    high = float(betaincinv(hits + 1, others, 1 - TAIL)) if others else 1.0
    return _Count(known + unseen * share, unseen * (share - low), unseen * (high - share))


def _share(count: _Count, rows: int, labels: int) -> Estimate:
    ends = count.value, count.value - count.below, count.value + count.above
    value, low, high = (min(max(x / rows, 0.0), 1.0) for x in ends)
    return Estimate(value=value, low=low, high=high, n=labels)


def accuracy(engine: Engine) -> Estimate:
    """The share of right guesses, among the rows that had one as they went by."""
    rows, _, answered = _guessed(engine)
    if not answered:
        raise NoLabelsError(
            "Every label so far is of a row that went by before there was a model, so no guess "
            "has been checked yet."
        )
    wrong = _mistakes(engine, engine.model.per_class, "missed", rows)
    return _share(_Count(rows - wrong.value, wrong.above, wrong.below), rows, answered)


def prevalence(engine: Engine) -> dict[Label, Estimate]:
    """Each class's share of all rows so far: its guesses, plus misses, less false guesses."""
    rows, guessed_rows, shares = engine.count("seen"), _guessed(engine)[0], {}
    for number, label in enumerate(engine.classes):
        tallies = engine.model.per_class[number : number + 1]
        guessed = int(tallies["guessed"][0])
        missed = _mistakes(engine, tallies, "missed", guessed_rows - guessed)
        false = _mistakes(engine, tallies, "false", guessed)
        blind = _blind(engine, number, rows - guessed_rows)
        shares[label] = _Count(
            blind.value + guessed + missed.value - false.value,
            math.hypot(blind.below, missed.below, false.above),
            math.hypot(blind.above, missed.above, false.below),
        )
    # The counts add up to the rows, but a heavy false guess can take one of them below 0.
    total = sum(max(count.value, 0) for count in shares.values())
    estimates = {}
    for label, count in shares.items():
        value = max(count.value, 0) * rows / total
        low, high = count.value - count.below, count.value + count.above
        count = _Count(value, max(value - low, 0), max(high - value, 0))
        estimates[label] = _share(count, rows, engine.count("answered"))
    return estimates
