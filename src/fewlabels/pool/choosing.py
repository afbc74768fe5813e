"""Turning scores into a batch."""

import numpy as np

from fewlabels.arrays import Floats, Ints
from fewlabels.pool.round import Picks, Round


def highest(scores: Floats, n: int, rng: np.random.Generator) -> Ints:
    """Positions of the `n` highest scores, best first, with ties broken at random.

    >>> highest(np.array([0.1, 0.9, 0.5]), 2, np.random.default_rng(0))
    array([1, 2])
    """
    n = min(n, len(scores))
    contenders = rng.permutation(np.flatnonzero(scores >= np.partition(scores, -n)[-n]))
    return contenders[np.argsort(-scores[contenders], kind="stable")[:n]]


def at_random(round: Round, n: int) -> Picks:
    """Draw candidates uniformly, without replacement."""
    rows = round.rng.choice(round.candidates, min(n, len(round.candidates)), replace=False)
    return Picks(rows, 1 / (len(round.candidates) - np.arange(len(rows))))
