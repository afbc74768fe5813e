"""The forms in which the members of the default model see a row."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabels._arrays import Floats, Ints, Matrix
from fewlabels.models.distances import dense
from fewlabels.models.pool_map import Chart, PoolMap, select

MOST_COLUMNS = 256
_AXES_AS_COLUMNS = 16
_AXIS_SCALE = 4.0
"""Brings the leading axes of a chart to about the spread of a standardised column."""


@dataclass(frozen=True, eq=False)
class Views:
    """Some rows: `columns` are weighed one by one, and each of `wholes` is used as one distance."""

    columns: Floats
    wholes: list[Matrix]

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, rows: Ints | slice) -> Views:
        return Views(self.columns[rows], [whole[rows] for whole in self.wholes])

    def astype(self, dtype: type) -> Views:
        """The same rows in another precision."""
        return Views(self.columns.astype(dtype), [whole.astype(dtype) for whole in self.wholes])


@dataclass(frozen=True, eq=False)
class Viewer:
    """Turns scaled rows into `Views`.

    Each chart of the pool gives two wholes, the decorrelated point and the colour. A chart too
    wide to weigh column by column is a third, and its leading axes join the columns.
    """

    pool_map: PoolMap
    columns: Ints
    whitenings: list[Floats]

    def __call__(self, X: Matrix) -> Views:
        X = self.pool_map.squash(X)
        columns, wholes = [dense(select(X, self.columns))], []
        for chart, whitening in zip(self.pool_map.charts, self.whitenings, strict=True):
            points = chart.points(X)
            wholes += [points @ whitening.astype(X.dtype), chart.colours(points)]
            if _is_wide(chart):
                wholes.append(select(X, chart.columns))
                columns.append(_AXIS_SCALE * points[:, :_AXES_AS_COLUMNS])
        return Views(np.hstack(columns), wholes)

    @property
    def kinds(self) -> list[str]:
        """What each of the wholes is."""
        all_three = ["decorrelated", "colour", "wide"]
        return [kind for chart in self.pool_map.charts for kind in all_three[: 2 + _is_wide(chart)]]

    @property
    def origins(self) -> tuple[Ints, Ints]:
        """The chart that each of the columns comes from, and each of the wholes."""
        charts = self.pool_map.charts
        own = np.zeros(len(self.columns), np.intp)
        axes, wholes = [], []
        for number, chart in enumerate(charts):
            own[np.isin(self.columns, chart.columns)] = number
            axes += [number] * (_is_wide(chart) * min(_AXES_AS_COLUMNS, chart.axes.shape[1]))
            wholes += [number] * (2 + _is_wide(chart))
        return np.append(own, axes).astype(np.intp), np.array(wholes)


def _is_wide(chart: Chart) -> bool:
    return chart.is_text or len(chart.columns) > MOST_COLUMNS


def fit_viewer(X: Matrix, y: Ints, pool_map: PoolMap) -> Viewer:
    """Choose the columns and the whitening from the labelled rows."""
    X = pool_map.squash(X)
    usable = np.ones(X.shape[1], bool)
    for chart in pool_map.charts:
        # One word can tell a class; one dimension of an embedding cannot.
        usable[chart.columns] = sparse.issparse(X) or not chart.is_text
    columns = np.flatnonzero(usable)
    if len(columns) > MOST_COLUMNS:
        telling = np.argsort(-_between_classes(X, y)[columns], kind="stable")
        columns = np.sort(columns[telling[:MOST_COLUMNS]])
    return Viewer(pool_map, columns, [_whitening(chart.points(X)) for chart in pool_map.charts])


def _between_classes(X: Matrix, y: Ints) -> Floats:
    """Each column's sum of squares between the classes' means."""
    members = sparse.csr_matrix((np.bincount(y)[y] ** -0.5, (y, np.arange(len(y)))))
    sums = sparse.csr_matrix(members @ X)
    overall = np.asarray(X.sum(axis=0)).ravel()
    return np.asarray(sums.multiply(sums).sum(axis=0)).ravel() - overall**2 / len(y)


def _whitening(points: Floats) -> Floats:
    """Stretch the directions in which rows differ little; less so, the fewer rows there are."""
    count, width = points.shape
    centred = points - points.mean(axis=0, dtype=np.float64)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    variances = variances.clip(0) / (variances.mean() + 1e-12)
    return directions / np.sqrt(variances + 0.005 + 0.03 * width / count)
