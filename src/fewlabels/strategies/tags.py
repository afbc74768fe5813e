"""The default strategy for tags: rows that the model is unsure of, in the tags with fewest rows."""

from dataclasses import replace

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels._parallel import one_thread
from fewlabels.strategies import auto
from fewlabels.strategies.choosing import some
from fewlabels.strategies.round import Picks, Round

_SAMPLE = 3_000


@one_thread()
def pick(round: Round, n: int) -> Picks:
    """Choose up to `n` candidates."""
    if not (round.y == 1).any():
        return auto.pick(replace(round, classes=[]), n)
    rows = some(round.candidates, max(_SAMPLE, 20 * n), round.rng)
    counts = (round.y == 1).sum(axis=0) + 1.0
    return Picks(rows[_neediest(round.probabilities(rows), counts, min(n, len(rows)))])


def _neediest(chances: Floats, counts: Floats, n: int) -> Ints:
    picks: list[int] = []
    for _ in range(n):
        gain = (chances * (1 - chances)) @ (1 / counts)
        gain[picks] = -1
        picks.append(int(gain.argmax()))
        counts = counts + chances[picks[-1]]
    return np.array(picks, np.intp)
