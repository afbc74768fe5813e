"""A direction for each tag: the whitened mean of its rows, its name, and the pool's rows like them.

With a few examples of a tag, their mean says more than a regression does. It is a linear
discriminant whose covariance is the whole pool's, after one step of self-training.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from fewlabels._arrays import Floats, Ints, Matrix
from fewlabels.models.asinh import Asinh
from fewlabels.models.distances import dense
from fewlabels.models.parts import part
from fewlabels.models.pool_map import PoolMap, Projection, select
from fewlabels.models.tags.stacking import Prior
from fewlabels.models.tags.tagger import Learnt

_PRIORS = [Prior(1.0, 0.4, 0.15), Prior(-0.5, 0.3, 0.1)]
_FOLDS = 4
_RIDGE = 1 / 120
"""A share of the total variance. Only the directions that have more are flattened much."""
_NAME_IN_ROWS, _PRIOR_ROWS = 3.0, 5
_ROWS_FOR_SPREAD, _MOST_CELLS = 400, 200_000
_MOST_SCORE = 8.0


@part("tag_prototypes")
@dataclass(frozen=True, eq=False)
class Prototypes:
    """A linear function of some columns for each tag, with mean 0 and variance 1 in the pool."""

    transform: Asinh
    columns: Ints
    slopes: Floats
    intercepts: Floats

    def terms(self, X: Matrix) -> list[Floats]:
        """Each tag's score, and how strongly the other tags claim the row."""
        return _with_rivals(self.transform(select(X, self.columns)) @ self.slopes + self.intercepts)


class Space:
    """A group of columns, as a sample of the pool's rows fills it."""

    def __init__(self, sample: Matrix, pool_map: PoolMap, group: Projection) -> None:
        self.transform, self.columns = _part_of(pool_map.transform, group.columns), group.columns
        # Groups tend to say the same, so each counts less.
        share = len(pool_map.projections) ** -0.5
        self._priors = [Prior(p.mean * share**2, p.deviation, p.spread * share) for p in _PRIORS]
        self.sample = self._placed(sample)
        self.mean = np.asarray(self.sample.mean(axis=0), np.float32).ravel()
        basis = np.linalg.qr(group.components)[0]
        points = self.sample @ basis - self.mean @ basis
        variances, axes = np.linalg.eigh(points.T @ points / len(points))
        total = dense(self.sample[:_ROWS_FOR_SPREAD]).var(axis=0).sum() + 1e-9
        kept = 1 / np.sqrt(1 + variances.clip(0) / (_RIDGE * total))
        self._axes, self._lost = basis @ axes, (1 - kept)[:, None]
        # The total is from fewer rows, so by chance it may be less than what the axes hold.
        off_axes = max(total - variances.sum(), 0)
        self._row_length = np.sqrt(off_axes + variances.clip(0) @ kept**2 + 1e-3 * total)

    def fit(self, X: Matrix, y: Floats, names: tuple[Floats, Ints] | None) -> Learnt:
        """Learn from distinct rows. `names` are rows that stand for some of the tags."""
        X, marks = self._placed(X), (y == 1).astype(np.float32)
        # A row with several tags is less like any one of them.
        marks /= np.sqrt(marks.sum(axis=1, keepdims=True).clip(1))
        whole = self._sums(X, marks)
        if names is not None:
            whole += self._named(*names, X, marks)
        held_out = np.empty(y.shape, np.float32)
        for start in range(min(_FOLDS, len(y))):
            fold = slice(start, None, _FOLDS)
            slopes = self._slopes(whole - self._sums(X[fold], marks[fold]))
            held_out[fold] = self._scores(X[fold], slopes)
        slopes = self._slopes(whole)
        member = Prototypes(self.transform, self.columns, slopes, -self.mean @ slopes)
        return Learnt(member, _with_rivals(held_out), self._priors)

    def _named(self, rows: Floats, tags: Ints, X: Matrix, marks: Floats) -> Floats:
        """What each name has that the others lack. Names that fit no labelled row fade out."""
        vectors, found = self._placed(rows), np.zeros((len(self.mean), marks.shape[1]), np.float32)
        others = (vectors.sum(axis=0) - vectors + self.mean) / len(tags)
        np.add.at(found.T, tags, _unit(self._whitened((vectors - others).T)).T)
        found, tags = _unit(found), np.unique(tags)
        scores = self._scores(X, self._standardised(found))
        fit = (np.vdot(scores, marks) + _PRIOR_ROWS) / (marks[:, tags].sum() + _PRIOR_ROWS)
        return _NAME_IN_ROWS * float(np.clip(fit, 0, 1)) * found

    def _slopes(self, sums: Floats) -> Floats:
        # What is left of a tag whose rows were all taken out is rounding.
        met = np.linalg.norm(sums, axis=0) > 1e-3
        prototypes = _unit(sums) * met
        sample = self.sample[: max(_MOST_CELLS // sums.shape[1], _ROWS_FOR_SPREAD)]
        scores, rivals = _with_rivals(self._scores(sample, self._standardised(prototypes)))
        likely = expit(3 * scores - 1.5 * rivals.clip(0) - 7.5)
        return self._standardised(prototypes + _unit(self._sums(sample, likely)) * met)

    def _standardised(self, prototypes: Floats) -> Floats:
        slopes = self._whitened(prototypes)
        spread = self._scores(self.sample[:_ROWS_FOR_SPREAD], slopes).std(axis=0)
        return slopes / np.maximum(spread, 1e-3 * self._row_length)

    def _sums(self, X: Matrix, marks: Floats) -> Floats:
        centred = X.T @ marks - np.outer(self.mean, marks.sum(axis=0))
        return self._whitened(centred) / self._row_length

    def _scores(self, X: Matrix, slopes: Floats) -> Floats:
        return X @ slopes - self.mean @ slopes

    def _whitened(self, vectors: Floats) -> Floats:
        return vectors - self._axes @ (self._lost * (self._axes.T @ vectors))

    def _placed(self, X: Matrix) -> Matrix:
        return self.transform(select(X, self.columns)).astype(np.float32)


def _part_of(transform: Asinh, columns: Ints) -> Asinh:
    if not len(transform.knee):
        return transform
    return Asinh(transform.middle[columns], transform.knee[columns], transform.gain[columns])


def _with_rivals(scores: Floats) -> list[Floats]:
    """Beside the scores, a soft maximum of the other tags', which is near 0 on a typical row."""
    scores = np.asarray(scores).clip(-_MOST_SCORE, _MOST_SCORE)
    claims = np.exp(2 * scores - 2)
    others = claims.sum(axis=1, keepdims=True) - claims
    return [scores, np.log((others + 1) / scores.shape[1]) / 2]


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=0).clip(1e-12)
