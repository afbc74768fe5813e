"""Running accuracy and class shares, estimated from the bought labels and their chances.

Every row's guess is known, so only the mistakes among the unlabelled rows need estimating. A few
rare mistakes with large weights can hold most of that total, which a normal interval would miss.
The gamma interval of Fay and Feuer (1997) allows for one more mistake at the largest weight.
"""

from __future__ import annotations

import math
from typing import Any

from scipy.special import gammaincinv

from fewlabels.arrays import Label
from fewlabels.errors import NoLabelsError
from fewlabels.estimates.estimate import Estimate
from fewlabels.stream.engine import Engine


def _gamma_quantile(mean: float, variance: float, level: float) -> float:
    if mean < 1e-9 or variance < 1e-9:
        return max(mean, 0.0)
    return float(gammaincinv(mean * mean / variance, level)) * variance / mean


def _mistakes(engine: Engine, tallies: Any, kind: str) -> tuple[float, float, float]:
    """An estimated count of mistakes, and how far below and above it the truth may be."""
    if not engine.count("answered"):
        raise NoLabelsError("No label has come in yet, so there is nothing to estimate from.")
    # Labels that were asked for and have not come are taken to be like those that have.
    stretch = engine.count("asked") / engine.count("answered")
    known, total = float(tallies[kind].sum()), stretch * float(tallies[f"{kind}_weight"].sum())
    unseen, variance = total - known, stretch**2 * float(tallies[f"{kind}_square"].sum()) - total
    low = _gamma_quantile(unseen, variance, 0.025)
    high = float(engine.count("seen"))
    if least := float(engine.model.control["least_chance"][0]):
        heaviest = min(stretch / least, 1e100)
        high = _gamma_quantile(unseen + heaviest - 1, variance + heaviest * (heaviest - 1), 0.975)
    return total, unseen - low, high - unseen


def _share(engine: Engine, count: float, below: float, above: float) -> Estimate:
    rows = engine.count("seen")
    value, low, high = (min(max(x / rows, 0.0), 1.0) for x in (count, count - below, count + above))
    return Estimate(value=value, low=low, high=high, n=engine.count("answered"))


def accuracy(engine: Engine) -> Estimate:
    """The share of all rows so far that were guessed right as they went by."""
    wrong, fewer, more = _mistakes(engine, engine.model.per_class, "missed")
    return _share(engine, engine.count("seen") - wrong, more, fewer)


def prevalence(engine: Engine) -> dict[Label, Estimate]:
    """Each class's share of all rows so far: its guesses, plus misses, less false guesses."""
    shares = {}
    for number, label in enumerate(engine.classes):
        tallies = engine.model.per_class[number : number + 1]
        missed, fewer_missed, more_missed = _mistakes(engine, tallies, "missed")
        false, fewer_false, more_false = _mistakes(engine, tallies, "false")
        shares[label] = _share(
            engine,
            int(tallies["guessed"][0]) + missed - false,
            math.hypot(fewer_missed, more_false),
            math.hypot(more_missed, fewer_false),
        )
    return shares
