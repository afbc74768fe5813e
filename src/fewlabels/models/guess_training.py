"""Fitting a `GuessModel`: its students to a pool's guesses, and its weights to the labels."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax

from fewlabels._arrays import Floats, Ints, Label, Matrix, some
from fewlabels._parallel import one_thread
from fewlabels.features.pool import Pool
from fewlabels.labels.guess_spelling import ClassFinder
from fewlabels.labels.guesses import Guesses
from fewlabels.models.fitted import Fitted
from fewlabels.models.guess_logit import Prior, as_column, posterior_mean
from fewlabels.models.guess_model import (
    CELLS_A_BLOCK,
    GuessedRows,
    GuessModel,
    Student,
    Terms,
    confidence_terms,
    one_hot,
)
from fewlabels.models.guess_ridge import Basis, zero_ridge

_MOST_IMITATED, _MOST_FOR_BASIS = 20_000, 4_000
_FEW_CLASSES = 20
_PRIOR_LABELS = 10
"""What the belief in even errors is worth, in labels for each guessed class."""
_USUAL_CONFIDENCE = 0.8
_SLOPE = 0.7
"""How much of a difference in a machine's stated log odds is usually real."""


class _Belief(NamedTuple):
    """One account of the sources, with its prior probability.

    `trust` scales the prior means of their weights, and `scale` the deviations. `confusion` is the
    deviation of a cell of a confusion matrix. `base` is the mean and deviation of its weight.
    """

    chance: float
    trust: float
    scale: float
    confusion: float
    base: tuple[float, float]


_BELIEFS = (
    _Belief(0.88, 1, 1, 0.3, (0.25, 0.25)),  # Mostly right.
    _Belief(0.08, 1, 1, 1.0, (0.25, 0.25)),  # Mostly right, with strong habits of error.
    _Belief(0.03, 0, 0.05, 0.02, (1, 0.15)),  # Noise.
    _Belief(0.01, 0, 3, 2.0, (1, 0.5)),  # Informative in any way, such as always wrong.
)


class Base(NamedTuple):
    """The model of the labels alone, and its probabilities for each training row without it."""

    model: Fitted
    held_out: Floats


class GuessTrainer:
    """Fits `GuessModel`s for one pool. Students need no labels, so they are fitted once."""

    def __init__(
        self,
        pool: Pool,
        guesses: Guesses,
        teacher: Fitted | None,
        renamed: Callable[[], Mapping[Label, Label]],
        seed: int,
        *,
        raw_rows: bool,
    ) -> None:
        self.pool, self.guesses, self.teacher, self.seed = pool, guesses, teacher, seed
        self._renamed = renamed
        # A teacher leaves no gaps to fill, and its rows need not be fit for our featurizer.
        self._imitate = pool.guesses is not None and pool.has_features
        self._featurizer = pool.featurizer if self._imitate and raw_rows else None
        self._known: dict[str, tuple[GuessModel, Floats]] = {}

    @one_thread()
    def fit(
        self,
        rows: GuessedRows,
        y: Ints,
        weights: Floats | None,
        classes: Sequence[Label],
        base: Base | None,
    ) -> GuessModel:
        """Weigh the terms by the labelled rows, of which there may be none."""
        untrained, popularity = self._untrained(classes)
        model, held_out = replace(untrained, base=base and base.model), None
        if base is not None:
            # Without its only row, a class would be one that the base has not met.
            held_out, alone = base.held_out.copy(), np.bincount(y)[y] == 1
            held_out[alone, y[alone]] = 1 / len(base.model.present)
        terms = model.terms(rows, held_out)
        tables: _Cells | _Patterns
        if len(classes) <= _FEW_CLASSES:
            tables = _Cells(terms.one_hots)
        else:
            tables = _Patterns(terms.one_hots, terms.positions, y, popularity)
        weights = np.ones(len(y)) if weights is None else weights / weights.mean()
        return _weighed(model, terms, y, weights, tables)

    def _untrained(self, classes: Sequence[Label]) -> tuple[GuessModel, Floats]:
        """What the guesses alone decide of a model; and by source and class, the logarithm of the
        number of guesses, less its mean over the rows."""
        renamed = self._renamed()
        if (key := repr([classes, renamed])) not in self._known:
            found, size = self.guesses.positions(ClassFinder(classes, renamed)).T, len(classes)
            counts = np.array([np.bincount(at + 1, minlength=size + 1)[1:] + 1 for at in found])
            usual = np.average(np.log(counts), axis=1, weights=counts, keepdims=True)
            students = [self._student(positions, size) for positions in found if self._imitate]
            pairs = [list(pair) for pair in renamed.items()]
            model = GuessModel(
                self.guesses.names,
                list(classes),
                pairs,
                self.teacher,
                students,
                self._featurizer,
                self._typical(size),
            )
            # A strategy's classes may differ from the delivered model's, so two are kept.
            self._known = dict(list(self._known.items())[-1:])
            self._known[key] = model, np.log(counts) - usual
        return self._known[key]

    def _typical(self, classes: int) -> Floats:
        usual = np.array([_USUAL_CONFIDENCE])
        stated = (column[~np.isnan(column)] for column in self.guesses.confidence.T)
        thinned = (c[:: 1 + len(c) // _MOST_IMITATED] if len(c) else usual for c in stated)
        return np.array([confidence_terms(column, classes).mean(axis=0) for column in thinned])

    def _student(self, positions: Ints, classes: int) -> Student:
        rows = self._sample(np.flatnonzero(positions >= 0), _MOST_IMITATED)
        guessed = positions[rows]
        if len(np.unique(guessed)) < 2:
            ridge = zero_ridge(self.pool.features.shape[1], classes)
            return Student(ridge, 0.0, np.full(classes, -np.log(classes)))
        fit = self._basis.fit(self.pool.features[rows], one_hot(guessed, classes).toarray())
        kept = slice(None, None, 1 + len(rows) * classes // CELLS_A_BLOCK)
        design, y, vague = as_column(fit.held_out[kept]), guessed[kept], np.full(1, 4.0)
        [sharpness] = posterior_mean(design, y, np.ones(len(y)), [Prior(vague, vague)])
        counts = np.bincount(guessed, minlength=classes) + 1
        student = Student(fit.ridge, max(sharpness, 0.0), np.log(counts / counts.sum()))
        student.leverage = pd.Series(fit.leverage, rows)
        return student

    @cached_property
    def _basis(self) -> Basis:
        rows = self._sample(np.arange(len(self.pool)), _MOST_FOR_BASIS)
        return Basis(self.pool.features[rows], self.seed)

    def _sample(self, rows: Ints, most: int) -> Ints:
        return some(rows, most, np.random.default_rng(self.seed))


def _weighed(
    model: GuessModel, terms: Terms, y: Ints, weights: Floats, tables: _Cells | _Patterns
) -> GuessModel:
    """Give the model the posterior means of its weights and of its confusion matrices."""
    priors = [_prior(model, belief, tables) for belief in _BELIEFS]
    found, model.held_out_ = priors[0].mean, np.empty((0, len(model.classes)))
    if len(y):
        design = sparse.hstack([*map(as_column, terms.scores), *tables.columns], format="csr")
        found = posterior_mean(design, y, weights, priors)
        model.held_out_ = softmax((design @ found).reshape(len(y), -1), axis=1)
    model.weights, rest = np.split(found, [len(terms.scores)])
    model.confusions, model.intercept = tables.of(rest)
    return model


def _prior(model: GuessModel, belief: _Belief, tables: _Cells | _Patterns) -> Prior:
    """Means and deviations, in the order of `GuessModel.terms` and then of the tables."""
    classes, scale = len(model.classes), belief.scale
    trust = belief.trust / np.sqrt(len(model.sources))  # Machines tend to err on the same rows.
    pairs = [] if model.base is None else [belief.base]
    for odds, _ in model.typical:
        if model.students:
            pairs.append((0.25 * trust, 0.3 * scale))
        lead = np.log(max(classes - 1, 1)) + max(_SLOPE * odds, 0.5)
        pairs += [(trust * lead, 0.6 * scale), (trust * _SLOPE, 0.3 * scale), (0, scale)]
    mean, deviation = np.array(pairs + tables.prior(belief), float).T
    return Prior(mean, deviation, np.log(belief.chance))


class _Cells:
    """For few classes: each cell of each confusion matrix has a weight, and so has each class."""

    def __init__(self, one_hots: list[Matrix]) -> None:
        self.sources, (rows, self.classes) = len(one_hots), one_hots[0].shape
        given = [*one_hots, np.ones((rows, 1))]
        self.columns = [sparse.kron(guessed, sparse.eye(self.classes)) for guessed in given]

    def prior(self, belief: _Belief) -> list[tuple[float, float]]:
        cells = [(0.0, belief.confusion)] * (self.sources * self.classes**2)
        return cells + [(0.0, 0.3 * min(belief.scale, 1))] * self.classes

    def of(self, weights: Floats) -> tuple[Floats, Floats]:
        lines = weights.reshape(-1, self.classes)
        return lines[:-1].reshape(self.sources, self.classes, self.classes), lines[-1]


class _Patterns:
    """For many classes: a confusion matrix is the weighted sum of two.

    One holds how much more often the labels have shown a cell than even errors would. The other
    holds, on its diagonal, how often the source guesses the class.
    """

    def __init__(self, one_hots: list[Matrix], found: Ints, y: Ints, popularity: Floats) -> None:
        classes = popularity.shape[1]
        self.columns, self._patterns = [], []
        for guessed, positions, popular in zip(one_hots, found.T, popularity, strict=True):
            at = np.flatnonzero(positions >= 0)
            counts = np.zeros((classes, classes), np.float32)
            np.add.at(counts, (positions[at], y[at]), 1)
            right = (counts.trace() + 1) / (len(at) + 2)
            expected = np.full_like(counts, _PRIOR_LABELS * (1 - right) / (classes - 1))
            np.fill_diagonal(expected, _PRIOR_LABELS * right)
            seen = np.log1p(counts / expected)
            held_out, cells = guessed @ seen, (positions[at], y[at])
            held_out[at, y[at]] = np.log1p((counts[cells] - 1) / expected[cells])
            self.columns += [as_column(held_out), as_column(guessed @ sparse.diags(popular))]
            self._patterns.append((seen, popular))

    def prior(self, belief: _Belief) -> list[tuple[float, float]]:
        seen = 0.5 * (belief.scale >= 1), 0.25 * belief.scale
        return [seen, (0.0, 0.3 * belief.scale)] * len(self._patterns)

    def of(self, weights: Floats) -> tuple[Floats, Floats]:
        pairs = zip(weights.reshape(-1, 2), self._patterns, strict=True)
        tables = np.array([a * seen + b * np.diag(popular) for (a, b), (seen, popular) in pairs])
        return tables.astype(np.float32), np.zeros(tables.shape[1])
