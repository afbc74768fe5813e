"""What the rows say without their labels: their main axes, and which of them hang together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from fewlabels.arrays import Floats, Ints, Matrix
from fewlabels.models.distances import dense, nearest

MOST_ANCHORS = 2_048
MOST_AXES = 64
_MOST_COLUMNS = 20_000
_NEIGHBOURS = 10
_STEPS = 48
_COLOURS = 32

_maps: WeakKeyDictionary[Any, PoolMap] = WeakKeyDictionary()


def squash(X: Matrix) -> Matrix:
    """Draw in values beyond a few standard deviations, so that no one cell decides a distance."""
    return 4 * ((X / 4).arcsinh() if sparse.issparse(X) else np.arcsinh(X / 4))


@dataclass(frozen=True, eq=False, repr=False)
class PoolMap:
    """A sample of the pool, as points on its principal axes and as colours.

    Each sampled row starts with a random colour and mixes it with its neighbours', step after
    step. Rows end up alike in colour if a dense path joins them, however far apart they are.

    Attributes
    ----------
    texts
        The start and stop of the columns that each text became.
    """

    texts: Sequence[tuple[int, int]]
    columns: Ints
    axes: Floats
    centre: Floats
    anchors: Floats
    anchor_colours: Floats

    def __sklearn_clone__(self) -> Self:
        return self

    def points(self, X: Matrix) -> Floats:
        """Coordinates of squashed rows, in which two typical rows are one apart."""
        used = X if len(self.columns) == X.shape[1] else X[:, self.columns]
        return used @ self.axes.astype(X.dtype, copy=False) - self.centre

    def colours(self, points: Floats) -> Floats:
        """Unit vectors, mixed from those of the nearest sampled rows."""
        return _unit(_links(points, self.anchors) @ self.anchor_colours)


def map_of(pool: Any) -> PoolMap:
    """The map of a pool, made once. It depends on the rows alone."""
    if pool not in _maps:
        columns = pool.featurizer.columns_
        texts = [(column.start, column.stop) for column in columns if column.kind == "text"]
        _maps[pool] = draw_map(pool.features, texts)
    return _maps[pool]


def draw_map(X: Matrix, texts: Sequence[tuple[int, int]] = ()) -> PoolMap:
    """Map scaled rows, reading only a sample of them."""
    rng = np.random.default_rng(0)
    rows = np.sort(rng.choice(X.shape[0], min(X.shape[0], MOST_ANCHORS), replace=False))
    sample = squash(X[rows]).astype(np.float32)
    mean = np.asarray(sample.mean(axis=0)).ravel()
    squares = sample.multiply(sample) if sparse.issparse(sample) else sample**2
    variance = np.maximum(np.asarray(squares.mean(axis=0)).ravel() - mean**2, 0)
    columns = np.sort(np.argsort(-variance, kind="stable")[:_MOST_COLUMNS])
    weights = _balance(variance, texts)[columns]
    axes = weights[:, None] * _axes(sample[:, columns], mean[columns], weights, rng)
    points = sample[:, columns] @ axes - mean[columns] @ axes
    spread = np.sqrt(2 * points.var(axis=0).sum()) or np.float32(1)
    axes /= spread
    # Copies would be each other's only neighbours.
    anchors = np.unique(points / spread, axis=0)
    return PoolMap(list(texts), columns, axes, mean[columns] @ axes, anchors, _mix(anchors, rng))


def _balance(variance: Floats, texts: Sequence[tuple[int, int]]) -> Floats:
    """Weights under which each text counts as much as all the other columns together."""
    group = np.zeros(len(variance), np.intp)
    for number, (start, stop) in enumerate(texts, start=1):
        group[start:stop] = number
    total = np.bincount(group, variance)
    return np.where(total > 1e-12, total, 1)[group].astype(np.float32) ** np.float32(-0.5)


def _axes(X: Matrix, mean: Floats, weights: Floats, rng: np.random.Generator) -> Floats:
    """Leading principal axes of the weighted columns, by subspace iteration."""
    if X.shape[1] <= MOST_AXES:
        return np.eye(X.shape[1], dtype=np.float32)
    axes = rng.standard_normal((X.shape[1], MOST_AXES + 16), np.float32)
    for _ in range(4):
        scaled = weights[:, None] * axes
        axes = np.linalg.qr(weights[:, None] * (X.T @ (X @ scaled - mean @ scaled)))[0]
    points = dense(X @ (weights[:, None] * axes))
    points -= points.mean(axis=0)
    return axes @ np.linalg.eigh(points.T @ points)[1][:, ::-1][:, :MOST_AXES]


def _links(points: Floats, anchors: Floats) -> Matrix:
    """Weights of each point's nearest anchors. They fade to nothing, so ties do not matter."""
    count = min(_NEIGHBOURS + 1, len(anchors))
    rows, distances = nearest(points, anchors, count)
    weights = np.sqrt(1 - distances / (distances[:, -1:] + 1e-9))
    starts = np.arange(0, weights.size + 1, count)
    return sparse.csr_matrix((weights.ravel(), rows.ravel(), starts), (len(points), len(anchors)))


def _mix(anchors: Floats, rng: np.random.Generator) -> Floats:
    links = _links(anchors, anchors)
    links = links + links.T
    share = sparse.diags(np.asarray(links.sum(axis=1)).ravel().clip(1e-9) ** -0.5)
    step = share @ links @ share
    colours = rng.standard_normal((len(anchors), _COLOURS), np.float32)
    for _ in range(_STEPS):
        colours = step @ colours
    return _unit(colours).astype(np.float32)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
