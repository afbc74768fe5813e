"""The default strategy: label where the model is unsure, and a little where nobody has looked."""

import numpy as np

from fewlabels._arrays import Floats, Ints, blocks, some
from fewlabels._parallel import one_thread
from fewlabels.models.distances import nearest
from fewlabels.models.pool_map import PoolMap, map_of
from fewlabels.strategies.coverage import medoids
from fewlabels.strategies.informative import most_informative
from fewlabels.strategies.round import Picks, Round

_LEAST_SAMPLE = 3_000
_MOST_SAMPLE = 30_000
_ROWS_A_FETCH = 32_768
_SHORTLIST = 400
_FIRST_SHORTLIST = 1_000
_PICKS_A_SHORTLIST = 50
_MOST_INFORMED = 200
_UNSURE_SHARE = 0.1
_STRANGE_SHARE = 0.04
_EXPLORED, _EXPLORED_PER_UNMET = 0.1, 0.7
_TYPICAL_A_CLASS = 5
_DIFFUSION_WEIGHT = 0.35


@one_thread()
def pick(round: Round, n: int) -> Picks:
    """Choose up to `n` candidates. Pending rows count as labelled, so near-copies are passed over.

    A model with a `score_covariance` knows what each label would teach it, and chooses most of a
    batch. The rest, and all with another model, cover the rows in need of a label.
    """
    rows = sample(round, n, _LEAST_SAMPLE)
    n = min(n, len(rows))
    if not n:
        return Picks(rows)
    unsure: Floats = np.zeros(len(rows))
    informed = rows[:0]
    if len(round.classes) > 1:
        probabilities = round.probabilities(rows)
        top = np.partition(probabilities, -2, axis=1)[:, -2:]
        # Only ranks count, so calibration does not.
        unsure = _fading(top[:, 1] - top[:, 0], _UNSURE_SHARE, 2 * n, round.rng)
        knows = hasattr(round.model.estimator, "score_covariance")
        if knows and len(round.pending) <= _MOST_INFORMED:
            explored, typical = _EXPLORED + _EXPLORED_PER_UNMET * _unmet(round), _typical(round)
            count = n - min(int(n * max(explored, typical) + round.rng.random()), n)
            informed = _informed(round, rows, probabilities, unsure, min(count, _MOST_INFORMED))
            unsure *= count > _MOST_INFORMED or typical > explored
    left = np.delete(np.arange(len(rows)), informed)
    covering = _covering(round, rows[left], unsure[left], rows[informed], n - len(informed))
    return Picks(np.concatenate([rows[informed], covering]))


def _typical(round: Round) -> float:
    """The share of a batch that goes to typical unsure rows, as in uncertainty herding.

    Among embeddings, they teach more than the most informative until each class has a few labels.
    """
    embedded = all(group.spherical for group in map_of(round.trainer.pool).projections)
    return embedded * _TYPICAL_A_CLASS * len(round.classes) / len(round.y)


def _informed(round: Round, rows: Ints, probabilities: Floats, unsure: Floats, n: int) -> Ints:
    """Positions in `rows` of those that would teach the default model the most."""
    if not n:
        return rows[:0]
    short, weights = shortlist(unsure + 1e-12, max(_SHORTLIST, 3 * n), round.rng)
    waiting = len(round.pending)
    inputs = round.trainer.inputs(np.append(round.pending, rows[short]))
    covariance = round.model.estimator.score_covariance(inputs)
    padded = (np.pad(part, (waiting, 0)) for part in (unsure[short] + 1e-12, weights))
    probabilities = np.pad(probabilities[short], ((waiting, 0), (0, 0)))
    return short[
        most_informative(covariance, probabilities, *padded, waiting=waiting, n=n) - waiting
    ]


def _covering(round: Round, rows: Ints, unsure: Floats, chosen: Ints, n: int) -> Ints:
    """Rows that lie amid those in need of a label, and far from one another and from any taken."""
    if not n:
        return rows[:0]
    pool_map = map_of(round.trainer.pool)
    points = _points(round, pool_map, rows)
    taken = _points(round, pool_map, np.union1d(round.labeled, np.append(round.pending, chosen)))
    # Covering spreads the picks by itself, so it can keep closer to the boundary.
    need = unsure**2 + _strangeness(round, points, taken, n)
    taken = _with_diffusion(pool_map, taken)
    size = _SHORTLIST if len(round.classes) > 1 else _FIRST_SHORTLIST
    picks = []
    for part in blocks(n, _PICKS_A_SHORTLIST):
        short, weights = shortlist(need, size, round.rng)
        places = _with_diffusion(pool_map, points[short])
        best = medoids(places, weights, _reach(places, taken), part.stop - part.start)
        picks.append(rows[short[best]])
        need[short[best]] = 0
        taken = np.vstack([taken, places[best]])
    return np.concatenate(picks)


def sample(round: Round, n: int, least: int) -> Ints:
    """The candidates to look at, drawn afresh in each round."""
    size = max(int(np.clip(len(round.candidates) // 20, least, _MOST_SAMPLE)), 20 * n)
    return some(round.candidates, size, round.rng)


def _points(round: Round, pool_map: PoolMap, rows: Ints) -> Floats:
    """The rows' PCA coordinates in all groups of columns, side by side."""
    parts = [np.hstack([group.landmarks[:0] for group in pool_map.projections])]
    for block in blocks(len(rows), _ROWS_A_FETCH):
        X = pool_map.transform(round.features[rows[block]])
        parts.append(np.hstack([group.pca(X) for group in pool_map.projections]))
    return np.vstack(parts)


def _with_diffusion(pool_map: PoolMap, points: Floats) -> Floats:
    ends = np.cumsum([len(group.centre) for group in pool_map.projections])
    pairs = zip(pool_map.projections, np.hsplit(points, ends[:-1]), strict=True)
    return np.hstack(
        [points, *(_DIFFUSION_WEIGHT * group.diffusion(part) for group, part in pairs)]
    )


def _reach(points: Floats, taken: Floats) -> Floats:
    """Each point's distance to the nearest taken one; with none taken, ten times the typical."""
    return np.sqrt(nearest(points, taken, 1)[1][:, 0]) if len(taken) else np.full(len(points), 10.0)


def _strangeness(round: Round, points: Floats, taken: Floats, n: int) -> Floats:
    """How likely each row is to lie in a class that nobody has met, up to a factor."""
    if not len(round.classes):
        return np.ones(len(points))
    nearness = -_reach(points, taken)
    if len(round.classes) == 1:
        return _fading(nearness, _STRANGE_SHARE, 1, round.rng) + _STRANGE_SHARE
    far = _fading(nearness, _STRANGE_SHARE, n, round.rng)
    return _EXPLORED * far + _unmet(round) / 2 + 1e-9


def _unmet(round: Round) -> float:
    """Good and Turing's chance of a new class: the share of labels whose class was met once."""
    return float(np.sum(np.bincount(round.y) == 1) / len(round.y))


def _fading(values: Floats, share: float, least: int, rng: np.random.Generator) -> Floats:
    """Weights that fall from 1 for the smallest value, and add up to a `share` of the rows."""
    count = max(share * min(len(values), _LEAST_SAMPLE), least)
    weights = np.empty(len(values))
    order = np.lexsort([rng.random(len(values)), values])
    weights[order] = np.exp(-np.arange(len(values)) / count)
    return weights


def shortlist(need: Floats, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Priority sampling: rows drawn by their need, and weights that keep its sums unbiased."""
    left = np.flatnonzero(need)
    if len(left) <= size:
        return left, need[left]
    priority = need[left] / (1 - rng.random(len(left)))
    order = np.argpartition(-priority, size)
    short = left[order[:size]]
    return short, np.maximum(need[short], priority[order[size]])
