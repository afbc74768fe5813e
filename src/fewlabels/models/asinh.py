"""An asinh transform for long tails, so that no single cell decides a distance."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabels._arrays import Floats, Matrix
from fewlabels.models.distances import dense
from fewlabels.models.parts import part

_GENTLE_KNEE = 4.0
_SHARP_KNEE = 0.3
_LONG_TAIL = 8
"""The kurtosis above which a column is taken as long-tailed. A Gaussian's is 3."""


@part("asinh")
@dataclass(frozen=True, eq=False)
class Asinh:
    """For each column, `gain * asinh((x - middle) / knee)`: straight, then logarithmic."""

    middle: Floats
    knee: Floats
    gain: Floats

    def __call__(self, X: Matrix) -> Matrix:
        if sparse.issparse(X) and not len(self.knee):
            return _GENTLE_KNEE * (X / _GENTLE_KNEE).arcsinh()
        if not len(self.knee):
            return self(sparse.csr_matrix(X))
        return self.gain * np.arcsinh((dense(X) - self.middle) / self.knee)


def fit_asinh(X: Matrix) -> Asinh:
    """Bend long-tailed columns early, keeping their spread, and the others only far out.

    Sparse rows stay sparse: they all get the gentle bend, and no middle.

    >>> X = np.array([[0.0]] * 30 + [[0.1]] * 30 + [[9.0]])
    >>> bent = fit_asinh(X)(X).ravel()
    >>> bool(bent[-1] / bent[30] < 20)
    True
    """
    if sparse.issparse(X):
        return Asinh(*np.empty((3, 0), np.float32))
    X = X.astype(np.float64)
    squares = (X - X.mean(axis=0)) ** 2
    spread = np.sqrt(squares.mean(axis=0))
    two_valued = ((X.min(axis=0) == X) | (X.max(axis=0) == X)).all(axis=0)
    long = ((squares**2).mean(axis=0) > _LONG_TAIL * spread**4) & ~two_valued
    middle = np.where(long, np.median(X, axis=0), 0)
    knee = np.where(long, _SHARP_KNEE * spread, _GENTLE_KNEE)
    gain = knee.copy()
    gain[long] = spread[long] / np.arcsinh((X - middle)[:, long] / knee[long]).std(axis=0)
    return Asinh(*np.array([middle, knee, gain], np.float32))
