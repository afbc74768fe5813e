"""Tuning the kernel, the warp and each row's weight together."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fewlabels._arrays import Floats, Ints, blocks
from fewlabels.models.distances import squared
from fewlabels.models.kernel import Kernel, invert, prior, read_kernel, slopes, tied_groups
from fewlabels.models.number.views import NumberViewer
from fewlabels.models.number.warp import Warp, candidates
from fewlabels.models.tuning import Adam
from fewlabels.models.views import Views

MOST_ROWS = 500
_STEPS, _STEPS_ON_SAMPLES = 10, 13
_SHIFTS = {
    "rbf": (0.0, -0.8),
    "laplacian": (0.3, -0.5),
    "whitened": (-1.0, -1.0),
    "diffusion": (-2.0, 0.0),
    "wide": (0.0, -1.0),
    "trend": (1.0, -3.0),
    "logs": (0.0, -1.5),
    "mixed": (0.0, -0.5),
}
"""How the logarithms of each term's amplitude and rate differ from the classifier's prior."""
_OWN_KINDS = ["trend", "logs", "mixed"]
_COLUMN_SPREAD, _MIXING_SPREAD = 1.3, 0.6
_FLATTERY = np.array([0.6, 1.1])
"""What a parameter of the kernel, and one of the mixing, takes off the held-out residuals, as a
multiple of what a line's slope takes. Measured."""
_DEGREES_OF_FREEDOM = 6
"""Of the Student t distribution by which rows that the others cannot predict lose weight."""


@dataclass(frozen=True)
class Tuning:
    """`parameters` is MacKay's count of those that the labels have determined, weighted."""

    viewer: NumberViewer
    kernel: Kernel
    warp: Warp
    weights: Floats
    parameters: float


def tune(
    viewer: NumberViewer, X: Views, y: Floats, warp: Warp, given: Floats, rng: np.random.Generator
) -> Tuning:
    """Adam on the marginal likelihood, with pauses to choose the warp and weigh the rows again.

    `given` are the rows' own weights. With many rows, each step looks at another sample of them.
    """
    size, warps, weights = min(len(y), MOST_ROWS), candidates(y), given
    steps = _STEPS_ON_SAMPLES if size < len(y) else _STEPS
    width = len(viewer.mixed)
    mixer, reach = Adam(width**2, steps), _MIXING_SPREAD / np.sqrt(width)
    for step in range(steps + 1):
        if step == 0 or size < len(y):
            rows = np.sort(rng.choice(len(y), size, replace=False))
            some = X[rows].astype(np.float64)
            columns, unmixed = (
                (part - part.mean(axis=0)).astype(np.float32)
                for part in (some.columns, some.vectors[-1])
            )
            between = [squared(vector, vector).astype(np.float32) for vector in some.vectors]
        if step == 0:
            centre, moves = _prior(viewer, columns, between, warp(y[rows]))
            adam = Adam(len(moves), steps)
        mixing = (np.eye(width) + reach * mixer.offset.reshape(width, width)).astype(np.float32)
        between[-1] = squared(unmixed @ mixing, unmixed @ mixing)
        kernel = read_kernel(centre + adam.offset @ moves, len(between))
        terms = kernel.terms(columns, columns, between)
        inverse = invert(kernel.total(terms), kernel.noise / weights[rows])
        if step in (0, 2, steps // 2, steps):
            warp = _likeliest(warps, y[rows], inverse) if step else warp
            mixed = Views(X.columns, [*X.vectors[:-1], X.vectors[-1] @ mixing])
            weights = _reweighed(kernel, mixed, warp(y), given, weights, rows, inverse)
        if 0 < step < steps:
            pairs = _pairs(inverse, warp(y[rows]))
            gradient = slopes(kernel, columns, between, terms, pairs, weights[rows])
            adam.step(moves @ gradient * len(y) / size)
            pull = (unmixed.T * terms[-1].sum(axis=1) - unmixed.T @ terms[-1]) @ unmixed @ mixing
            mixer.step(-4 * kernel.rates[-1] * reach * pull.ravel() * len(y) / size)
    count = float(_FLATTERY @ [adam.offset @ adam.offset, mixer.offset @ mixer.offset])
    return Tuning(replace(viewer, mixing=viewer.mixing @ mixing), kernel, warp, weights, count)


def _prior(
    viewer: NumberViewer, columns: Floats, between: list[Floats], z: Floats
) -> tuple[Floats, Floats]:
    """The usual logarithms for `read_kernel`, and how each standard normal parameter moves them."""
    kinds = viewer.viewer.kinds
    centre, spread = prior(columns, between, kinds + ["wide"] * len(_OWN_KINDS), z[:, None])
    shifts = [_SHIFTS.get(k, _SHIFTS["wide"]) for k in ["rbf", "laplacian", *kinds, *_OWN_KINDS]]
    first, width = 1 + 2 * len(shifts), columns.shape[1]
    centre[1:first] += np.ravel(shifts, order="F")
    centre[first : first + width] = 0.8 * centre[first + width :]
    spread[first:] = _COLUMN_SPREAD
    of_columns, of_vectors = viewer.viewer.origins
    if (ties := tied_groups(of_columns, of_vectors)) is None:
        return centre, np.diag(spread)
    ends = np.repeat([3 + len(kinds), 5 + 2 * len(kinds)], len(_OWN_KINDS))
    return centre, np.vstack([np.diag(spread), np.insert(ties, ends, 0, axis=1)])


def _pairs(inverse: Floats, z: Floats) -> Floats:
    """The negative log likelihood's gradient by the kernel's cells, at the best overall scale."""
    dual = inverse @ z
    scaled = (dual * np.sqrt(len(z) / max(float(dual @ z), 1e-30))).astype(np.float32)
    return (inverse.astype(np.float32) - np.outer(scaled, scaled)) / 2


def _likeliest(warps: list[Warp], y: Floats, inverse: Floats) -> Warp:
    """The warp that does best when rows are left out: by their likelihood, and by their error."""
    if not np.ptp(y):
        return warps[0]
    Z, diagonal = np.column_stack([warp(y) for warp in warps]), inverse.diagonal()[:, None]
    residuals = inverse @ Z / diagonal
    costs = np.log(np.abs(residuals * np.sqrt(diagonal)).mean(axis=0))
    for at, warp in enumerate(warps):
        predicted = warp.inverse(Z[:, at] - residuals[:, at]).clip(y.min(), y.max())
        error = np.abs(predicted - y).mean() / np.ptp(y)
        costs[at] += 2 * np.log(error + 1e-12) - warp.log_stretch(y) / len(y)
    return warps[int(costs.argmin())]


def _reweighed(
    kernel: Kernel, X: Views, z: Floats, given: Floats, weights: Floats, rows: Ints, inverse: Floats
) -> Floats:
    """One step of reweighted least squares, by what the process on `rows` predicts."""
    dual, diagonal = inverse @ z[rows], inverse.diagonal()
    residuals, variances = np.empty((2, len(z)))
    residuals[rows], variances[rows] = dual / diagonal, 1 / diagonal - kernel.noise / weights[rows]
    others, centres = np.delete(np.arange(len(z)), rows), X[rows]
    for block in blocks(len(others), 256):
        at = others[block]
        to_rows = kernel(X[at], centres)
        residuals[at] = z[at] - to_rows @ dual
        variances[at] = kernel.variance - np.einsum("ij,ij->i", to_rows @ inverse, to_rows)
    sizes = np.abs(residuals) / np.sqrt(variances.clip(0) + kernel.noise)
    usual = sizes.clip(max=3 * np.quantile(sizes, 0.9, method="lower")).mean() or sizes.mean()
    # A normal's deviation is 1.25 times its mean size.
    sizes /= 1.25 * usual + 1e-12
    return given * ((_DEGREES_OF_FREEDOM + 1) / (_DEGREES_OF_FREEDOM + sizes**2)).clip(1e-6, 1)
