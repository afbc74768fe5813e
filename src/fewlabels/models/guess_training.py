"""Fitting a `GuessModel`: its students to a pool's guesses, and its weights to the labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from fewlabels._arrays import Floats, Ints, Label, Matrix
from fewlabels._parallel import one_thread
from fewlabels.features.pool import Pool
from fewlabels.labels.guesses import ClassFinder, Guesses
from fewlabels.models.fitted import Fitted
from fewlabels.models.guess_logit import Prior, as_column, posterior_mean
from fewlabels.models.guess_model import (
    CELLS_A_BLOCK,
    GuessedRows,
    GuessModel,
    Student,
    confidence_terms,
    one_hot,
)
from fewlabels.models.guess_ridge import Basis, Ridge

_MOST_IMITATED, _MOST_FOR_BASIS = 20_000, 4_000
_MOST_CONFUSED_CLASSES = 20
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


class GuessTrainer:
    """Fits `GuessModel`s for one pool. Students need no labels, so they are fitted once."""

    def __init__(
        self, pool: Pool, guesses: Guesses, teacher: Fitted | None, seed: int, *, imitate: bool
    ) -> None:
        self.pool, self.guesses, self.teacher, self.seed = pool, guesses, teacher, seed
        self._imitate = imitate
        self._untrained: dict[str, GuessModel] = {}

    def beside(self, rows: Ints) -> tuple[Guesses, Ints]:
        """What `GuessedRows` holds of rows of the pool, beside the rows themselves."""
        return self.guesses[rows], rows

    def untrained(self, classes: Sequence[Label], renamed: Mapping[Label, Label]) -> GuessModel:
        """What the guesses alone decide of a model."""
        if (key := repr([classes, renamed])) not in self._untrained:
            # A strategy's classes may differ from the delivered model's, so two are kept.
            self._untrained = dict(list(self._untrained.items())[-1:])
            self._untrained[key] = GuessModel(
                self.guesses.names,
                list(classes),
                [list(pair) for pair in renamed.items()],
                self.teacher,
                self._students(ClassFinder(classes, renamed), len(classes)),
                self._typical(len(classes)),
            )
        return self._untrained[key]

    def _typical(self, classes: int) -> Floats:
        usual = np.array([_USUAL_CONFIDENCE])
        stated = (column[~np.isnan(column)] for column in self.guesses.confidence.T)
        some = (c[:: 1 + len(c) // _MOST_IMITATED] if len(c) else usual for c in stated)
        return np.array([confidence_terms(column, classes).mean(axis=0) for column in some])

    @one_thread()
    def _students(self, finder: ClassFinder, classes: int) -> list[Student]:
        if not self._imitate:
            return []
        students = []
        for positions in self.guesses.positions(finder).T:
            rows = self._sample(np.flatnonzero(positions >= 0), _MOST_IMITATED)
            student, leverage = _student(
                self._basis, self.pool.features[rows], positions[rows], classes
            )
            student.leverage = pd.Series(leverage, rows)
            students.append(student)
        return students

    @cached_property
    def _basis(self) -> Basis:
        rows = self._sample(np.arange(len(self.pool)), _MOST_FOR_BASIS)
        return Basis(self.pool.features[rows], self.seed)

    def _sample(self, rows: Ints, most: int) -> Ints:
        if len(rows) <= most:
            return rows
        return np.sort(np.random.default_rng(self.seed).choice(rows, most, replace=False))


def _student(basis: Basis, X: Matrix, guessed: Ints, classes: int) -> tuple[Student, Floats]:
    """A student of the guessed classes, and each row's leverage."""
    counts = np.bincount(guessed, minlength=classes) + 1
    if len(np.unique(guessed)) < 2:
        flat, none = np.zeros((X.shape[1], classes), np.float32), np.zeros((X.shape[1], 0))
        ridge = Ridge(flat, none, flat[:0], np.zeros(classes))
        return Student(ridge, 0.0, np.full(classes, -np.log(classes))), np.zeros(len(guessed))
    fit = basis.fit(X, one_hot(guessed, classes).toarray())
    some = slice(None, None, 1 + len(guessed) * classes // CELLS_A_BLOCK)
    design, y, vague = as_column(fit.held_out[some]), guessed[some], np.full(1, 4.0)
    [sharpness] = posterior_mean(design, y, np.ones(len(y)), [Prior(vague, vague)])
    return Student(fit.ridge, max(sharpness, 0.0), np.log(counts / counts.sum())), fit.leverage


@one_thread()
def trained(
    model: GuessModel,
    rows: GuessedRows | None,
    y: Ints,
    weights: Floats | None,
    base: Fitted | None,
    held_out: Floats | None,
) -> GuessModel:
    """Weigh the terms by the labelled rows. `held_out` is the base's view of each without it."""
    model = replace(model, base=base)
    classes, sources = len(model.classes), len(model.sources)
    confused = classes <= _MOST_CONFUSED_CLASSES
    priors = [_prior(model, belief, confused=confused) for belief in _BELIEFS]
    found, terms = priors[0].mean, None
    if rows is not None:
        terms = model.terms(rows, held_out)
        columns = [as_column(term) for term in terms[0]]
        if confused:
            given = [*terms[1], np.ones((len(y), 1))]
            columns += [sparse.kron(guessed, sparse.eye(classes)) for guessed in given]
        weights = np.ones(len(y)) if weights is None else weights / weights.mean()
        found = posterior_mean(sparse.hstack(columns, format="csr"), y, weights, priors)
    model.weights = found
    if confused:
        model.weights, cells = np.split(found, [-(sources * classes + 1) * classes])
        model.confusions = cells[:-classes].reshape(sources, classes, classes)
        model.intercept = cells[-classes:]
    model.held_out_ = model.chances(*terms) if terms else np.empty((0, classes))
    return model


def _prior(model: GuessModel, belief: _Belief, *, confused: bool) -> Prior:
    """Means and deviations, in the order of `GuessModel.terms` and then of the tables."""
    classes, sources, scale = len(model.classes), len(model.sources), belief.scale
    trust = belief.trust / np.sqrt(sources)  # Machines tend to err on the same rows.
    pairs = [] if model.base is None else [belief.base]
    for odds, _ in model.typical:
        if model.students:
            pairs.append((0.25 * trust, 0.3 * scale))
        lead = np.log(max(classes - 1, 1)) + max(_SLOPE * odds, 0.5)
        pairs += [(trust * lead, 0.6 * scale), (trust * _SLOPE, 0.3 * scale), (0, scale)]
    if confused:
        pairs += [(0, belief.confusion)] * (sources * classes**2)
        pairs += [(0, 0.3 * min(scale, 1))] * classes
    mean, deviation = np.array(pairs, float).T
    return Prior(mean, deviation, np.log(belief.chance))
