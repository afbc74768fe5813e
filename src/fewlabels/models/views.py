"""The forms in which the members of the default model see a row."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabels._arrays import Floats, Ints, Matrix
from fewlabels.models.asinh import Asinh
from fewlabels.models.distances import dense
from fewlabels.models.parts import part
from fewlabels.models.pool_map import PoolMap, Projection, select

MOST_COLUMNS = 256
_COMPONENTS_AS_COLUMNS = 16
_COMPONENT_SCALE = 4.0
"""Brings the leading principal components to about the spread of a standardised column."""
_SIGNALS = np.array([0.1, 0.3, 1.0, 3.0])
"""How much of the labels a useful embedding may explain, over what it leaves."""
_LEAST_ODDS = 0.5


@part("views")
@dataclass(frozen=True, eq=False)
class Views:
    """Some rows: `columns` are weighed one by one, and each of `vectors` gives one distance."""

    columns: Floats
    vectors: list[Matrix]

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, rows: Ints | slice) -> Views:
        return Views(self.columns[rows], [v[rows] for v in self.vectors])

    def astype(self, dtype: type) -> Views:
        """The same rows in another precision."""
        return Views(self.columns.astype(dtype), [v.astype(dtype) for v in self.vectors])


@part("viewer")
@dataclass(frozen=True, eq=False)
class Viewer:
    """Turns scaled rows into `Views`.

    Each projection gives two vectors: its whitened PCA and its diffusion embedding. A group too
    wide to weigh column by column is itself a third, and its leading components join the columns.
    """

    transform: Asinh
    projections: list[Projection]
    columns: Ints
    whitenings: list[Floats]

    def __call__(self, X: Matrix) -> Views:
        X = self.transform(X)
        columns, vectors = [dense(select(X, self.columns))], []
        for projection, whitening in zip(self.projections, self.whitenings, strict=True):
            points = projection.pca(X)
            vectors += [points @ whitening.astype(X.dtype), projection.diffusion(points)]
            if _is_wide(projection):
                vectors.append(select(X, projection.columns))
                columns.append(_COMPONENT_SCALE * points[:, :_COMPONENTS_AS_COLUMNS])
        return Views(np.hstack(columns), vectors)

    @property
    def kinds(self) -> list[str]:
        """What each of the vectors is."""
        all_three = ["whitened", "diffusion", "wide"]
        return [kind for group in self.projections for kind in all_three[: 2 + _is_wide(group)]]

    @property
    def origins(self) -> tuple[Ints, Ints]:
        """The group that each of the columns comes from, and each of the vectors."""
        own = np.zeros(len(self.columns), np.intp)
        components, vectors = [], []
        for number, projection in enumerate(self.projections):
            wide = _is_wide(projection)
            own[np.isin(self.columns, projection.columns)] = number
            components += [number] * (wide * min(_COMPONENTS_AS_COLUMNS, len(projection.centre)))
            vectors += [number] * (2 + wide)
        return np.append(own, components).astype(np.intp), np.array(vectors)


def _is_wide(projection: Projection) -> bool:
    return projection.is_vector or len(projection.columns) > MOST_COLUMNS


def fit_viewer(X: Matrix, y: Ints, pool_map: PoolMap) -> Viewer:
    """Choose the columns, the embeddings and the whitening from the labelled rows."""
    X, projections = pool_map.transform(X), pool_map.projections
    usable = np.ones(X.shape[1], bool)
    for projection in projections:
        # One word can tell a class; one dimension of an embedding cannot.
        usable[projection.columns] = sparse.issparse(X) or not projection.is_vector
    columns = np.flatnonzero(usable)
    if len(columns) > MOST_COLUMNS:
        telling = np.argsort(-_between_classes(X, y)[columns], kind="stable")
        columns = np.sort(columns[telling[:MOST_COLUMNS]])
    if not all(group.is_vector for group in projections):
        projections = [g for g in projections if not g.spherical or _may_tell(g.pca(X), y)]
    # Slow features have their scales already.
    whitenings = [
        np.eye(len(group.centre)) if group.spherical else whitening(group.pca(X))
        for group in projections
    ]
    return Viewer(pool_map.transform, projections, columns, whitenings)


def _may_tell(points: Floats, y: Ints) -> bool:
    """Whether the labels are likelier if they depend linearly on the points than if they do not.

    The kernel's tuning would fade a useless embedding too, but only over hundreds of labels.
    """
    # A class of one row looks like noise, wherever it lies.
    shared = np.bincount(y)[y] > 1
    _, y, sizes = np.unique(y[shared], return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return True
    points, count = points[shared], len(y)
    centred = points - points.mean(axis=0, dtype=np.float64)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    variances = variances.clip(1e-12)
    targets = np.eye(len(sizes))[y] - sizes / count
    along = ((directions.T @ (centred.T @ targets)) ** 2).sum(axis=1) / variances
    signal = np.outer(_SIGNALS, variances * count / variances.sum())
    left = 1 - signal / (1 + signal) @ along / (targets**2).sum()
    logs = -((count - 1) * np.log(left) + np.log1p(signal).sum(axis=1)) / 2
    # As in the kernel's tuning, the classes' evidence counts less than in full.
    logs *= np.sqrt(len(sizes) - 1)
    return bool(np.exp(logs.clip(max=50)).mean() > _LEAST_ODDS)


def _between_classes(X: Matrix, y: Ints) -> Floats:
    """Each column's sum of squares between the classes' means."""
    members = sparse.csr_matrix((np.bincount(y)[y] ** -0.5, (y, np.arange(len(y)))))
    sums = sparse.csr_matrix(members @ X)
    overall = np.asarray(X.sum(axis=0)).ravel()
    return np.asarray(sums.multiply(sums).sum(axis=0)).ravel() - overall**2 / len(y)


def whitening(points: Floats) -> Floats:
    """Stretch the directions in which rows differ little; less so, the fewer rows there are."""
    count, width = points.shape
    centred = points - points.mean(axis=0, dtype=np.float64)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    variances = variances.clip(0) / (variances.mean() + 1e-12)
    return directions / np.sqrt(variances + 0.005 + 0.03 * width / count)
