"""The default strategy."""

import numpy as np

from fewlabels.pool.round import Picks, Round


def pick(round: Round, n: int) -> Picks:
    """Choose up to `n` candidates."""
    rows = np.sort(round.rng.permutation(round.candidates)[: max(20_000, n)])
    if len(round.classes) < 2:
        return Picks(round.rng.permutation(rows)[:n])
    top = np.sort(round.probabilities(rows), axis=1)
    return Picks(rows[np.argsort(top[:, -1] - top[:, -2], kind="stable")[:n]])
