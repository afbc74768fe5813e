"""Choosing rows that stand for many others: weighted k-medoids, given the rows already taken."""

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.models.distances import squared


def medoids(points: Floats, weights: Floats, reach: Floats, n: int) -> Ints:
    """Pick `n` points that most shorten the weighted distances to the nearest taken point.

    `reach` holds those distances so far. Points are picked greedily, and then each pick is made
    again given all the others.

    >>> points = np.array([[0.0], [1.0], [2.0], [10.0], [11.0], [12.0]])
    >>> sorted(medoids(points, np.ones(6), np.full(6, 99.0), 2).tolist())
    [1, 4]
    """
    distances = np.sqrt(squared(points, points))
    # A point stands for its neighbourhood. Its distance to itself would favour lone outliers.
    np.fill_diagonal(distances, np.inf)
    np.fill_diagonal(distances, np.minimum(distances.min(axis=1), reach))
    weights, reach = weights.astype(points.dtype), reach.astype(points.dtype)

    def best(taken: list[int], left: Floats) -> int:
        gain = np.maximum(left - distances, 0) @ weights + 1e-3 * left * weights
        gain[taken] = -1
        return int(gain.argmax())

    picks: list[int] = []
    left = reach
    for _ in range(n):
        picks.append(best(picks, left))
        left = np.minimum(left, distances[picks[-1]])
    for place in range(n if n > 1 else 0):
        others = picks[:place] + picks[place + 1 :]
        picks[place] = best(others, np.minimum(reach, distances[others].min(axis=0)))
    return np.array(picks, np.intp)
