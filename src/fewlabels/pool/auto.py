"""The default strategy: cover the rows that the model is unsure of, or that are like no other."""

import numpy as np

from fewlabels.arrays import Floats, Ints, blocks
from fewlabels.models.distances import nearest
from fewlabels.models.pool_map import PoolMap, map_of
from fewlabels.pool.coverage import medoids
from fewlabels.pool.round import Picks, Round
from fewlabels.threads import one_thread

_LEAST_SAMPLE = 5_000
_MOST_SAMPLE = 30_000
_ROWS_A_FETCH = 32_768
_SHORTLIST = 400
_FIRST_SHORTLIST = 1_000
_PICKS_A_SHORTLIST = 50
_UNSURE_SHARE = 0.04
_STRANGE_SHARE = 0.004
_COLOUR_WEIGHT = 0.35


@one_thread()
def pick(round: Round, n: int) -> Picks:
    """Choose up to `n` candidates that lie amid rows in need of a label, and far apart.

    Labelled and pending rows count as taken, so their near-copies are passed over.
    """
    rows = _sample(round, n)
    n = min(n, len(rows))
    if not n:
        return Picks(rows)
    pool_map = map_of(round.trainer.pool)
    points = _points(round, pool_map, rows)
    taken = _points(round, pool_map, np.union1d(round.labeled, round.pending))
    need = _need(round, rows, points, taken, n)
    taken = _with_colours(pool_map, taken)
    size = _SHORTLIST if len(round.classes) > 1 else _FIRST_SHORTLIST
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
    """The rows' coordinates on all charts, side by side."""
    parts = [np.hstack([chart.anchors[:0] for chart in pool_map.charts])]
    for block in blocks(len(rows), _ROWS_A_FETCH):
        X = pool_map.squash(round.features[rows[block]])
        parts.append(np.hstack([chart.points(X) for chart in pool_map.charts]))
    return np.vstack(parts)


def _with_colours(pool_map: PoolMap, points: Floats) -> Floats:
    ends = np.cumsum([chart.axes.shape[1] for chart in pool_map.charts])
    pairs = zip(pool_map.charts, np.hsplit(points, ends[:-1]), strict=True)
    return np.hstack([points, *(_COLOUR_WEIGHT * chart.colours(part) for chart, part in pairs)])


def _reach(points: Floats, taken: Floats) -> Floats:
    """Each point's distance to the nearest taken one; with none taken, ten times the typical."""
    return np.sqrt(nearest(points, taken, 1)[1][:, 0]) if len(taken) else np.full(len(points), 10.0)


def _need(round: Round, rows: Ints, points: Floats, taken: Floats, n: int) -> Floats:
    """How much each row needs a label nearby. Only ranks count, so calibration does not."""
    if not len(round.classes):
        return np.ones(len(rows))
    # A class that nobody has met yet may lie among the rows farthest from any label.
    nearness = -_reach(points, taken)
    looked_at = min(len(rows), _LEAST_SAMPLE)
    if len(round.classes) == 1:
        return _fading(nearness, _UNSURE_SHARE * looked_at, round.rng) + _UNSURE_SHARE
    top = np.partition(round.probabilities(rows), -2, axis=1)[:, -2:]
    unsure = _fading(top[:, 1] - top[:, 0], max(_UNSURE_SHARE * looked_at, 2 * n), round.rng)
    strange = _fading(nearness, max(_STRANGE_SHARE * looked_at, n / 5), round.rng)
    # Good and Turing: the share of labels whose class was met once is the chance of a new class.
    unmet = np.sum(np.bincount(round.y) == 1) / len(round.y)
    return unsure + strange + unmet + 1e-9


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
