"""An asinh transform for long tails, so that no single cell decides a distance."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabels._arrays import Floats, Matrix, blocks
from fewlabels.models.distances import dense
from fewlabels.models.parts import part

_GENTLE_KNEE = 4.0
_SHARP_KNEE = 0.3
_CELLS_A_BLOCK = 2**15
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
        if np.isinf(self.knee).all():  # It never bends.
            return dense(X)
        result = dense(X) - self.middle
        for block in blocks(len(result), 1 + _CELLS_A_BLOCK // max(1, result[:1].size)):
            result[block] = self.gain * _arcsinh(result[block] / self.knee)
        return result


def _arcsinh(x: Floats) -> Floats:
    """NumPy's is three times slower in single precision, where only AVX-512 vectorises it.

    >>> x = np.float32([0, 1e-20, -0.02, 3, -1e9])
    >>> np.allclose(_arcsinh(x), np.arcsinh(x), rtol=2e-5, atol=0)
    True
    """
    size = np.abs(x)
    if x.dtype != np.float32 or not size.max(initial=0) < 1e12:
        return np.arcsinh(x)
    squares = size * size
    result = np.log(np.sqrt(squares + 1) + size)
    # Near zero the logarithm loses digits, but there these bounds are tight.
    np.minimum(result, size, out=result)
    np.maximum(result, size - squares * size * (1 / 6), out=result)
    return np.copysign(result, x, out=result)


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
    middle, knee, gain = np.repeat([[0], [_GENTLE_KNEE], [_GENTLE_KNEE]], X.shape[1], axis=1)
    varied = np.flatnonzero(~((X.min(axis=0) == X) | (X.max(axis=0) == X)).all(axis=0))
    X = X.take(varied, axis=1).astype(np.float64)
    squares = (X - X.mean(axis=0)) ** 2
    spread = np.sqrt(squares.mean(axis=0))
    is_long = (squares**2).mean(axis=0) > _LONG_TAIL * spread**4
    X, spread, long = X[:, is_long], spread[is_long], varied[is_long]
    middle[long], knee[long] = np.median(X, axis=0), _SHARP_KNEE * spread
    gain[long] = spread / np.arcsinh((X - middle[long]) / knee[long]).std(axis=0)
    return Asinh(*np.array([middle, knee, gain], np.float32))
