"""Looking for the rows of one class."""

import numpy as np

from fewlabels.strategies import auto
from fewlabels.strategies.round import Picks, Round


def pick(round: Round, n: int, wanted: int) -> Picks:
    """Choose the `n` candidates most likely to be of class `round.classes[wanted]`.

    Every candidate is scored, since the last few rows of the class may be anywhere. Until a second
    class is met there is nothing to tell it from, and the default strategy chooses.
    """
    if len(round.classes) < 2:
        return auto.pick(round, n)
    chance = round.probabilities(round.candidates)[:, wanted]
    # Ties are broken at random, or a model with few distinct answers would follow the file's order.
    order = np.lexsort([round.rng.random(len(chance)), -chance])
    return Picks(round.candidates[order[:n]])
