"""A model of a number that weighs machines' guesses against what the labels teach.

In the warped target, a row's value mixes that of the base, which is the model of the labels alone,
with the sources' consensus and a model of the consensus's errors. Where no source has a guess,
students that imitate them from the features stand in. The mix goes by held-out errors, so
guesses that are of no use get no weight.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fewlabels._arrays import Data, Floats
from fewlabels.features.pool import take
from fewlabels.labels.number_guesses import Notation, as_numbers, check_confidence
from fewlabels.models.guess_model import GuessedRows, new_rows
from fewlabels.models.number.band import Band, fit_band
from fewlabels.models.number.consensus import Consensus
from fewlabels.models.number.warp import Warp
from fewlabels.models.parts import part, require

_LEAST_TO_WEIGH = 5
_WILD = 2.0
"""A guess is a gap if it lies so many widths of the base's interval outside that interval."""
_PRIOR_COSTS = 3.0, 6.0
"""Of the base and of the correction, in nats, as their held-out errors flatter them."""
_GRID = np.array([(base, (1 - base) * t) for base in np.linspace(0, 1, 11) for t in (0, 0.5, 1)])


class Terms(NamedTuple):
    """For some rows, in the warped target: the consensus, and the two models' outputs."""

    guessed: Floats
    base: Floats
    correction: Floats

    def of(self, rows: Any) -> Terms:
        return Terms(*(term[rows] for term in self))

    def mixed(self, base: Floats, correction: Floats) -> Floats:
        """The value, for these weights of the base and of the correction."""
        return (
            self.guessed
            + base * (self.base[:, 0] - self.guessed)
            + correction * self.correction[:, 0]
        )

    def widths(self, base: float) -> Floats:
        """How unsure the two models are."""
        return base * np.ptp(self.base, axis=1) + (1 - base) * np.ptp(self.correction, axis=1)


@part("mix")
@dataclass(frozen=True, eq=False)
class Mix:
    """The weights of the base and of the correction, and the band around the result.

    A row's deviation is 1 plus the models' interval widths times `per_width`.
    """

    weights: Floats
    per_width: float
    band: Band

    def __call__(self, terms: Terms) -> Floats:
        deviation = 1 + self.per_width * terms.widths(self.weights[0])
        return self.band(terms.mixed(*self.weights), deviation)


def fit_mix(warp: Warp, terms: Terms, y: Floats, spread: Floats) -> Mix:
    """From held-out `terms`. Until there are a few labels, the band is as wide as `spread`."""
    if len(y) < _LEAST_TO_WEIGH:
        middle = np.full(len(spread), np.median(warp(spread)))
        return Mix(np.zeros(2), 0.0, fit_band(warp, spread, middle, shifted=False))
    errors = np.abs(terms.mixed(*_GRID.T[:, :, None]) - warp(y)).mean(axis=1)
    # The posterior mean, with Laplace errors.
    costs = len(y) * np.log(errors + 1e-12) + np.sqrt(_GRID) @ _PRIOR_COSTS
    weights = np.average(_GRID, axis=0, weights=np.exp(costs.min() - costs))
    widths = terms.widths(weights[0])
    per_width = 3 / float(widths.mean()) if widths.any() else 0.0
    deviation = 1 + per_width * widths
    # The two models' held-out residuals flatter by about so many parameters.
    tuned = np.sqrt(len(y)) / 2
    return Mix(weights, per_width, fit_band(warp, y, terms.mixed(*weights), deviation, tuned=tuned))


def is_plausible(guessed: Floats, base: Floats) -> Any:
    """Which warped guesses are given, and not wild beside the base's warped outputs."""
    widths = np.ptp(base, axis=1)
    reach = _WILD * np.maximum(widths, 1)
    return (guessed >= base[:, 1] - reach) & (guessed <= base[:, 2] + reach)


@part("number_guess_model")
@dataclass(frozen=True, eq=False)
class GuessedNumber:
    """Gives `[value, low, high]`, for rows with or without guesses.

    Attributes
    ----------
    teacher, students
        The fitted model that is the last source, if any; and a model that imitates each source.
    base, correction
        The models of the labels and of the consensus's warped errors, once there are labels.
    of_guesses, of_students
        The consensus and the mix for rows that have a guess, and for those that have none.
    """

    sources: list[str]
    notations: list[Notation]
    teacher: Any
    students: list[Any]
    base: Any
    correction: Any
    of_guesses: tuple[Consensus, Mix]
    of_students: tuple[Consensus, Mix]

    def __post_init__(self) -> None:
        require(len(self.sources) == len(self.notations) == len(self.students), "sources differ")

    def with_guesses(self, X: Data, guesses: Any = None, confidence: Any = None) -> GuessedRows:
        """New rows, as `outputs` takes them with their guesses."""
        return new_rows(X, guesses, confidence, self.sources, self.teacher)

    def outputs(self, X: Data) -> Floats:
        """For `GuessedRows`, or for rows alone."""
        rows = X if isinstance(X, GuessedRows) else self.with_guesses(X)
        check_confidence(rows.guesses)
        consensus, mix = self.of_guesses
        guessed = consensus(as_numbers(rows.guesses, self.notations)[0])
        base: Floats = np.zeros((len(rows), 3))
        correction = base
        given = ~np.isnan(guessed)
        if self.base is not None:
            base, correction = (
                consensus.warp(self.base.outputs(rows.X)),
                self.correction.outputs(rows.X),
            )
            given = is_plausible(guessed, base)
        terms, result = Terms(guessed, base, correction), np.empty((len(rows), 3))
        result[given] = mix(terms.of(given))
        if len(gaps := np.flatnonzero(~given)):
            consensus, mix = self.of_students
            imitated = consensus(imitations(self.students, take(rows.X, gaps)))
            result[gaps] = mix(terms.of(gaps)._replace(guessed=imitated))
        return result

    @property
    def covariance(self) -> Callable[[GuessedRows], Floats]:
        """That of whichever model weighs more, where it has one."""
        leading = self.base if self.of_guesses[1].weights[0] > 0.5 else self.correction
        covariance = leading.covariance
        return lambda rows: covariance(rows.X)


def imitations(students: list[Any], X: Data) -> Floats:
    """By row and source, what the source would likely guess."""
    return np.column_stack([student.outputs(X)[:, 0] for student in students])
