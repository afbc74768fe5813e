"""The forms in which the members of the default model see a row."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabels.arrays import Floats, Ints, Matrix
from fewlabels.models.distances import dense
from fewlabels.models.pool_map import PoolMap

MOST_COLUMNS = 256
_AXES_AS_COLUMNS = 32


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
    """Turns squashed rows into `Views`.

    The wholes are the decorrelated point, the colour, and each span of columns too wide to weigh
    one by one. The leading axes stand in for such spans among the columns.
    """

    pool_map: PoolMap
    columns: Ints
    spans: list[tuple[int, int]]
    whitening: Floats

    def __call__(self, X: Matrix) -> Views:
        points = self.pool_map.points(X)
        columns = dense(X if len(self.columns) == X.shape[1] else X[:, self.columns])
        if self.spans:
            columns = np.hstack([columns, _LEAD * points[:, :_AXES_AS_COLUMNS]])
        wholes = [points @ self.whitening.astype(X.dtype), self.pool_map.colours(points)]
        return Views(columns, wholes + [X[:, start:stop] for start, stop in self.spans])


_LEAD = 4.0


def fit_viewer(X: Matrix, y: Ints, pool_map: PoolMap) -> Viewer:
    """Choose the columns and the whitening from the labelled rows."""
    spans = list(pool_map.texts)
    usable = np.ones(X.shape[1], bool)
    if not sparse.issparse(X):
        # One word can tell a class; one dimension of an embedding cannot.
        for start, stop in spans:
            usable[start:stop] = False
    columns = np.flatnonzero(usable)
    if len(columns) > MOST_COLUMNS:
        telling = np.argsort(-_between_classes(X, y)[columns], kind="stable")
        columns = np.sort(columns[telling[:MOST_COLUMNS]])
        if X.shape[1] - sum(stop - start for start, stop in spans) > MOST_COLUMNS:
            spans.append((0, X.shape[1]))
    return Viewer(pool_map, columns, spans, _whitening(pool_map.points(X)))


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
