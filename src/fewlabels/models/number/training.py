"""Training our model of a number, or any regressor, on rows of a pool."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fewlabels._arrays import Floats, Ints, Label
from fewlabels.labels.number_guesses import Notation, as_numbers
from fewlabels.models.number.consensus import fit_consensus, unit_factors
from fewlabels.models.number.guess_model import (
    GuessedNumber,
    Terms,
    fit_mix,
    imitations,
    is_plausible,
)
from fewlabels.models.number.own import Featurized, fit_own, taken
from fewlabels.models.number.regression import fit_constant, fit_regression
from fewlabels.models.number.trained import FittedNumber
from fewlabels.models.number.warp import most_normal
from fewlabels.models.pool_map import map_of
from fewlabels.models.training import Trainer

_MOST_IMITATED = 1_000
_LEAST_TO_CORRECT = 5


class NumberTrainer(Trainer):
    """Fits models whose outputs are a value and the ends of its 90% prediction interval."""

    def _taken(self, model: Any) -> tuple[Any, Any]:
        return taken(model)

    @cached_property
    def uses_features(self) -> bool:
        """A fitted model gets the rows as they are, even if it is one of ours."""
        return self.teacher is None and super().uses_features

    def fit(
        self,
        rows: Ints,
        y: Floats,
        classes: Sequence[Label] = (),
        weights: Floats | None = None,
        *,
        foreseen: Sequence[Label] = (),
    ) -> FittedNumber:
        """Train a new copy of the model. No strategy for a number has training weights."""
        fit = self._fit_labels if self.guesses is None else self._fit_guessed
        estimator, held_out = fit(rows, y)
        model = FittedNumber(estimator)
        model.held_out = held_out
        return model

    def uninformed(self, classes: Sequence[Label]) -> Floats:
        return np.array([0.0, -np.inf, np.inf])

    @cached_property
    def guessed(self) -> tuple[Floats, list[Notation]]:
        """The pool's guesses by row and source, with NaN for a gap, and the sources' notations."""
        assert self.guesses is not None
        return as_numbers(self.guesses)

    def _fit_labels(self, rows: Ints, y: Floats) -> tuple[Any, Floats]:
        """A model without guesses, and its outputs for each row when that row is left out."""
        if self.model is None or not np.ptp(y) or not self.pool.has_features:
            return self._fit_ours(rows, y)
        return fit_own(self._fresh, self._plain_inputs(rows), y, self.seed)

    def _fresh(self) -> Any:
        clones = hasattr(self.model, "get_params")
        return self._seeded(self.model) if clones else deepcopy(self.model)

    def _fit_ours(self, rows: Ints, y: Floats) -> tuple[Any, Floats]:
        pool = self.pool
        if not np.ptp(y) or not pool.has_features:
            return fit_constant(y)
        model, held_out = fit_regression(pool.features[rows], y, map_of(pool), self.seed)
        return model if self.uses_features else Featurized(pool.featurizer, model), held_out

    @cached_property
    def _students(self) -> list[tuple[Any, pd.Series, Floats]]:
        """For each source: a model of some of its guesses, its held-out values, and the guesses."""
        found = []
        for guesses in self.guessed[0].T:
            given = np.random.default_rng(self.seed).permutation(np.flatnonzero(~np.isnan(guesses)))
            rows = np.sort(given[:_MOST_IMITATED])
            y = guesses[rows]
            # A teacher leaves no gaps to fill.
            model, held_out = self._fit_ours(rows, y) if self.teacher is None else fit_constant(y)
            found.append((model, pd.Series(held_out[:, 0], rows), y))
        return found

    def _imitated(self, rows: Ints) -> Floats:
        """What the students say of rows of the pool, without those rows' own guesses."""
        if not len(rows):
            return np.empty((0, len(self._students)))
        values = imitations([model for model, _, _ in self._students], self._plain_inputs(rows))
        own = np.column_stack([held_out.reindex(rows) for _, held_out, _ in self._students])
        return np.where(np.isnan(own), values, own)

    def _fit_guessed(self, rows: Ints, y: Floats) -> tuple[GuessedNumber, Floats]:
        assert self.guesses is not None
        (students, _, samples), guesses = zip(*self._students, strict=True), self.guessed[0][rows]
        students_say = self._imitated(rows)
        factors = unit_factors(np.where(np.isnan(guesses), students_say, guesses), y)
        spread = np.concatenate(
            [y, *(f * sample for f, sample in zip(factors, samples, strict=True))]
        )
        warp = most_normal(spread)
        of_guesses, guessed = fit_consensus(warp, factors, guesses, y)
        of_students, imitated = fit_consensus(warp, factors, students_say, y)
        base = correction = None
        drift = np.zeros((len(y), 1))
        terms, given = Terms(guessed, *np.zeros((2, len(y), 3))), ~np.isnan(guessed)
        if len(y) >= _LEAST_TO_CORRECT:
            base, alone = self._fit_labels(rows, y)
            given = is_plausible(guessed, warp(alone))
            # The correction learns the errors of the very lines that new rows will go through.
            fitted = np.where(given, of_guesses(guesses), of_students(students_say))
            correction, errors = self._fit_ours(rows, warp(y) - fitted)
            terms = Terms(guessed, warp(alone), errors)
            drift = (fitted - np.where(given, guessed, imitated))[:, None]
        without = terms._replace(
            guessed=imitated, correction=terms.correction + drift * ~given[:, None]
        )
        terms = terms._replace(correction=terms.correction + drift)
        mixes = fit_mix(warp, terms.of(given), y[given], spread), fit_mix(warp, without, y, spread)
        held_out = mixes[1](without)
        held_out[given] = mixes[0](terms.of(given))
        sources = self.guesses.names, self.guessed[1], self.teacher, list(students)
        stages = (of_guesses, mixes[0]), (of_students, mixes[1])
        return GuessedNumber(*sources, base, correction, *stages), held_out
