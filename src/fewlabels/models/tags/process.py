"""The class model's Gaussian process, with one kernel and one factorisation for all tags."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fewlabels._arrays import Bools, Floats, Ints, Matrix
from fewlabels.models.gaussian_process import (
    Expansion,
    GaussianProcess,
    LocalExpansions,
    fit_process,
)
from fewlabels.models.guess_model import GuessedRows
from fewlabels.models.kernel import Kernel, invert, tune
from fewlabels.models.parts import part
from fewlabels.models.pool_map import PoolMap
from fewlabels.models.tags.stacking import Prior
from fewlabels.models.tags.tagger import Learnt
from fewlabels.models.views import Viewer, Views, fit_viewer

_PRIOR = Prior(0.9, 0.6, 0.2)
_KNEE = 0.15
_MOST_FOR_FILLING = 1_000
_LAST_TIER = 3


@part("tag_process")
@dataclass(eq=False)
class TagProcess:
    """A regression on each tag's 0 or 1, less its share of the labels.

    Each of the `means` serves one of the `tiers` of tags. Only late tags make more than one.
    """

    viewer: Viewer
    means: list[Expansion | LocalExpansions]
    tiers: list[Ints]
    shares: Floats

    def terms(self, X: Matrix) -> list[Floats]:
        """The change in each tag's log odds, roughly."""
        views = self.viewer(X)
        scores = np.zeros((len(views), len(self.shares)), views.columns.dtype)
        for mean, tags in zip(self.means, self.tiers, strict=True):
            scores[:, tags] = mean.scores(views)
        return [self.as_log_odds(scores)]

    def as_log_odds(self, scores: Floats) -> Floats:
        """A regression's values pass 0 and 1, so an asinh stands in for each logarithm."""
        shares = self.shares.astype(scores.dtype)
        return _bent(shares + scores) - _bent(shares)


class Covariance:
    """That of some rows' scores for any one tag, over the noise of a label."""

    def __init__(self, viewer: Viewer, process: GaussianProcess) -> None:
        self._viewer, self._process = viewer, process

    def __call__(self, X: Matrix | GuessedRows) -> Floats:
        rows = self._viewer(X.X if isinstance(X, GuessedRows) else X)
        return self._process.covariance(rows, rows)[1] / self._process.kernel.noise


def fit_tag_process(
    X: Matrix, y: Floats, weights: Floats, pool_map: PoolMap, rng: np.random.Generator
) -> tuple[Learnt, Covariance]:
    """Learn from distinct rows, on which some tag varies. NaN marks a tag that is unknown."""
    known = ~np.isnan(y)
    shares = np.nansum(y, axis=0) / known.sum(axis=0).clip(1)
    targets = np.nan_to_num(y - shares)
    viewer = fit_viewer(X, _rarest(y), pool_map)
    views, tiers = viewer(X), _tiers(y)
    held_out, processes = np.zeros(y.shape), []
    for tags in tiers:
        used = known[:, tags].any(axis=1)
        rows, others = np.flatnonzero(used), np.flatnonzero(~used)
        cells = np.ix_(rows, tags)
        process, held_out[cells] = _fit(
            viewer, views[rows], targets[cells], known[cells], weights[rows], rng
        )
        if len(others):
            held_out[np.ix_(others, tags)] = process.mean.scores(views[others])
        processes.append(process)
    member = TagProcess(viewer, [process.mean for process in processes], tiers, shares)
    learnt = Learnt(member, [member.as_log_odds(held_out)], [_PRIOR])
    return learnt, Covariance(viewer, processes[0])


def _tiers(y: Floats) -> list[Ints]:
    """The tags that vary, by how many times the rows must be halved to leave their known ones.

    A kernel that was tuned on all rows would ignore the columns that only a late tag needs.

    >>> _tiers(np.array([[1, np.nan, 0]] * 4 + [[1, 0, 0], [0, 1, 0]]))
    [array([0]), array([1])]
    """
    varied = np.flatnonzero((y == 1).any(axis=0) & (y == 0).any(axis=0))
    known = (~np.isnan(y[:, varied])).sum(axis=0)
    tiers = np.log2(known.max() / known).astype(int).clip(max=_LAST_TIER)
    return [varied[tiers == tier] for tier in np.unique(tiers)]


def _fit(
    viewer: Viewer,
    X: Views,
    targets: Floats,
    known: Bools,
    weights: Floats,
    rng: np.random.Generator,
) -> tuple[GaussianProcess, Floats]:
    # The tuning expects one-hot targets, so a lone tag is joined by its absence.
    tuned_on = targets if targets.shape[1] > 1 else np.hstack([targets, -targets])
    kernel = tune(X, viewer, tuned_on, weights, rng)
    own = _fill(kernel, X, targets, known, weights, rng)
    process, held_out = fit_process(kernel, X, targets, weights, rng)
    return process, np.where(np.isnan(own), held_out, own)


def _fill(
    kernel: Kernel,
    X: Views,
    targets: Floats,
    known: Bools,
    weights: Floats,
    rng: np.random.Generator,
) -> Floats:
    """Put in each unknown target what its tag's known ones predict, which then teaches nothing.

    Those known ones would vouch for themselves through it, so their held-out values are given
    back, with NaN in all other places.
    """
    held_out = np.full(targets.shape, np.nan)
    if not len(late := np.flatnonzero(~known.all(axis=0))):
        return held_out
    order, X = rng.permutation(len(X)), X.astype(np.float64)
    whole = kernel(X, X) if len(X) <= 2 * _MOST_FOR_FILLING else None
    patterns, groups = np.unique(known[:, late].T, axis=0, return_inverse=True)
    for group, pattern in enumerate(patterns):
        tags, rows = late[groups == group], order[pattern[order]][:_MOST_FOR_FILLING]
        between = kernel(X, X[rows]) if whole is None else whole[:, rows]
        inverse = invert(between[rows], kernel.noise / weights[rows])
        given = targets[np.ix_(rows, tags)]
        dual = inverse @ given
        targets[np.ix_(~pattern, tags)] = between[~pattern] @ dual
        held_out[np.ix_(rows, tags)] = given - dual / np.diag(inverse)[:, None]
    return held_out


def _rarest(y: Floats) -> Ints:
    """A class for each row: its rarest tag, or one for having none."""
    marks = y == 1
    rarity = np.column_stack([np.zeros(len(y)), marks / marks.sum(axis=0).clip(1)])
    return np.unique(rarity.argmax(axis=1), return_inverse=True)[1]


def _bent(chances: Floats) -> Floats:
    return np.arcsinh(chances / _KNEE) - np.arcsinh((1 - chances) / _KNEE)
