"""What the rows say without their labels: their principal components and diffusion embedding."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse
from scipy.linalg import eigh

from fewlabels._arrays import Floats, Ints, Matrix
from fewlabels._parallel import one_thread
from fewlabels.models.asinh import Asinh, fit_asinh
from fewlabels.models.distances import dense, nearest, squared_norms
from fewlabels.models.parts import part

MOST_LANDMARKS = 2_048
MOST_COMPONENTS = 64
_MOST_COLUMNS = 20_000
_KEPT_ROWS = 500
_NEIGHBOURS = 14
_DIFFUSION_STEPS = 28
_DIFFUSION_WIDTH = 32

_maps: WeakKeyDictionary[Any, PoolMap] = WeakKeyDictionary()


@part("projection")
@dataclass(frozen=True, eq=False, repr=False)
class Projection:
    """PCA and a diffusion embedding of a group of columns. `is_vector` marks a text's, say.

    The embedding is random vectors diffused over the nearest-neighbour graph of sampled rows, the
    `landmarks`. Rows end up close in it if a dense path joins them, however far apart they are.
    A pretrained model's vectors are `spherical`: compared by the angle between their slow features.
    A gap among those is all zeros. It has no angle, and is as far from one row as from another.
    """

    columns: Ints
    is_vector: bool
    components: Floats
    centre: Floats
    landmarks: Floats
    embedding: Floats
    spherical: bool = False

    def pca(self, X: Matrix) -> Floats:
        """Coordinates of transformed rows, in which two typical rows are one apart."""
        X = select(X, self.columns)
        points = X @ self.components.astype(X.dtype, copy=False) - self.centre
        return (
            _on_sphere(points) * dense(X).any(axis=1, keepdims=True) if self.spherical else points
        )

    def diffusion(self, points: Floats) -> Floats:
        """Unit vectors, interpolated from those of the nearest landmarks."""
        precision = np.promote_types(self.landmarks.dtype, np.float32)
        links = _links(points, self.landmarks.astype(precision, copy=False))
        vectors = _unit(links @ self.embedding.astype(precision, copy=False))
        return vectors * points.any(axis=1, keepdims=True) if self.spherical else vectors


@dataclass(frozen=True, eq=False, repr=False)
class PoolMap:
    """A projection for each vector and one for the other columns, so that none drowns another.

    `sample` holds a few of the rows themselves, to tell which classes are rare.
    """

    transform: Asinh
    projections: list[Projection]
    sample: Matrix

    def __sklearn_clone__(self) -> Self:
        return self


def select(X: Matrix, columns: Ints) -> Matrix:
    """Some ascending columns of `X`, without a copy if they are all of them or a dense run."""
    if len(columns) == X.shape[1]:
        return X
    is_run = len(columns) and columns[-1] - columns[0] == len(columns) - 1
    return X[:, columns[0] : columns[-1] + 1] if is_run else X[:, columns]


def map_of(pool: Any) -> PoolMap:
    """The map of a pool, made once. It depends on the rows alone."""
    if pool not in _maps:
        vectors = [block for column in pool.featurizer.columns_ for block in column.blocks]
        features = pool.features
        transform, projections, rows = pool.kept("map", lambda: _mapped(features, vectors))
        _maps[pool] = PoolMap(transform, projections, features[rows])
    return _maps[pool]


def fit_map(X: Matrix, vectors: Sequence[tuple[int, int]] = ()) -> PoolMap:
    """Map scaled rows, reading only a sample of them. `vectors` are ranges of columns."""
    transform, projections, rows = _mapped(X, vectors)
    return PoolMap(transform, projections, X[rows])


@one_thread()
def _mapped(X: Matrix, vectors: Sequence[tuple[int, int]]) -> tuple[Asinh, list[Projection], Ints]:
    rng = np.random.default_rng(0)
    rows = np.sort(rng.choice(X.shape[0], min(X.shape[0], MOST_LANDMARKS), replace=False))
    sample = X[rows]
    groups = [np.arange(start, stop) for start, stop in vectors]
    others = np.delete(np.arange(X.shape[1]), np.concatenate([rows[:0], *groups]))
    lengths = (squared_norms(select(sample, columns)).max() for columns in groups)
    if len(others) or sparse.issparse(X) or max(lengths) > 1.01:
        transform = fit_asinh(sample)
        if not sparse.issparse(X):  # A vector's gap stays all zeros.
            np.put(transform.middle, np.concatenate([rows[:0], *groups]), 0)
    else:  # Unit vectors have no long tails.
        never = np.full(X.shape[1], np.inf, np.float32)
        transform = Asinh(np.zeros_like(never), never, never)
    sample = transform(sample).astype(np.float32)
    projections = [_project(sample, columns, rng, is_vector=True) for columns in groups]
    if len(others):
        projections.append(_project(sample, others, rng, is_vector=False))
    return transform, projections, np.sort(rng.permutation(rows)[:_KEPT_ROWS])


def _project(
    sample: Matrix, columns: Ints, rng: np.random.Generator, *, is_vector: bool
) -> Projection:
    if len(columns) > _MOST_COLUMNS:
        used = np.asarray(abs(sample).sum(axis=0)).ravel()[columns]
        columns = np.sort(columns[np.argsort(-used, kind="stable")[:_MOST_COLUMNS]])
    sample = select(sample, columns)
    mean = np.asarray(sample.mean(axis=0)).ravel()
    components = _components(sample, mean, rng)
    points = sample @ components - mean @ components
    spherical = is_vector and len(columns) > MOST_COMPONENTS and not sparse.issparse(sample)
    if spherical:
        slow = _slow_features(_landmarks(points / _spread(points), spherical=True))
        components, points = components @ slow, points @ slow
    components /= _spread(points)
    landmarks = _landmarks(points / _spread(points), spherical=spherical)
    centre, embedding = mean @ components, _diffuse(landmarks, rng)
    if spherical:  # A text has three of these, and its project keeps them.
        landmarks, embedding = landmarks.astype(np.float16), embedding.astype(np.float16)
    return Projection(columns, is_vector, components, centre, landmarks, embedding, spherical)


def _spread(points: Floats) -> Floats:
    return np.sqrt(2 * points.var(axis=0).sum()).clip(np.float32(1e-3))


def _landmarks(points: Floats, *, spherical: bool) -> Floats:
    # Copies would be each other's only neighbours.
    return np.unique(_on_sphere(points) if spherical else points, axis=0)


def _on_sphere(points: Floats) -> Floats:
    """Points at right angles end up one apart. Those at the centre have no direction, and stay."""
    return points / np.sqrt(2 * (points**2).sum(axis=1, keepdims=True) + 0.01)


def _slow_features(points: Floats) -> Floats:
    """Directions along which neighbours agree, the best first (locality preserving projections).

    Neighbours mostly share a class, so these stand in for a discriminant analysis. Each is
    whitened and scaled by its correlation between neighbours, so it predicts a row's neighbours.
    """
    count, width = points.shape
    centred = points - points.mean(axis=0, dtype=np.float64)
    links = _links(points, points)
    links = links - sparse.diags(links.diagonal())
    links = sparse.diags(1 / _degrees(links)) @ links
    links = links + links.T
    total = centred.T @ (_degrees(links)[:, None] * centred)
    # The fewer the rows, the closer this stays to PCA.
    total += (np.trace(total) / count + 1e-9) * np.eye(width)
    correlations, directions = eigh(centred.T @ (links @ centred), total)
    directions = (directions * correlations.clip(0.02))[:, ::-1]
    return (directions / np.abs(directions).max()).astype(np.float32)


def _components(X: Matrix, mean: Floats, rng: np.random.Generator) -> Floats:
    """Leading principal components, by subspace iteration. Few columns are kept as they are."""
    if X.shape[1] <= MOST_COMPONENTS:
        return np.eye(X.shape[1], dtype=np.float32)
    basis = rng.standard_normal((X.shape[1], MOST_COMPONENTS + 16), np.float32)
    for _ in range(4):
        basis = np.linalg.qr(X.T @ (X @ basis - mean @ basis))[0]
    points = X @ basis - mean @ basis
    return basis @ np.linalg.eigh(points.T @ points)[1][:, ::-1][:, :MOST_COMPONENTS]


def _links(points: Floats, landmarks: Floats) -> Matrix:
    """Weights of each point's nearest landmarks. They fall to zero, so ties do not matter."""
    count = min(_NEIGHBOURS + 1, len(landmarks))
    rows, distances = nearest(points, landmarks, count)
    weights = np.sqrt(1 - distances / (distances[:, -1:] + 1e-9))
    starts = np.arange(0, weights.size + 1, count)
    return sparse.csr_matrix((weights.ravel(), rows.ravel(), starts), (len(points), len(landmarks)))


def _degrees(links: Matrix) -> Floats:
    return np.asarray(links.sum(axis=1)).ravel().clip(1e-9)


def _diffuse(landmarks: Floats, rng: np.random.Generator) -> Floats:
    links = _links(landmarks, landmarks)
    links = links + links.T
    share = sparse.diags(_degrees(links) ** -0.5)
    step = share @ links @ share
    embedding = rng.standard_normal((len(landmarks), _DIFFUSION_WIDTH), np.float32)
    for _ in range(_DIFFUSION_STEPS):
        embedding = step @ embedding
    return _unit(embedding).astype(np.float32)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
