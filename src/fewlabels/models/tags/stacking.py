"""From terms to each tag's chance: a hierarchical logistic regression on held-out terms.

A rare tag has too few rows for weights of its own, so it keeps near those that all tags share.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from fewlabels._arrays import Floats

_MOST_CELLS = 400_000
_STEPS = 12
_LONGEST_STEP = 3.0
"""The most that one of Newton's steps may change a typical logit. They overshoot from afar."""
_PRIOR_TAGS = 3
"""What the usual spread between tags is worth against the one that is seen, in tags."""


class Prior(NamedTuple):
    """A term's shared weight has this `mean` and `deviation`; tags usually differ by `spread`."""

    mean: float
    deviation: float
    spread: float


def chances(terms: list[Floats], weights: Floats) -> Floats:
    """`weights` has a line for each term, and last the intercepts."""
    return expit(sum(term * line for term, line in zip(terms, weights, strict=False)) + weights[-1])


def stack(terms: list[Floats], y: Floats, priors: list[Prior]) -> Floats:
    """The likeliest weights by term and tag. The last prior is the intercept's; NaN is unknown.

    Newton's steps for the weights alternate with EM's for the spreads between tags.

    >>> y = np.array([[1.0], [0], [np.nan]] * 20)
    >>> weights = stack([np.nan_to_num(y, nan=1)], y, [Prior(0, 3, 1), Prior(0, 3, 1)])
    >>> chances([np.array([[1], [0]])], weights).round(1).ravel()
    array([1., 0.])
    """
    mean, deviation, usual = np.array(priors, float).T
    tags, some = y.shape[1], slice(None, None, 1 + y.size // _MOST_CELLS)
    shared, own, spread = mean.copy(), np.zeros((tags, len(mean))), usual
    known, marks = ~np.isnan(y[some].T), np.nan_to_num(y[some].T).astype(np.float32)
    design = np.stack([*(term[some].T for term in terms), known], axis=1, dtype=np.float32)
    design *= known[:, None]
    for _ in range(_STEPS if known.any() else 0):
        fitted = expit(((shared + own).astype(np.float32)[:, None] @ design)[:, 0])
        pull = (design @ (marks - fitted)[..., None])[..., 0]
        curvature = (design * (fitted * (1 - fitted))[:, None]) @ design.transpose(0, 2, 1)
        # Each tag's own weights are eliminated, which leaves a small system for the shared ones.
        covariance = np.linalg.inv(curvature + np.diag(spread**-2))
        alone = (covariance @ (pull - own / spread**2)[..., None])[..., 0]
        follows = covariance @ curvature
        step = np.linalg.solve(
            np.diag(deviation**-2) + follows.sum(axis=0) / spread[:, None] ** 2,
            (own + alone).sum(axis=0) / spread**2 - (shared - mean) / deviation**2,
        )
        steps = alone - follows @ step
        change = np.abs((step + steps).astype(np.float32)[:, None] @ design).mean(axis=2).max()
        rate = _LONGEST_STEP / max(change, _LONGEST_STEP)
        shared, own = shared + rate * step, own + rate * steps
        seen = (own**2 + covariance.diagonal(axis1=1, axis2=2)).sum(axis=0)
        spread = np.sqrt((seen + _PRIOR_TAGS * usual**2) / (tags + _PRIOR_TAGS))
        if change < 0.03:
            break
    return (shared + own).T.astype(np.float32)
