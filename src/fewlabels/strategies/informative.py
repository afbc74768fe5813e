"""Choosing the rows whose labels would most shrink the default model's variance at the others."""

from collections.abc import Callable

import numpy as np

from fewlabels._arrays import Floats, Ints


def most_informative(
    covariance: Floats,
    probabilities: Floats,
    need: Floats,
    weights: Floats,
    *,
    waiting: int,
    n: int,
) -> Ints:
    """Pick `n` rows by `greedy`.

    What a label takes from the variance at a row, over the deviation there, is about how much it
    lowers the chance of a mistake.

    Parameters
    ----------
    covariance
        The covariance of the rows' scores, over a label's noise. It is used up.
    probabilities, need, weights
        Each row's class probabilities, its own need of a label, and that of the rows it stands for.
    waiting
        The first so many rows have been asked for already.

    Examples
    --------
    Two rows are nearly the same, so the second pick is the third row.

    >>> covariance, ones = np.array([[9, 8.9, 0], [8.9, 9, 0], [0, 0, 4]]), np.ones(3)
    >>> most_informative(covariance, np.full((3, 2), 0.5), ones, ones, waiting=0, n=2).tolist()
    [0, 2]
    """
    overlap = _overlap(probabilities)
    deviation = np.sqrt(covariance.diagonal().clip(1e-9))
    # A row stands for others that are like it, but its label is its own.
    worth = overlap * (weights / deviation)
    np.fill_diagonal(worth, need / deviation)
    return greedy(covariance, worth, lambda taught, picks: need * taught, waiting=waiting, n=n)


def greedy(
    covariance: Floats,
    worth: Floats,
    gain: Callable[[Floats, list[int]], Floats],
    *,
    waiting: int,
    n: int,
) -> Ints:
    """Pick `n` rows one by one, given the labels of the first `waiting` rows and of earlier picks.

    With C the covariance, a label at x lowers the variance at z by `C[x, z]**2 / (1 + C[x, x])`,
    whatever it is. `gain` scores the rows from the sums of that times `worth[x, z]`, and the picks.
    """
    picks: list[int] = []
    for turn in range(waiting + n):
        variance = 1 + covariance.diagonal().clip(0)
        best = turn
        if turn >= waiting:
            taught = np.einsum("ij,ij,ij->i", covariance, covariance, worth) / variance
            gains = gain(taught, picks)
            gains[picks] = -1
            best = int(gains.argmax())
        picks.append(best)
        covariance -= np.outer(covariance[best], covariance[best] / variance[best])
    return np.array(picks[waiting:], np.intp)


def _overlap(probabilities: Floats) -> Floats:
    """How far two rows are torn between the same classes: the cosine of their softmax Hessians."""
    probabilities = probabilities.astype(np.float64).clip(1e-5)
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    shared, skewed = probabilities @ probabilities.T, probabilities**2 @ probabilities.T
    products = shared + shared**2 - skewed - skewed.T
    sizes = np.sqrt(products.diagonal())
    return (products / sizes / sizes[:, None]).clip(0, 1)
