"""Core-set selection (Sener and Savarese, 2018): take the row farthest from all rows taken."""

import numpy as np

from fewlabels._arrays import Floats, Ints, Matrix
from fewlabels.models.distances import squared
from fewlabels.strategies.distances import distance_blocks, nearest_distances
from fewlabels.strategies.round import Picks, Round

_SHORTLIST = 2048


def pick(round: Round, n: int) -> Picks:
    """Choose `n` candidates by greedy k-centre. Pending rows count as taken."""
    taken = np.concatenate([round.labeled, round.pending])
    return Picks(farthest_first(round.features, round.candidates, taken, n))


def scores(round: Round, rows: Ints) -> Floats:
    """The distance from each row to the nearest labelled row other than itself."""
    result = np.empty(len(rows))
    for block, cells in distance_blocks(round.features, rows, round.features[round.labeled]):
        cells[rows[block, None] == round.labeled] = np.inf
        result[block] = cells.min(axis=1)
    return np.sqrt(result)


def farthest_first(X: Matrix, candidates: Ints, taken: Ints, n: int) -> Ints:
    """The exact greedy choice, in a few passes over the candidates instead of `n`.

    Distances only shrink. So choosing among the farthest rows alone is exact for as long as the
    best of them is still farther than every other row was.

    >>> farthest_first(np.array([[0.0], [1.0], [5.0], [9.0]]), np.arange(1, 4), np.array([0]), 2)
    array([3, 2])
    """
    n = min(n, len(candidates))
    gaps = np.full(len(candidates), np.inf, X.dtype)
    chosen: list[int] = []
    while len(chosen) < n:
        np.minimum(gaps, nearest_distances(X, candidates, X[taken]), out=gaps)
        shortlist = np.argpartition(gaps, -min(_SHORTLIST, len(gaps)))[-_SHORTLIST:]
        bar = gaps[shortlist].min() if len(shortlist) < len(gaps) else 0
        new = shortlist[_greedy(X[candidates[shortlist]], gaps[shortlist], bar, n - len(chosen))]
        gaps[new] = -1
        taken = candidates[new]
        chosen += taken.tolist()
    return np.array(chosen, dtype=np.intp)


def _greedy(X: Matrix, gaps: Floats, bar: float, most: int) -> list[int]:
    chosen: list[int] = []
    while len(chosen) < most and gaps[best := int(gaps.argmax())] >= max(bar, 0):
        chosen.append(best)
        np.minimum(gaps, squared(X, X[best : best + 1])[:, 0], out=gaps)
        gaps[best] = -1
    return chosen
