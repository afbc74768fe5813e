"""Machines' lists of tags as terms of the model, beside those that the labels teach.

Each source gives three: its guess, how sure it is, and a student, which imitates it from the
features and so also fills its gaps.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from fewlabels._arrays import Data, Floats, Ints, Label, Matrix
from fewlabels.features.pool import Pool
from fewlabels.features.table import TableEncoder
from fewlabels.labels.guesses import Guesses
from fewlabels.labels.tag_guesses import TagFinder, check_lists, listed_guesses
from fewlabels.models.guess_model import GuessedRows, confidence_terms, new_rows
from fewlabels.models.guess_ridge import Basis, Ridge, zero_ridge
from fewlabels.models.parts import part, require
from fewlabels.models.tags.stacking import Prior, chances, stack

_MOST_IMITATED, _MOST_FOR_BASIS = 10_000, 4_000
_TRUST = 0.8
"""How much of a tag's chance its guess decides before any label. Its share decides the rest."""
_KNEE = 0.1


@part("tag_student")
@dataclass(eq=False)
class Student:
    """A regression on one source's guesses, and the weights that make chances of its scores."""

    ridge: Ridge
    weights: Floats

    def __post_init__(self) -> None:
        self.leverage = pd.Series(dtype=float)
        """Of each row of the pool that it learnt from, by position. It is not stored."""

    def expected(self, X: Matrix, positions: Ints | None, given: Floats) -> Floats:
        """The chance that the source gives each tag, judged without the row's own guess."""
        scores = self.ridge(X)
        if positions is not None:
            own = self.leverage.reindex(positions, fill_value=0).to_numpy(np.float32)[:, None]
            scores = (scores - own * given) / (1 - own)
        return chances([np.arcsinh(scores / _KNEE)], self.weights)


@part("tag_sources")
@dataclass(eq=False)
class Sources:
    """What the pool's guesses say without any label.

    Attributes
    ----------
    tags, renamed
        What guesses are matched with: the tags, and pairs of an old name and its tag.
    shares, typical
        By source: how often it gives each tag, and the mean log odds of its confidence.
    students, featurizer
        One for each source, if the rows have features; and what makes those of raw rows.
    """

    names: list[str]
    tags: list[Label]
    renamed: list[list[Label]]
    shares: Floats
    typical: Floats
    students: list[Student]
    featurizer: TableEncoder | None

    def __post_init__(self) -> None:
        require(self.shares.shape == (len(self.names), len(self.tags)), "a tag has no share")
        require(len(self.students) in (0, len(self.names)), "a source has no student")

    @property
    def usual(self) -> float:
        """The share of the rows that a typical tag is guessed for."""
        return float(np.clip(self.shares.sum() / max(self.shares.size, 1), 1e-4, 1 - 1e-4))

    @property
    def priors(self) -> list[Prior]:
        """In the order of `terms`. Machines tend to err on the same rows, so each counts less."""
        trust = len(self.names) ** -0.5
        each = [Prior(trust, 0.6, 0.1), Prior(0.7 * trust, 0.4, 0.05), Prior(0.2 * trust, 0.3, 0.1)]
        return each[: 2 + bool(self.students)] * len(self.names)

    def with_guesses(self, X: Data, guesses: Any = None, confidence: Any = None) -> GuessedRows:
        """New rows with their guesses, if they have any."""
        return new_rows(X, listed_guesses(guesses), confidence, self.names, None)

    def terms(self, rows: GuessedRows) -> list[Floats]:
        """Each has a number for every row and tag. A tag that a source never gives has 0."""
        if rows.positions is None:
            check_lists(rows.guesses.numerous(), self._finder)
        X = rows.X if self.featurizer is None else self.featurizer.transform(rows.X)
        terms = []
        for source, shares in enumerate(self.shares.astype(np.float32)):
            given, sure = self._finder.marks(rows.guesses, source)
            gap, given = np.isnan(given), np.nan_to_num(given)
            expected = shares
            if self.students:
                expected = self.students[source].expected(X, rows.positions, given)
            odds = np.nan_to_num(confidence_terms(sure, 2)[..., 0] - self.typical[source])
            own = [
                self._log_odds(np.where(gap, expected, given), shares) - logit(self.usual),
                odds * (2 * given - 1),
            ]
            if self.students:
                own.append(self._log_odds(expected, shares) - self._log_odds(shares, shares))
            terms += [term * (shares > 0) for term in own]
        return terms

    def _log_odds(self, guess: Floats, shares: Floats) -> Floats:
        shares = shares.clip(self.usual / 4, 1 - (1 - self.usual) / 4)
        return logit(_TRUST * guess + (1 - _TRUST) * shares)

    @cached_property
    def _finder(self) -> TagFinder:
        return TagFinder(self.tags, dict(map(tuple, self.renamed)))


class SourceReader:
    """Makes the `Sources` of one pool. They need no labels, so each list of tags is read once."""

    def __init__(self, pool: Pool, guesses: Guesses, seed: int, *, raw_rows: bool) -> None:
        self.pool, self.guesses, self.seed = pool, guesses, seed
        self._featurizer = pool.featurizer if pool.has_features and raw_rows else None
        self._known: dict[str, Sources] = {}

    def __call__(self, tags: Sequence[Label], renamed: Mapping[Label, Label]) -> Sources:
        if (key := repr([tags, renamed])) not in self._known:
            # A strategy's tags may differ from the delivered model's, so two are kept.
            self._known = dict(list(self._known.items())[-1:]) | {key: self._read(tags, renamed)}
        return self._known[key]

    def _read(self, tags: Sequence[Label], renamed: Mapping[Label, Label]) -> Sources:
        finder, shares, typical, students = TagFinder(tags, renamed), [], [], []
        for source, codes in enumerate(self.guesses.codes.T):
            rows = self._sample(np.flatnonzero(codes >= 0), _MOST_IMITATED)
            given, sure = finder.marks(self.guesses[rows], source)
            stated = confidence_terms(sure[~np.isnan(sure)], 2)[:, 0]
            typical.append(stated.mean() if len(stated) else 0)
            read = ~np.isnan(given).any(axis=1)
            shares.append(given[read].sum(axis=0) / max(read.sum(), 1))
            if self.pool.has_features and len(tags):
                students.append(self._student(rows[read], given[read]))
        pairs = [list(pair) for pair in renamed.items()]
        found = np.array(shares), np.array(typical, float)
        return Sources(self.guesses.names, list(tags), pairs, *found, students, self._featurizer)

    def _student(self, rows: Ints, given: Floats) -> Student:
        priors = [Prior(1, 1, 0.3), Prior(-2, 3, 1)]
        if len(rows) < 2:
            ridge = zero_ridge(self.pool.features.shape[1], given.shape[1])
            return Student(ridge, stack([given], given, priors))
        fit = self._basis.fit(self.pool.features[rows], given)
        student = Student(fit.ridge, stack([np.arcsinh(fit.held_out / _KNEE)], given, priors))
        student.leverage = pd.Series(fit.leverage, rows)
        return student

    @cached_property
    def _basis(self) -> Basis:
        rows = self._sample(np.arange(len(self.pool)), _MOST_FOR_BASIS)
        return Basis(self.pool.features[rows], self.seed)

    def _sample(self, rows: Ints, most: int) -> Ints:
        return np.sort(np.random.default_rng(self.seed).permutation(rows)[:most])
