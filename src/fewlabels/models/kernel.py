"""A sum of RBF and Laplacian kernels, tuned by marginal likelihood."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.linalg import lapack

from fewlabels._arrays import Floats, Ints
from fewlabels.models.distances import manhattan, squared, weighted_differences
from fewlabels.models.parts import part
from fewlabels.models.tuning import Adam, relevance
from fewlabels.models.views import Viewer, Views

_CONSTANT = 0.1
_MOST_TUNING_ROWS = 500
_STEPS, _STEPS_ON_SAMPLES = 6, 16
_NOISE = 0.1
_LEAST_NOISE = 3e-4
"""A share of the amplitudes, enough to cover the rounding of single precision."""
_COLUMN_SPREAD, _GROUP_SPREAD = 0.8, 1.5
_PRIORS = {
    "rbf": (0.0, 0.5),
    "laplacian": (0.0, -0.7),
    "whitened": (-0.5, 0.0),
    "diffusion": (-0.5, -0.7),
    "wide": (0.0, 0.0),
}
"""For each kind of term, the usual logarithms of its amplitude and of its typical distance."""


@part("kernel")
@dataclass(frozen=True, eq=False)
class Kernel:
    """A constant plus a sum of `amplitude * exp(-distance)`.

    The first term is an RBF kernel and the second a Laplacian one, each with a weight for every
    column (ARD). The others are RBF kernels, one on each of the vectors, with these `rates`.
    """

    amplitudes: Floats
    rbf: Floats
    laplacian: Floats
    rates: Floats
    noise: float

    @property
    def variance(self) -> float:
        """The value between a row and itself."""
        return float(self.amplitudes.sum()) + _CONSTANT

    def __call__(self, X: Views, Z: Views) -> Floats:
        between = (squared(left, right) for left, right in zip(X.vectors, Z.vectors, strict=True))
        # One term at a time stays in the processor's cache.
        return self.total(self._terms(X.columns, Z.columns, between))

    def terms(self, X: Floats, Z: Floats, between: list[Floats]) -> list[Floats]:
        """Each term, for two sets of columns and the squared distances between their vectors."""
        return list(self._terms(X, Z, between))

    def _terms(self, X: Floats, Z: Floats, between: Iterable[Floats]) -> Iterator[Floats]:
        rbf, laplacian = np.sqrt(self.rbf).astype(X.dtype), self.laplacian.astype(X.dtype)
        of_columns = [squared(X * rbf, Z * rbf), manhattan(X * laplacian, Z * laplacian)]
        of_vectors = (float(rate) * term for rate, term in zip(self.rates, between, strict=True))
        for amplitude, term in zip(self.amplitudes, chain(of_columns, of_vectors), strict=True):
            # The floor keeps exp from results so small that the processor slows down on them.
            np.subtract(float(np.log(amplitude)), term, out=term)
            yield np.exp(np.maximum(term, -30, out=term), out=term)

    @staticmethod
    def total(terms: Iterable[Floats]) -> Floats:
        """The terms and the constant, summed."""
        terms = iter(terms)
        total = next(terms) + _CONSTANT
        for term in terms:
            total += term
        return total


def invert(matrix: Floats, diagonal: Floats | float) -> Floats:
    """The inverse of a symmetric positive matrix with `diagonal` added, in double precision."""
    matrix = matrix.astype(np.float64)
    matrix.flat[:: len(matrix) + 1] += diagonal
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The kernel matrix is not positive definite.")
    half = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = half + half.T
    inverse.flat[:: len(inverse) + 1] /= 2
    return inverse


def tune(
    X: Views, viewer: Viewer, targets: Floats, weights: Floats, rng: np.random.Generator
) -> Kernel:
    """The kernel for centred one-hot `targets`, by Adam on the marginal likelihood with priors.

    Unlike a cross-validated loss, the likelihood does not depend on how the rows were picked.
    With many rows, each step looks at another sample of them.
    """
    size = min(len(X), _MOST_TUNING_ROWS)
    steps, ties = _STEPS_ON_SAMPLES if size < len(X) else _STEPS, tied_groups(*viewer.origins)
    for step in range(steps):
        if step == 0 or size < len(X):
            rows = np.sort(rng.choice(len(X), size, replace=False))
            columns = (X.columns[rows] - X.columns[rows].mean(axis=0)).astype(np.float32)
            vectors = X[rows].astype(np.float64).vectors
            between = [squared(vector, vector).astype(np.float32) for vector in vectors]
        if step == 0:
            centre, spread = prior(columns, between, viewer.kinds, targets[rows])
            spread *= _freedom(viewer)
            moves = np.diag(spread) if ties is None else np.vstack([np.diag(spread), ties])
            adam = Adam(len(moves), steps)
        kernel = read_kernel(centre + adam.offset @ moves, len(between))
        gradient = _gradient(kernel, columns, between, targets[rows], weights[rows])
        adam.step(moves @ gradient * len(X) / size)
    return read_kernel(centre + adam.offset @ moves, len(between))


def _freedom(viewer: Viewer) -> Floats:
    """How far each logarithm may move, as a share of the usual. An embedding's lengths may not.

    Its classes are tight clusters, and the likelihood of one-hot targets would rather fit their
    flat tops, by short lengths in a few components, than the boundaries between them.
    """
    free = np.array([not projection.spherical for projection in viewer.projections], float)
    columns, vectors = (free[groups] for groups in viewer.origins)
    rates = np.append([columns.max()] * 2, vectors)
    return np.concatenate([[1], (1 + rates) / 2, rates, columns, columns])


def tied_groups(of_columns: Ints, of_vectors: Ints) -> Floats | None:
    """For each group, the logarithms that move together: a useless text then fades as one."""
    if not of_vectors.any():
        return None
    none = np.full(len(of_vectors) + 2, -1)
    group = np.concatenate([none[:3], of_vectors, none, of_columns, of_columns])
    return _GROUP_SPREAD * (np.unique(of_vectors)[:, None] == group)


def read_kernel(logs: Floats, vectors: int) -> Kernel:
    """Read the noise, each term's amplitude, each term's rate, and two weights for each column."""
    terms = vectors + 2
    noise, amplitudes, rates, columns = np.split(np.exp(logs), [1, 1 + terms, 1 + 2 * terms])
    rbf, laplacian = columns.reshape(2, -1) * rates[:2, None]
    least = _LEAST_NOISE * amplitudes.sum()
    return Kernel(amplitudes, rbf, laplacian, rates[2:], float(noise[0] + least))


def prior(
    columns: Floats, between: list[Floats], kinds: list[str], targets: Floats
) -> tuple[Floats, Floats]:
    """Mean and standard deviation of each logarithm that `read_kernel` reads."""
    kinds = ["rbf", "laplacian", *kinds]
    amplitudes, rates = np.array([_PRIORS[kind] for kind in kinds]).T
    typical = [
        2 * columns.var(axis=0).sum(),
        manhattan(columns, columns[:: 1 + len(columns) // 32]).mean(),
        *(term.mean() for term in between),
    ]
    # A diffusion embedding has its own scale: if all rows are alike in it, that is what it says.
    rates -= np.where(np.array(kinds) == "diffusion", 0, np.log(np.add(typical, 1e-3)))
    hint = relevance(columns, targets)
    centre = np.concatenate([[np.log(_NOISE)], amplitudes, rates, 0.3 * hint, hint])
    counts = [1 + len(rates), len(rates), 2 * len(hint)]
    return centre, np.repeat([1.5, 1.0, _COLUMN_SPREAD], counts)


def _gradient(
    kernel: Kernel, columns: Floats, between: list[Floats], targets: Floats, weights: Floats
) -> Floats:
    """The gradient of the negative log likelihood, at the overall scale that suits it best."""
    terms = kernel.terms(columns, columns, between)
    inverse = invert(kernel.total(terms), kernel.noise / weights)
    dual = inverse @ targets
    scaled = (dual * np.sqrt(len(dual) / np.vdot(dual, targets))).astype(np.float32)
    pairs = inverse.astype(np.float32)
    pairs -= scaled @ scaled.T.copy()
    # One-hot targets are far from independent, so their evidence counts less than in full.
    pairs *= float(np.sqrt(targets.shape[1] - 1) / 2)
    return slopes(kernel, columns, between, terms, pairs, weights)


def slopes(
    kernel: Kernel,
    columns: Floats,
    between: list[Floats],
    terms: list[Floats],
    pairs: Floats,
    weights: Floats,
) -> Floats:
    """From a gradient by the matrix's cells, `pairs`, that by the logarithms of `read_kernel`.

    Each of the `terms` is multiplied by `pairs` in place.
    """
    for term in terms:
        term *= pairs
    spread = terms[0].sum(axis=1) @ columns**2 - ((terms[0] @ columns) * columns).sum(axis=0)
    rbf = -2 * kernel.rbf * spread
    laplacian = -kernel.laplacian * weighted_differences(columns.T.copy(), terms[1])
    rates = -kernel.rates * [np.vdot(*pair) for pair in zip(terms[2:], between, strict=True)]
    noise = (kernel.noise - _LEAST_NOISE * kernel.amplitudes.sum()) * (
        np.diag(pairs) / weights
    ).sum()
    amplitudes = [term.sum() for term in terms]
    return np.concatenate(
        [[noise], amplitudes, [rbf.sum(), laplacian.sum()], rates, rbf, laplacian]
    )
