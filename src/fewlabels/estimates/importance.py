"""Estimating a model's risk from rows that were not drawn uniformly.

Equation numbers are those of Zhan, Wang and Chan (2022). Every statement here is about a fixed
model: one that was not trained on the rows whose losses are averaged.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from fewlabels._arrays import Floats
from fewlabels.errors import InputError


def weighted_risk(losses: ArrayLike, ratios: ArrayLike, *, normalise: bool = False) -> float:
    """The importance-weighted mean loss (eq. 5).

    Parameters
    ----------
    losses
        The loss on each of some independent draws from a distribution Q.
    ratios
        β = P/Q for each draw. From a pool of N rows, that is 1 / (N × the draw's chance).
    normalise
        Divide by the sum of the ratios, not by their number. This trades a bias that fades for
        needing the ratios only up to a common factor.

    Examples
    --------
    >>> weighted_risk([1, 0], [0.5, 2]), weighted_risk([1, 0], [0.5, 2], normalise=True)
    (0.25, 0.2)
    """
    losses, ratios = _paired(losses, ratios)
    return float(ratios @ losses / (ratios.sum() if normalise else len(losses)))


def normalised_variance(losses: ArrayLike, ratios: ArrayLike) -> float:
    """Estimate σ² = E_P[β (l − R)²] from the draws (Proposition 1).

    The variance of `weighted_risk(..., normalise=True)` on n draws tends to σ²/n.

    >>> normalised_variance([1, 0], [1, 1])
    0.25
    """
    losses, ratios = _paired(losses, ratios)
    risk = weighted_risk(losses, ratios, normalise=True)
    return float(np.mean((ratios / ratios.mean() * (losses - risk)) ** 2))


def hoeffding_bound(n: int, error: float, *, width: float, bias: float = 0.0) -> float:
    """The most that P(|R − R^w| ≥ `error`) can be after `n` independent draws (Theorem 1).

    `width` is the length of an interval that holds every term β × loss, and `bias` is η, the
    estimate's expected error. Nothing can be promised about errors within the bias.

    >>> round(hoeffding_bound(200, 0.1, width=1), 4), hoeffding_bound(200, 0.1, width=1, bias=0.3)
    (0.0366, 1.0)
    """
    if n < 1 or not width > 0:
        raise InputError(f"The bound needs n ≥ 1 and a positive width; got {n} and {width}.")
    return min(1.0, 2 * math.exp(-2 * n * (max(error - abs(bias), 0) / width) ** 2))


def optimal_chances(losses: ArrayLike, population: ArrayLike | None = None) -> Floats:
    """The distribution Q ∝ |l − R| P that minimises σ² (Proposition 2, eq. 18).

    `population` is P, each row's share of the population; without it, all rows count alike.

    >>> optimal_chances([1, 0, 0, 0]).round(3)
    array([0.5  , 0.167, 0.167, 0.167])
    """
    losses, shares = _paired(
        losses, np.ones(np.shape(losses)) if population is None else population
    )
    if np.ptp(losses) > 0:
        shares = shares * np.abs(losses - shares @ losses / shares.sum())
    return shares / shares.sum()


def lure_weights(chances: ArrayLike, left: int | ArrayLike) -> Floats:
    """Weights that make the mean loss of rows drawn without replacement unbiased for the pool's.

    This is the levelled unbiased risk estimator of Farquhar, Gal and Rainforth (2021). Pass the
    result to `weighted_risk`. Every row must have had some chance at every draw, which a ranking
    does not give. All weights change when another row is drawn.

    Parameters
    ----------
    chances
        In order of drawing, each row's probability among the rows then left.
    left
        The size of the pool, or for each draw the number of rows that it chose among.

    Examples
    --------
    >>> lure_weights([1 / 2, 1 / 3], 4).round(3)
    array([0.667, 1.   ])
    """
    counts = np.asarray(left) - (np.arange(np.size(chances)) if np.ndim(left) == 0 else 0)
    counts, chances = _paired(counts, chances)
    if counts.min() < 1 or chances.max() > 1:
        raise InputError("LURE needs chances of at most 1, and no more draws than rows.")
    # A pool that grew between draws can leave more rows at the end than at an earlier draw.
    levels = np.minimum((counts[-1] - 1) / np.maximum(counts - 1, 1), 1)
    return 1 + levels * (1 / (counts * chances) - 1)


def effective_size(weights: ArrayLike) -> float:
    """How many equally weighted rows would give a mean as steady: (Σw)² / Σw².

    >>> effective_size([1, 1, 4])
    2.0
    """
    weights = np.asarray(weights, dtype=float)
    return float(weights.sum() ** 2 / (weights @ weights))


def _paired(values: ArrayLike, factors: ArrayLike) -> tuple[Floats, Floats]:
    values, factors = np.asarray(values, dtype=float), np.asarray(factors, dtype=float)
    if values.ndim != 1 or values.shape != factors.shape or not len(values):
        raise InputError(
            f"Expected two lists of numbers of one length; got shapes {values.shape} and "
            f"{factors.shape}."
        )
    if not (np.isfinite(values).all() and np.isfinite(factors).all() and factors.min() > 0):
        raise InputError("Losses must be finite, and ratios and chances finite and above 0.")
    return values, factors
