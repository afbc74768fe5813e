"""Compiled forms of the slowest steps in `distances.py`, which give the same bits as it does."""

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels._compiled import compiled
from fewlabels.models.distances import GROUPS


@compiled(nogil=True)
def add_manhattan(X: Floats, columns: Floats, result: Floats) -> None:
    for i in range(len(X)):
        line = result[i]
        for column in range(X.shape[1]):
            value, others = X[i, column], columns[column]
            for j in range(len(line)):
                line[j] += abs(value - others[j])


@compiled(nogil=True)
def add_weighted_differences(columns: Floats, pairs: Floats, result: Floats) -> None:
    for i in range(len(pairs)):
        line = pairs[i]
        for column in range(len(columns)):
            value, others, sums = columns[column, i], columns[column], result[column]
            for j in range(i):
                sums[j] += line[j] * abs(value - others[j])


@compiled(nogil=True, fastmath={"nnan", "nsz"})
def keep_smallest(values: Floats, where: Ints, smallest: Floats) -> None:
    count = where.shape[1]
    least = np.empty(GROUPS, values.dtype)
    for i in range(len(values)):
        line, kept, places = values[i], smallest[i], where[i]
        least[:] = np.inf
        for start in range(0, len(line), GROUPS):
            part = line[start : start + GROUPS]
            for group in range(GROUPS):
                least[group] = part[group] if part[group] < least[group] else least[group]
        bound = np.inf
        for group in range(GROUPS):
            ahead = 0
            for other in range(GROUPS):
                ahead += least[other] <= least[group]
            bound = min(bound, least[group] if ahead >= count else np.inf)
        for group in range(GROUPS):
            if least[group] > bound:
                continue
            for j in range(group, len(line), GROUPS):
                if line[j] <= bound and (line[j], j) < (kept[-1], places[-1]):
                    at = count - 1
                    while at > 0 and (kept[at - 1], places[at - 1]) > (line[j], j):
                        kept[at], places[at] = kept[at - 1], places[at - 1]
                        at -= 1
                    kept[at], places[at] = line[j], j
