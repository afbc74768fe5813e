"""The forms in which the default model of a number sees a row: the classifier's, and three more."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fewlabels._arrays import Floats, Ints, Matrix
from fewlabels.models.asinh import Asinh
from fewlabels.models.distances import dense
from fewlabels.models.parts import part
from fewlabels.models.pool_map import PoolMap
from fewlabels.models.tuning import relevance
from fewlabels.models.views import Viewer, Views, fit_viewer, whitening

_MOST_MIXED = 32
_BINS = 3
_MARGINS = 2.0 ** np.arange(0, -7, -1)
"""How far outside a column's values a logarithm's zero may lie, in standard deviations."""
_SKEW_TO_GAIN, _SKEW_A_HALVING = 0.3, 0.1


@part("number_viewer")
@dataclass(frozen=True, eq=False)
class NumberViewer:
    """Adds three vectors to a `Viewer`'s.

    The first is all its columns, for trends. The second is the whitened `logs` of the `logged`
    features, in which ratios are straight. The last is the `mixed` columns times a learnt `mixing`.
    """

    viewer: Viewer
    logged: Ints
    logs: Asinh
    whitening: Floats
    mixed: Ints
    mixing: Floats

    def __call__(self, X: Matrix) -> Views:
        views = self.viewer(X)
        columns = views.columns
        logs = self.logs(dense(X[:, self.logged])) if len(self.logged) else columns[:, :0]
        more = columns, logs @ self.whitening, columns[:, self.mixed] @ self.mixing
        return Views(columns, [*views.vectors, *(v.astype(columns.dtype) for v in more)])


def fit_number_viewer(X: Matrix, z: Floats, pool_map: PoolMap) -> NumberViewer:
    """Choose the columns by the warped labels `z`. The mixing starts as a weight for each."""
    cuts = np.quantile(z, np.arange(1, _BINS) / _BINS)
    bins = np.unique(np.searchsorted(cuts, z), return_inverse=True)[1]
    viewer = fit_viewer(X, bins, pool_map)
    if "wide" not in viewer.kinds:
        # Beside the three below, a plain table's own two vectors take time and add nothing.
        viewer = replace(viewer, projections=[], whitenings=[])
    hint = relevance(viewer(X).columns, z[:, None])
    mixed = np.sort(np.argsort(-hint, kind="stable")[:_MOST_MIXED])
    logged = viewer.columns[mixed[mixed < len(viewer.columns)]]
    logs = _logarithms(dense(pool_map.sample[:, logged]).astype(float))
    white = whitening(logs(dense(X[:, logged]))) if len(logged) else np.empty((0, 1))
    return NumberViewer(viewer, logged, logs, white, mixed, np.diag(np.exp(hint[mixed] / 4)))


def _logarithms(X: Floats) -> Asinh:
    """For each column, the shifted logarithm that leaves it least skewed, if any helps."""
    spread, skew = X.std(axis=0) + 1e-3, _skewness(X)
    knees = np.vstack([4 * spread, _MARGINS[:, None] * spread])
    middles = np.where(skew > 0, X.min(axis=0) - knees, X.max(axis=0) + knees)
    middles[0] = np.median(X, axis=0)
    bent = np.arcsinh((X[:, None] - middles) / knees)
    costs = np.append(-_SKEW_TO_GAIN, _SKEW_A_HALVING * np.arange(len(_MARGINS)))
    best = np.argmin(np.abs(_skewness(bent)) + costs[:, None], axis=0), np.arange(X.shape[1])
    gain = spread / np.maximum(bent.std(axis=0)[best], 0.1)
    return Asinh(*np.array([middles[best], knees[best], gain], np.float32))


def _skewness(X: Floats) -> Floats:
    centred = X - X.mean(axis=0)
    squares = centred * centred
    return (squares * centred).mean(axis=0) / (squares.mean(axis=0) + 1e-12) ** 1.5
