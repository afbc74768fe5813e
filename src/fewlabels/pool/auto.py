"""The default strategy: cover the rows that the model is unsure of, or that are like no other."""

import numpy as np

from fewlabels.arrays import Floats, Ints, blocks
from fewlabels.models.distances import nearest
from fewlabels.models.pool_map import PoolMap, map_of, squash
from fewlabels.pool.coverage import medoids
from fewlabels.pool.round import Picks, Round

_LEAST_SAMPLE = 5_000
_MOST_SAMPLE = 30_000
_SHORTLIST = 400
_COLD = 1000
_PICKS_A_SHORTLIST = 50
_UNSURE_SHARE = 0.08
_STRANGE = 0.1
_COLOUR = 0.35
_UNMET = 1.0
_POWER = 0


def pick(round: Round, n: int) -> Picks:
    """Choose up to `n` candidates."""
    rows = _sample(round, n)
    n = min(n, len(rows))
    if not n:
        return Picks(rows)
    pool_map = map_of(round.trainer.pool)
    points = _points(round, pool_map, rows)
    taken = _points(round, pool_map, np.union1d(round.labeled, round.pending))
    need = _need(round, rows, points, taken, n)
    taken = _with_colours(pool_map, taken)
    size = _SHORTLIST if len(round.classes) > 1 else _COLD
    picks = []
    for part in blocks(n, _PICKS_A_SHORTLIST):
        short, weights = _shortlist(need, size, round.rng)
        places = _with_colours(pool_map, points[short])
        chosen = medoids(places, weights, _reach(places, taken), part.stop - part.start)
        picks.append(rows[short[chosen]])
        need[short[chosen]] = 0
        taken = np.vstack([taken, places[chosen]])
    return Picks(np.concatenate(picks))


def _sample(round: Round, n: int) -> Ints:
    """The candidates to look at, drawn afresh in each round."""
    count = len(round.candidates)
    size = max(int(np.clip(count // 20, _LEAST_SAMPLE, _MOST_SAMPLE)), 20 * n)
    if size >= count:
        return round.candidates
    return round.candidates[np.sort(round.rng.choice(count, size, replace=False))]


def _points(round: Round, pool_map: PoolMap, rows: Ints) -> Floats:
    parts = [pool_map.points(squash(round.features[rows[block]])) for block in blocks(len(rows))]
    return np.vstack([pool_map.anchors[:0], *parts])


def _with_colours(pool_map: PoolMap, points: Floats) -> Floats:
    return np.hstack([points, _COLOUR * pool_map.colours(points)])


def _reach(points: Floats, taken: Floats) -> Floats:
    """Each point's distance to the nearest taken one; with none taken, ten times the typical."""
    return np.sqrt(nearest(points, taken, 1)[1][:, 0]) if len(taken) else np.full(len(points), 10.0)


def _need(round: Round, rows: Ints, points: Floats, taken: Floats, n: int) -> Floats:
    """How much each row needs a label nearby. Only ranks count, so calibration does not."""
    if len(round.classes) < 2:
        return np.ones(len(rows))
    top = np.partition(round.probabilities(rows), -2, axis=1)[:, -2:]
    unsure = max(_UNSURE_SHARE * min(len(rows), _LEAST_SAMPLE), 2 * n)
    need = _fading(top[:, 1] - top[:, 0], unsure, round.rng) * (1 - top[:, 1] + top[:, 0]) ** _POWER
    # A class that nobody has met yet may lie among the rows farthest from any label.
    if _STRANGE:
        need += _fading(-_reach(points, taken), _STRANGE * unsure, round.rng)
    # Good and Turing: the share of classes met once is the chance that a row is of a new one.
    return need + _UNMET * np.sum(np.bincount(round.y) == 1) / len(round.y) + 1e-9


def _fading(values: Floats, count: float, rng: np.random.Generator) -> Floats:
    """Weights that fall from 1 for the smallest value, and add up to about `count`."""
    weights = np.empty(len(values))
    order = np.lexsort([rng.random(len(values)), values])
    weights[order] = np.exp(-np.arange(len(values)) / count)
    return weights


def _shortlist(need: Floats, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Priority sampling: rows drawn by their need, and weights that keep its sums unbiased."""
    left = np.flatnonzero(need)
    if len(left) <= size:
        return left, need[left]
    priority = need[left] / (1 - rng.random(len(left)))
    order = np.argpartition(-priority, size)
    short = left[order[:size]]
    return short, np.maximum(need[short], priority[order[size]])
