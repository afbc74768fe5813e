"""The order in which labels came."""

from itertools import groupby

import numpy as np

from fewlabels._arrays import Ints
from fewlabels.state.state import State, positions


def arrival_order(state: State, labeled: Ints) -> Ints:
    """Positions in `labeled`, oldest label first. A correction keeps its row's place."""
    history, rows = state.history, labeled.tolist()
    order = sorted(
        range(len(rows)), key=lambda i: history.asked.get(rows[i], history.answered[rows[i]])
    )
    rng = np.random.default_rng([state.seed, 7])
    mixed: list[int] = []
    for asked, run in groupby(order, key=lambda i: rows[i] in history.asked):
        # Imported labels came all at once, and often sorted by class.
        places = list(run)
        mixed += places if asked else rng.permutation(places).tolist()
    return positions(mixed)
