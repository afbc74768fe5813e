"""Compiled forms of two sums in `distances.py`. They add in its order, so give the same bits."""

from fewlabels._arrays import Floats
from fewlabels._compiled import compiled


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
