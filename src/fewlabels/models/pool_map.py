"""What the rows say without their labels: their main axes, and which of them hang together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from fewlabels._arrays import Floats, Ints, Matrix
from fewlabels._parallel import one_thread
from fewlabels.models.distances import nearest
from fewlabels.models.squash import Squash, fit_squash

MOST_ANCHORS = 2_048
MOST_AXES = 64
_MOST_COLUMNS = 20_000
_KEPT_ROWS = 500
_NEIGHBOURS = 14
_MIXES = 28
_COLOURS = 32

_maps: WeakKeyDictionary[Any, PoolMap] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False, repr=False)
class Chart:
    """A sample of the pool in some of its columns, as points on principal axes and as colours.

    Each sampled row starts with a random colour and mixes it with its neighbours', time after
    time. Rows end up alike in colour if a dense path joins them, however far apart they are.
    """

    columns: Ints
    is_text: bool
    axes: Floats
    centre: Floats
    anchors: Floats
    anchor_colours: Floats

    def points(self, X: Matrix) -> Floats:
        """Coordinates of squashed rows, in which two typical rows are one apart."""
        return select(X, self.columns) @ self.axes.astype(X.dtype, copy=False) - self.centre

    def colours(self, points: Floats) -> Floats:
        """Unit vectors, mixed from those of the nearest sampled rows."""
        return _unit(_links(points, self.anchors) @ self.anchor_colours)


@dataclass(frozen=True, eq=False, repr=False)
class PoolMap:
    """A chart for each text and one for the other columns, so that neither drowns the other.

    `sample` holds a few of the rows themselves, to tell which classes are rare.
    """

    squash: Squash
    charts: list[Chart]
    sample: Matrix | None = None

    def __sklearn_clone__(self) -> Self:
        return self


def select(X: Matrix, columns: Ints) -> Matrix:
    """Some ascending columns of `X`, without a copy if they are all of them."""
    return X if len(columns) == X.shape[1] else X[:, columns]


def map_of(pool: Any) -> PoolMap:
    """The map of a pool, made once. It depends on the rows alone."""
    if pool not in _maps:
        columns = pool.featurizer.columns_
        texts = [(column.start, column.stop) for column in columns if column.kind == "text"]
        _maps[pool] = draw_map(pool.features, texts)
    return _maps[pool]


@one_thread()
def draw_map(X: Matrix, texts: Sequence[tuple[int, int]] = ()) -> PoolMap:
    """Map scaled rows, reading only a sample of them."""
    rng = np.random.default_rng(0)
    rows = np.sort(rng.choice(X.shape[0], min(X.shape[0], MOST_ANCHORS), replace=False))
    sample = X[rows]
    squash = fit_squash(sample)
    sample = squash(sample).astype(np.float32)
    groups = [np.arange(start, stop) for start, stop in texts]
    charts = [_draw_chart(sample, columns, rng, is_text=True) for columns in groups]
    others = np.delete(np.arange(X.shape[1]), np.concatenate([rows[:0], *groups]))
    if len(others):
        charts.append(_draw_chart(sample, others, rng, is_text=False))
    return PoolMap(squash, charts, X[np.sort(rng.permutation(rows)[:_KEPT_ROWS])])


def _draw_chart(sample: Matrix, columns: Ints, rng: np.random.Generator, *, is_text: bool) -> Chart:
    if len(columns) > _MOST_COLUMNS:
        used = np.asarray(abs(sample).sum(axis=0)).ravel()[columns]
        columns = np.sort(columns[np.argsort(-used, kind="stable")[:_MOST_COLUMNS]])
    sample = select(sample, columns)
    mean = np.asarray(sample.mean(axis=0)).ravel()
    axes = _axes(sample, mean, rng)
    points = sample @ axes - mean @ axes
    spread = np.sqrt(2 * points.var(axis=0).sum()).clip(np.float32(1e-3))
    axes /= spread
    # Copies would be each other's only neighbours.
    anchors = np.unique(points / spread, axis=0)
    return Chart(columns, is_text, axes, mean @ axes, anchors, _mix(anchors, rng))


def _axes(X: Matrix, mean: Floats, rng: np.random.Generator) -> Floats:
    """Leading principal axes, by subspace iteration. Few columns are their own axes."""
    if X.shape[1] <= MOST_AXES:
        return np.eye(X.shape[1], dtype=np.float32)
    axes = rng.standard_normal((X.shape[1], MOST_AXES + 16), np.float32)
    for _ in range(4):
        axes = np.linalg.qr(X.T @ (X @ axes - mean @ axes))[0]
    points = X @ axes - mean @ axes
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
    for _ in range(_MIXES):
        colours = step @ colours
    return _unit(colours).astype(np.float32)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
