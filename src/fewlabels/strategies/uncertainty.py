"""Scores from class probabilities. A higher score means more wanted."""

from collections.abc import Callable

import numpy as np
from scipy.special import entr

from fewlabels._arrays import Floats, Ints
from fewlabels.strategies.round import Round


def scores(round: Round, rows: Ints, *, measure: str) -> Floats:
    """One of the measures below, by name, for rows of the pool."""
    function = {"margin": margin, "entropy": entropy, "least-confident": least_confident}[measure]
    return scan_probabilities(round, function, rows)


def scan_probabilities(round: Round, function: Callable[[Floats], Floats], rows: Ints) -> Floats:
    """Apply a function to the class probabilities of many rows, without holding them all."""
    model = round.model
    return round.trainer.scan(lambda X: function(model.predict_proba(X)), rows)


def margin(probabilities: Floats) -> Floats:
    """One less the gap between the two likeliest classes.

    >>> margin(np.array([[0.5, 0.25, 0.25], [1.0, 0.0, 0.0]]))
    array([0.75, 0.  ])
    """
    # A running top two, column by column, is several times faster than partitioning each row.
    best = np.zeros(len(probabilities), dtype=probabilities.dtype)
    second = best.copy()
    for column in probabilities.T:
        np.maximum(second, np.minimum(best, column), out=second)
        np.maximum(best, column, out=best)
    return 1 - (best - second)


def entropy(probabilities: Floats) -> Floats:
    """The entropy of each row's class probabilities, in nats."""
    return entr(probabilities).sum(axis=1)


def least_confident(probabilities: Floats) -> Floats:
    """One less the probability of the likeliest class."""
    return 1 - probabilities.max(axis=1)
