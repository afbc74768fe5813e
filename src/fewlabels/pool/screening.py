"""Looking for the rows of one class."""

import numpy as np

from fewlabels.pool import auto
from fewlabels.pool.round import Picks, Round


def pick(round: Round, n: int, wanted: int) -> Picks:
    """Choose the `n` candidates most likely to be of class `round.classes[wanted]`."""
    if len(round.classes) < 2:
        return auto.pick(round, n)
    chance = round.probabilities(round.candidates)[:, wanted]
    return Picks(round.candidates[np.argsort(-chance, kind="stable")[:n]])
