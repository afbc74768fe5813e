"""A kernel of several parts, whose weights are tuned by marginal likelihood."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from fewlabels._arrays import Floats, Ints
from fewlabels.models.distances import city_block, squared, weighted_differences
from fewlabels.models.evidence import Climb, relevance
from fewlabels.models.views import Viewer, Views

_CONSTANT = 0.1
_MOST_TUNING_ROWS = 500
_STEPS, _STEPS_ON_SAMPLES = 6, 16
_NOISE = 0.1
_LEAST_NOISE = 3e-4
"""A share of the amplitudes, enough to cover the rounding of single precision."""
_COLUMN_SPREAD, _CHART_SPREAD = 0.8, 1.5
_LABELS_HALVING_COLOUR = 50
_PRIORS = {
    "smooth": (0.0, 0.5),
    "rough": (0.0, -0.7),
    "decorrelated": (-0.5, 0.0),
    "colour": (-0.5, -0.7),
    "wide": (0.0, 0.0),
}
"""For each kind of part, the usual logarithms of its amplitude and of its typical distance."""


@dataclass(frozen=True, eq=False)
class Kernel:
    """A constant plus a sum of `amplitude * exp(-distance)`.

    The first distance is squared Euclidean and the second city-block, each with a weight for every
    column. The others are squared Euclidean on each of the wholes, times its rate.
    """

    amplitudes: Floats
    smooth: Floats
    rough: Floats
    rates: Floats
    noise: float

    @property
    def variance(self) -> float:
        """The value between a row and itself."""
        return float(self.amplitudes.sum()) + _CONSTANT

    def __call__(self, X: Views, Z: Views) -> Floats:
        between = (squared(left, right) for left, right in zip(X.wholes, Z.wholes, strict=True))
        return self._total(self._parts(X.columns, Z.columns, list(between)))

    def _parts(self, X: Floats, Z: Floats, between: list[Floats]) -> list[Floats]:
        smooth, rough = np.sqrt(self.smooth).astype(X.dtype), self.rough.astype(X.dtype)
        parts = [squared(X * smooth, Z * smooth), city_block(X * rough, Z * rough)]
        parts += [float(rate) * part for rate, part in zip(self.rates, between, strict=True)]
        for amplitude, part in zip(self.amplitudes, parts, strict=True):
            # The floor keeps exp from results so small that the processor slows down on them.
            np.subtract(float(np.log(amplitude)), part, out=part)
            np.exp(np.maximum(part, -30, out=part), out=part)
        return parts

    @staticmethod
    def _total(parts: list[Floats]) -> Floats:
        total = parts[0] + _CONSTANT
        for part in parts[1:]:
            total += part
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
    """The kernel for centred one-hot `targets`."""
    kernel = likeliest(X, viewer.kinds, targets, weights, rng, _STEPS, _ties(*viewer.origins))
    # Colours carry a label far, and the likelihood rewards that. But they blur the boundaries
    # between clusters, so they give way as the labels come to cover the pool.
    is_colour = np.array(["smooth", "rough", *viewer.kinds]) == "colour"
    fading = 1 + is_colour * len(X) / _LABELS_HALVING_COLOUR
    return replace(kernel, amplitudes=kernel.amplitudes / fading)


def likeliest(
    X: Views,
    kinds: list[str],
    targets: Floats,
    weights: Floats,
    rng: np.random.Generator,
    steps: int,
    ties: Floats | None = None,
) -> Kernel:
    """Climb the marginal likelihood, under log-normal priors that `ties` correlates.

    Unlike a cross-validated loss, the likelihood does not depend on how the rows were picked.
    With many rows, each step looks at another sample of them.
    """
    size = min(len(X), _MOST_TUNING_ROWS)
    if size < len(X):
        steps = _STEPS_ON_SAMPLES
    for step in range(steps):
        if step == 0 or size < len(X):
            rows = np.sort(rng.choice(len(X), size, replace=False))
            columns = (X.columns[rows] - X.columns[rows].mean(axis=0)).astype(np.float32)
            wholes = X[rows].astype(np.float64).wholes
            between = [squared(whole, whole).astype(np.float32) for whole in wholes]
        if step == 0:
            centre, spread = _prior(columns, between, kinds, targets[rows])
            moves = np.diag(spread) if ties is None else np.vstack([np.diag(spread), ties])
            climb = Climb(len(moves), steps)
        kernel = _unpack(centre + climb.offset @ moves, len(between))
        slope = _slope(kernel, columns, between, targets[rows], weights[rows])
        climb.step(moves @ slope * len(X) / size)
    return _unpack(centre + climb.offset @ moves, len(between))


def _ties(of_columns: Ints, of_wholes: Ints) -> Floats | None:
    """For each chart, the logarithms that move together: a useless text then fades as one."""
    if not of_wholes.any():
        return None
    none = np.full(len(of_wholes) + 2, -1)
    chart = np.concatenate([none[:3], of_wholes, none, of_columns, of_columns])
    return _CHART_SPREAD * (np.unique(of_wholes)[:, None] == chart)


def _unpack(logs: Floats, wholes: int) -> Kernel:
    """Read the noise, each part's amplitude, each part's rate, and two weights for each column."""
    parts = wholes + 2
    noise, amplitudes, rates, columns = np.split(np.exp(logs), [1, 1 + parts, 1 + 2 * parts])
    smooth, rough = columns.reshape(2, -1) * rates[:2, None]
    least = _LEAST_NOISE * amplitudes.sum()
    return Kernel(amplitudes, smooth, rough, rates[2:], float(noise[0] + least))


def _prior(
    columns: Floats, between: list[Floats], kinds: list[str], targets: Floats
) -> tuple[Floats, Floats]:
    """Mean and standard deviation of each logarithm that `_unpack` reads."""
    kinds = ["smooth", "rough", *kinds]
    amplitudes, rates = np.array([_PRIORS[kind] for kind in kinds]).T
    typical = [
        2 * columns.var(axis=0).sum(),
        city_block(columns, columns[:: 1 + len(columns) // 32]).mean(),
        *(part.mean() for part in between),
    ]
    # Colours have a scale of their own: if all are alike, that is what they have to say.
    rates -= np.where(np.array(kinds) == "colour", 0, np.log(np.add(typical, 1e-3)))
    hint = relevance(columns, targets)
    centre = np.concatenate([[np.log(_NOISE)], amplitudes, rates, 0.3 * hint, hint])
    counts = [1 + len(rates), len(rates), 2 * len(hint)]
    return centre, np.repeat([1.5, 1.0, _COLUMN_SPREAD], counts)


def _slope(
    kernel: Kernel, columns: Floats, between: list[Floats], targets: Floats, weights: Floats
) -> Floats:
    """The gradient of the negative log likelihood, at the overall scale that suits it best."""
    parts = kernel._parts(columns, columns, between)
    inverse = invert(kernel._total(parts), kernel.noise / weights)
    dual = inverse @ targets
    scaled = (dual * np.sqrt(len(dual) / np.vdot(dual, targets))).astype(np.float32)
    pairs = inverse.astype(np.float32)
    pairs -= scaled @ scaled.T.copy()
    # One-hot targets are far from independent, so their evidence counts less than in full.
    pairs *= float(np.sqrt(targets.shape[1] - 1) / 2)
    for part in parts:
        part *= pairs
    spread = parts[0].sum(axis=1) @ columns**2 - ((parts[0] @ columns) * columns).sum(axis=0)
    smooth = -2 * kernel.smooth * spread
    rough = -kernel.rough * weighted_differences(columns.T.copy(), parts[1])
    rates = -kernel.rates * [np.vdot(*pair) for pair in zip(parts[2:], between, strict=True)]
    noise = (kernel.noise - _LEAST_NOISE * kernel.amplitudes.sum()) * (
        np.diag(pairs) / weights
    ).sum()
    amplitudes = [part.sum() for part in parts]
    return np.concatenate([[noise], amplitudes, [smooth.sum(), rough.sum()], rates, smooth, rough])
