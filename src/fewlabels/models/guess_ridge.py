"""Ridge regression on a pool's features, quick enough to fit to a guess for every row."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fewlabels._arrays import Floats, Matrix
from fewlabels.models.parts import part

_MOST_COLUMNS, _COMPONENTS = 512, 384
_MOST_CURVED_COLUMNS, _FOURIER_FEATURES = 128, 384
_PENALTIES = np.logspace(-1.5, 3.5, 11)
"""Each times a row's variance, which is how scale is taken out."""


@part("ridge")
@dataclass(frozen=True, eq=False)
class Ridge:
    """A linear function of the features and of their random Fourier features."""

    linear: Floats
    frequencies: Floats
    periodic: Floats
    intercept: Floats

    def __call__(self, X: Matrix) -> Floats:
        scores = (
            X @ self.linear
            + _fourier_features(X, self.frequencies) @ self.periodic
            + self.intercept
        )
        return np.asarray(scores).clip(-2, 2)  # Targets lie within one of 0; far rows would not.


def zero_ridge(width: int, outputs: int) -> Ridge:
    """Gives 0 for every row, where there is nothing to learn."""
    flat = np.zeros((width, outputs), np.float32)
    return Ridge(flat, flat[:, :0], flat[:0], np.zeros(outputs))


class Fit(NamedTuple):
    """A regression, each training row's leverage, and its scores when it is left out."""

    ridge: Ridge
    leverage: Floats
    held_out: Floats


class Basis:
    """Wide features are cut to their leading singular vectors. Narrow ones gain random Fourier
    features of RBF kernels of several lengths (Rahimi and Recht, 2007), to follow curves."""

    def __init__(self, sample: Matrix, seed: int) -> None:
        from sklearn.utils.extmath import randomized_svd

        width = sample.shape[1]
        self._axes = None
        if width > _MOST_COLUMNS:
            count = min(_COMPONENTS, sample.shape[0])
            self._axes = randomized_svd(sample, count, n_iter=2, random_state=seed)[2].T
        self._frequencies = np.zeros((width, 0), np.float32)
        self._gain = 1.0
        if width <= _MOST_CURVED_COLUMNS:
            spread = np.sqrt(self._linear(sample).var(axis=0).sum()).clip(1e-6)
            lengths = spread * np.geomspace(0.25, 1.5, _FOURIER_FEATURES // 2)
            drawn = np.random.default_rng(seed).standard_normal((width, len(lengths)))
            self._frequencies = (drawn / lengths).astype(np.float32)
            self._gain = float(2 * spread / np.sqrt(len(lengths)))

    def fit(self, X: Matrix, targets: Floats) -> Fit:
        """Regress, with the penalty that has the least leave-one-out error."""
        design = np.hstack([self._linear(X), self._gain * _fourier_features(X, self._frequencies)])
        centre, mean = design.mean(axis=0), targets.mean(axis=0)
        design, targets = design - centre, (targets - mean).astype(np.float32)
        variances, axes = _spectrum(design)
        rotated = design @ axes
        squares, moments = rotated**2, rotated.T @ targets

        def solved(penalty: float) -> tuple[float, Floats, Floats, Floats]:
            shrink = (1 / (variances + penalty)).astype(np.float32)
            leverage = np.minimum(squares @ shrink + 1 / len(design), 1 - 1e-4)
            errors = (targets - rotated @ (moments * shrink[:, None])) / (1 - leverage[:, None])
            return float(np.square(errors).sum()), shrink, leverage, errors

        scale = max(variances.sum() / len(design), 1e-12)
        _, shrink, leverage, errors = min(map(solved, scale * _PENALTIES), key=lambda s: s[0])
        weights = axes @ (moments * shrink[:, None])
        linear, periodic = np.vsplit(weights, [len(weights) - 2 * self._frequencies.shape[1]])
        linear = linear if self._axes is None else self._axes @ linear
        ridge = Ridge(linear, self._frequencies, self._gain * periodic, mean - centre @ weights)
        return Fit(ridge, leverage, targets - errors + mean)

    def _linear(self, X: Matrix) -> Floats:
        X = X if self._axes is None else X @ self._axes
        return np.asarray(X.toarray() if sparse.issparse(X) else X, np.float32)


def _spectrum(design: Floats) -> tuple[Floats, Floats]:
    """The squared singular values and right singular vectors, from the smaller Gram matrix."""
    wide = design.astype(float)
    if len(design) >= design.shape[1]:
        variances, axes = np.linalg.eigh(wide.T @ wide)
    else:
        variances, left = np.linalg.eigh(wide @ wide.T)
        axes = wide.T @ left / np.sqrt(variances.clip(1e-12))
    kept = variances > 1e-9 * variances[-1]
    return variances[kept], axes[:, kept].astype(np.float32)


def _fourier_features(X: Matrix, frequencies: Floats) -> Floats:
    angles = np.asarray(X @ frequencies, np.float32)
    return np.hstack([np.cos(angles), np.sin(angles)])
