"""Turning scores into a batch."""

from collections.abc import Callable

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.strategies.round import Picks, Round

Scorer = Callable[[Round, Ints], Floats]
"""Gives a score to each of some rows of the pool. A higher score means more wanted."""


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


def draw(log_odds: Floats, n: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Draw `n` positions one by one without replacement, in proportion to exp(`log_odds`).

    Also gives each draw's probability among the positions then left.

    >>> positions, chances = draw(np.log([1.0, 3.0]), 2, np.random.default_rng(1))
    >>> positions, chances.round(2)
    (array([0, 1]), array([0.25, 1.  ]))
    """
    # Sorting by log odds plus Gumbel noise has the same distribution as drawing in turn.
    drawn = highest(log_odds + rng.gumbel(size=len(log_odds)), n, rng)
    others = np.logaddexp.reduce(np.delete(log_odds, drawn))
    totals = np.logaddexp(np.logaddexp.accumulate(log_odds[drawn][::-1])[::-1], others)
    return drawn, np.exp(log_odds[drawn] - totals)
