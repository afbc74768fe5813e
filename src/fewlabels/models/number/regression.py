"""The default model of a number: a warped Gaussian process that discounts wild labels."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri

from fewlabels._arrays import Floats, Ints, Matrix, blocks
from fewlabels._parallel import one_thread
from fewlabels.models.gaussian_process import Expansion, LocalExpansions, fit_process
from fewlabels.models.number.band import Band, fit_band, flat_band
from fewlabels.models.number.tuning import MOST_ROWS, tune
from fewlabels.models.number.views import NumberViewer, fit_number_viewer
from fewlabels.models.number.warp import most_normal, straight, tamed
from fewlabels.models.parts import part, require
from fewlabels.models.pool_map import PoolMap
from fewlabels.models.preparing import merge_copies
from fewlabels.models.views import Views

_WEIGHT_IF_WILD = 1e-3
_COPIES_IF_FEW_KINDS = 5


@part("constant")
@dataclass(frozen=True, eq=False)
class Constant:
    """The same outputs for every row."""

    line: Floats

    def __post_init__(self) -> None:
        require(self.line.shape == (3,), "a constant needs a value and two ends")

    def outputs(self, X: Matrix) -> Floats:
        """`[value, low, high]` for each row."""
        return np.tile(self.line, (np.shape(X)[0], 1))


@part("regression")
@dataclass(frozen=True, eq=False)
class Regression:
    """A process on the warped target, and the band around it.

    Attributes
    ----------
    width
        The number of features.
    sample, root
        The process on a few hundred of the labels, and the inverse Cholesky factor of its kernel
        matrix. They say how well each region is known.
    mean
        The process on all labels, if the sample does not hold them all.
    """

    width: int
    viewer: NumberViewer
    sample: Expansion
    root: Floats
    mean: Expansion | LocalExpansions | None
    band: Band

    def __post_init__(self) -> None:
        tried = self.outputs(np.zeros((1, self.width), np.float32))
        require(np.isfinite(tried).all(), "its parts give no number")

    def outputs(self, X: Matrix) -> Floats:
        """`[value, low, high]` for each row of scaled features."""
        parts = (self.viewer(X[block]) for block in blocks(X.shape[0], 4_096))
        with one_thread():
            return np.vstack([np.empty((0, 3)), *(self.band(*self._warped(v)) for v in parts)])

    def _warped(self, X: Views) -> tuple[Floats, Floats]:
        """The warped mean and its deviation, up to a factor."""
        kernel, centres = self.sample.kernel, self.sample.centres
        mean, explained = np.empty((2, len(X)))
        for block in blocks(len(X), max(128, 2**16 // len(centres))):
            to_centres = kernel(X[block], centres)
            mean[block] = to_centres @ self.sample.dual[:, 0]
            explained[block] = ((to_centres @ self.root.T) ** 2).sum(axis=1)
        if self.mean is not None:
            mean[:] = self.mean.scores(X)[:, 0]
        return mean, np.sqrt((kernel.variance - explained).clip(0) + kernel.noise)

    def covariance(self, X: Matrix) -> Floats:
        """The covariance of the rows' warped means, over the noise of a label."""
        kernel, rows = self.sample.kernel, self.viewer(X).astype(np.float64)
        half = kernel(rows, self.sample.centres) @ self.root.T
        return (kernel(rows, rows) - half @ half.T) / kernel.noise


def fit_constant(y: Floats) -> tuple[Constant, Floats]:
    """The median and an interval around it; also the outputs for each label."""
    band = fit_band(straight(y), y, np.zeros(len(y))) if np.ptp(y) else flat_band(y)
    model = Constant(band(np.zeros(1))[0])
    return model, model.outputs(y)


@one_thread()
def fit_regression(
    X: Matrix, y: Floats, pool_map: PoolMap, seed: int
) -> tuple[Regression | Constant, Floats]:
    """Learn from scaled rows. Also return the outputs for each when it and its copies are left out.

    The kernel was tuned with the row in, so these flatter a little. The band allows for that.
    """
    if not np.ptp(y):
        return fit_constant(y)
    rng, tame = np.random.default_rng(seed), tamed(y)
    rows, given, merged = _distinct(X, y, pool_map.sample)
    # A lone wild label teaches nothing, so the rows around it stay worth asking about.
    given = np.where(tame[rows] == y[rows], given, _WEIGHT_IF_WILD)
    X, warp = X[rows], most_normal(tame)
    viewer = fit_number_viewer(X, warp(tame[rows]), pool_map)
    tuning = tune(viewer, viewer(X), tame[rows], warp, given, rng)
    kernel, views, z = tuning.kernel, tuning.viewer(X), tuning.warp(tame[rows])

    some = np.sort(rng.permutation(len(z))[:MOST_ROWS])
    centres, noise = views[some].astype(np.float64), kernel.noise / tuning.weights[some]
    root = dtrtri(cholesky(kernel(centres, centres) + np.diag(noise), lower=True), lower=True)[0]
    dual, diagonal = root.T @ (root @ z[some]), (root**2).sum(axis=0)
    sample = Expansion(kernel, views[some], dual[:, None])
    model = Regression(X.shape[1], tuning.viewer, sample, root.astype("f"), None, flat_band(y))
    mean, held_out, deviation = None, z[some] - dual / diagonal, np.empty(len(z))
    if len(some) < len(z):
        process, left_out = fit_process(kernel, views, z[:, None], tuning.weights, rng)
        mean, held_out, deviation[:] = process.mean, left_out[:, 0], model._warped(views)[1]
    deviation[some] = np.sqrt((1 / diagonal - noise).clip(0) + kernel.noise)

    held_out, deviation = held_out[merged], deviation[merged]
    band = fit_band(tuning.warp, y, held_out, deviation, tuned=tuning.parameters)
    return replace(model, mean=mean, band=band), band(held_out, deviation)


def _distinct(X: Matrix, y: Floats, sample: Matrix) -> tuple[Ints, Floats, Ints]:
    """As `merge_copies`; but where a pool has few kinds of row, new rows will be copies too."""
    size, each = sample.shape[0], np.arange(len(y))
    kinds = merge_copies(sample, np.zeros(size, np.intp), np.ones(size))[0]
    if len(kinds) * _COPIES_IF_FEW_KINDS <= size:
        return each, np.ones(len(y)), each
    return merge_copies(X, np.unique(y, return_inverse=True)[1], np.ones(len(y)))
