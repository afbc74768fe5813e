"""A classifier that weighs machines' guesses against what the labels teach.

A row's logits are a weighted sum of the log-probabilities of the base, which is the model of the
labels alone, and for each source: its guess, scaled by its confidence; a student, which imitates
the source from the features; and a row of its confusion matrix. The model is conditional on the
guesses, so it does not matter that rows were labelled because their guesses looked wrong.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import log_softmax, logit, softmax

from fewlabels._arrays import Data, Floats, Ints, Label, Matrix, blocks
from fewlabels.errors import InputError, examples
from fewlabels.features.pool import take
from fewlabels.features.table import TableEncoder
from fewlabels.labels.guess_spelling import ClassFinder
from fewlabels.labels.guesses import Guesses, check_match, read_guesses
from fewlabels.models.fitted import Fitted
from fewlabels.models.guess_ridge import Ridge
from fewlabels.models.parts import part, require

TEACHER = "your model"
"""The name of the source that a fitted model is."""
CELLS_A_BLOCK = 2**20


@dataclass(frozen=True, eq=False)
class GuessedRows:
    """Rows as the base takes them, with their guesses and, if they are the pool's, positions."""

    X: Data
    guesses: Guesses
    positions: Ints | None = None

    def __len__(self) -> int:
        return len(self.guesses)

    def __getitem__(self, rows: Ints | slice) -> GuessedRows:
        positions = None if self.positions is None else self.positions[rows]
        return GuessedRows(take(self.X, rows), self.guesses[rows], positions)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """The rows alone, for a user's strategy that measures them."""
        return np.asarray(self.X, dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.X.shape


class Terms(NamedTuple):
    """What a `GuessModel` weighs.

    `scores` are each by row and class. `one_hots` are the sources' guesses, with what the student
    expects in a gap, and `positions` their classes by row and source.
    """

    scores: list[Matrix]
    one_hots: list[Matrix]
    positions: Ints


@part("student")
@dataclass(eq=False)
class Student:
    """A regression on one source's one-hot guesses, the factor that makes logits of its scores,
    and the logarithm of each class's share of the guesses."""

    ridge: Ridge
    sharpness: float
    log_shares: Floats

    def __post_init__(self) -> None:
        self.leverage = pd.Series(dtype=float)
        """Of each row of the pool that it learnt from, by position. It is not stored."""

    def log_chances(self, rows: GuessedRows, guessed: Matrix) -> Floats:
        """What the source would guess, judged without the row's own guess."""
        scores = self.ridge(rows.X)
        if rows.positions is not None:
            own = self.leverage.reindex(rows.positions, fill_value=0).to_numpy()[:, None]
            scores = (scores - own * guessed.toarray()) / (1 - own)
        return log_softmax(self.sharpness * scores.clip(-2, 2), axis=1)


@part("guess_model")
@dataclass(eq=False)
class GuessModel:
    """Predicts positions in `classes`, for rows with or without guesses.

    Attributes
    ----------
    classes, renamed
        What guesses are matched with: the classes, and pairs of an old name and its class.
    teacher
        A user's fitted model, which gives the guesses of the source `TEACHER`.
    students
        One for each source, or none if the rows have no features.
    featurizer
        Makes the students' features, where the base takes raw rows.
    typical
        By source, the mean of `confidence_terms`, which stands in for a missing confidence.
    weights, confusions, intercept
        Of `terms`; by source, guessed class and true class; and by class.
    """

    sources: list[str]
    classes: list[Label]
    renamed: list[list[Label]]
    teacher: Fitted | None
    students: list[Student]
    featurizer: TableEncoder | None
    typical: Floats
    base: Fitted | None = None
    weights: Floats | None = None
    confusions: Floats | None = None
    intercept: Floats | None = None

    def __post_init__(self) -> None:
        require(len(self.students) in (0, len(self.sources)), "a source has no student")
        require(self.typical.shape == (len(self.sources), 2), "a source has no confidence")
        self.held_out_: Floats | None = None
        """The training rows' probabilities, whose labels only the few weights have seen."""

    def with_guesses(self, X: Data, guesses: Any = None, confidence: Any = None) -> GuessedRows:
        """New rows, as `predict_proba` takes them with their guesses."""
        return new_rows(X, guesses, confidence, self.sources, self.teacher)

    def predict_proba(self, X: Data) -> Floats:
        """Each class's probability, for `GuessedRows` or for rows alone."""
        rows = X if isinstance(X, GuessedRows) else self.with_guesses(X)
        if rows.positions is None:
            check_match(rows.guesses.numerous(), self.classes, dict(map(tuple, self.renamed)))
        result = np.empty((len(rows), len(self.classes)), np.float32)
        for block in blocks(len(rows), CELLS_A_BLOCK // len(self.classes)):
            some = rows[block]
            base = None if self.base is None else self.base.predict_proba(some.X)
            result[block] = self._chances(self.terms(some, base))
        return result

    @property
    def score_covariance(self) -> Callable[[GuessedRows], Floats]:
        """The base's, where there is one that has it."""
        covariance = self.base.estimator.score_covariance  # type: ignore[union-attr]
        return lambda rows: covariance(rows.X)

    def terms(self, rows: GuessedRows, base: Floats | None) -> Terms:
        """The rows' terms, given the base's probabilities for them."""
        size, found = len(self.classes), rows.guesses.positions(self._finder)
        terms, one_hots = list[Matrix](), list[Matrix]()
        if self.featurizer is not None:
            rows = replace(rows, X=self.featurizer.transform(rows.X))
        if self.base is not None and base is not None:
            met = self.base.present
            terms.append(np.zeros(base.shape, np.float32))
            terms[0][:, met] = np.log(0.99 * len(met) * base[:, met] + 0.01)
        for source, positions in enumerate(found.T):
            guessed = one_hot(positions, size)
            if self.students:
                student = self.students[source]
                expected = student.log_chances(rows, guessed)
                terms.append(expected - student.log_shares)
                if (gaps := positions < 0).any():
                    guessed = guessed + sparse.csr_matrix(np.exp(expected) * gaps[:, None])
            sure = confidence_terms(rows.guesses.confidence[:, source], size) - self.typical[source]
            sure[np.isnan(sure) | (positions < 0)[:, None]] = 0
            terms += [guessed, *(sparse.diags(factor) @ guessed for factor in sure.T)]
            one_hots.append(guessed)
        return Terms(terms, one_hots, found)

    def _chances(self, terms: Terms) -> Floats:
        assert not (self.weights is None or self.confusions is None or self.intercept is None)
        pairs = zip(terms.one_hots, self.confusions, strict=True)
        logits = np.sum([guessed @ table for guessed, table in pairs], axis=0) + self.intercept
        for weight, term in zip(self.weights, terms.scores, strict=True):
            if sparse.issparse(term):
                cells = term.tocoo()
                logits[cells.row, cells.col] += weight * cells.data
            else:
                logits += weight * term
        return softmax(logits, axis=1)

    @cached_property
    def _finder(self) -> ClassFinder:
        return ClassFinder(self.classes, dict(map(tuple, self.renamed)))


def new_rows(
    X: Data, guesses: Any, confidence: Any, sources: list[str], teacher: Fitted | None
) -> GuessedRows:
    """Rows from outside the pool, with whichever of its sources have guesses for them."""
    wanted = sources if teacher is None else sources[:-1]
    given = read_guesses(guesses, confidence, X.shape[0])
    if given is None:
        none = np.empty((X.shape[0], 0), np.float32)
        given = Guesses([], [], none.astype(np.int32), none)
    elif not set(given.names) <= set(wanted):
        if len(given.names) != len(wanted) or set(given.names) & set(wanted):
            raise InputError(
                f"The model learnt from the guesses of {examples(wanted) or 'no source'}; got "
                f"{examples(given.names)}. Give each of them, or name those that you give."
            )
        given = replace(given, names=wanted)
    given = given.of(wanted)
    if teacher is not None:
        given = given.beside(taught(teacher, teachers_answers(teacher, X)))
    return GuessedRows(X, given)


def teachers_answers(teacher: Fitted, X: Data) -> Floats:
    """For each row, the position of the likeliest class, and its probability; or a number."""
    if hasattr(teacher, "values"):
        return teacher.values(X)[:, None]
    if not any(hasattr(teacher.estimator, name) for name in ("predict_proba", "decision_function")):
        at = {label: position for position, label in enumerate(teacher.classes_.tolist())}
        return np.array([(at[label], np.nan) for label in teacher.estimator.predict(X).tolist()])
    chances = teacher.predict_proba(X)
    return np.column_stack([chances.argmax(axis=1), chances.max(axis=1)])


def taught(teacher: Fitted, answers: Floats) -> Guesses:
    """`teachers_answers` as a source."""
    if hasattr(teacher, "values"):
        rows = np.arange(len(answers), dtype=np.int32)[:, None]
        return Guesses([TEACHER], answers[:, 0].tolist(), rows, np.full(rows.shape, np.nan, "f"))
    codes, confidence = answers[:, :1].astype(np.int32), answers[:, 1:].astype(np.float32)
    return Guesses([TEACHER], teacher.classes_.tolist(), codes, confidence)


def confidence_terms(confidence: Floats, classes: int) -> Floats:
    """The log odds, with their tails drawn in since machines overstate them, and the confidence.

    A machine would not name a class that it thought less likely than chance.
    """
    confidence = confidence.astype(float).clip(1 / max(classes, 2), 1 - 1e-4)
    return np.stack([2 * np.arcsinh(logit(confidence) / 2), confidence], axis=-1)


def one_hot(positions: Ints, classes: int) -> Matrix:
    """Sparse, with an empty line for -1."""
    given = positions >= 0
    starts = np.append(0, np.cumsum(given))
    entries = np.ones(starts[-1], np.float32), positions[given], starts
    return sparse.csr_matrix(entries, (len(positions), classes))
