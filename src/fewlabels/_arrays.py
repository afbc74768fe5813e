"""The kinds of array that the modules pass to one another."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = Any
"""Numbers only, one line a row: a two-dimensional NumPy array or a SciPy CSR matrix."""
Data: TypeAlias = Any
"""Rows as users hold them: a data frame, an array, a sparse matrix or a list of texts."""
Label: TypeAlias = Any
"""A class in the user's own values (a string, a boolean or a number); or a row's tags or number."""


def blocks(count: int, size: int = 16_384) -> Iterator[slice]:
    """Cover `count` rows with slices, so that temporary arrays stay small.

    >>> [(block.start, block.stop) for block in blocks(5, 3)]
    [(0, 3), (3, 5)]
    """
    for start in range(0, count, size):
        yield slice(start, min(start + size, count))


def some(rows: Ints, most: int, rng: np.random.Generator) -> Ints:
    """All of `rows`, or a random `most` of them, in their order."""
    return rows if len(rows) <= most else rows[np.sort(rng.choice(len(rows), most, replace=False))]


def stacked(pieces: Iterable[Matrix], count: int) -> Matrix:
    """Join runs of rows, `count` in all. Dense ones are never all held beside the result.

    >>> stacked([np.ones((1, 2)), np.zeros((1, 2))], 2)
    array([[1., 1.],
           [0., 0.]])
    """
    pieces = iter(pieces)
    first = next(pieces)
    if not isinstance(first, np.ndarray):
        from scipy.sparse import vstack

        return vstack([first, *pieces], format="csr")
    whole, start = np.empty((count, *first.shape[1:]), first.dtype), 0
    for piece in chain([first], pieces):
        whole[start : start + len(piece)] = piece
        start += len(piece)
    return whole
