"""A PCA tree, which cuts many rows into compact cells of equal size."""

from dataclasses import dataclass

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.models.parts import part, require


@part("pca_tree")
@dataclass(frozen=True, eq=False)
class PCATree:
    """A full binary tree of cuts. From node i, rows beyond the cut go to 2i + 2, others 2i + 1."""

    directions: Floats
    cuts: Floats

    def __post_init__(self) -> None:
        count = len(self.cuts)
        require(len(self.directions) == count == 2 ** count.bit_length() - 1, "a tree is not full")

    def cells(self, X: Floats) -> Ints:
        """The cell that each row falls in."""
        node = np.zeros(len(X), np.intp)
        for _ in range(len(self.cuts).bit_length()):
            beyond = np.einsum("ij,ij->i", X, self.directions[node]) > self.cuts[node]
            node = 2 * node + 1 + beyond
        return node - len(self.cuts)


def split(X: Floats, scales: Floats, most: int) -> tuple[PCATree, list[Ints]]:
    """Halve the rows across their first principal component, until cells have at most `most`.

    >>> X = np.array([[3.0], [0.0], [2.0], [1.0]])
    >>> tree, members = split(X, np.ones(1), 2)
    >>> sorted(sorted(rows.tolist()) for rows in members)
    [[0, 2], [1, 3]]
    """
    members: list[Ints] = [np.arange(len(X))]
    directions, cuts = [], []
    while max(map(len, members)) > most:
        halves = []
        for rows in members:
            scaled = (X[rows] - X[rows].mean(axis=0)) * scales
            directions.append(np.linalg.eigh(scaled.T @ scaled)[1][:, -1] * scales)
            places = X[rows] @ directions[-1]
            order, middle = np.argsort(places, kind="stable"), len(rows) // 2
            cuts.append(places[order[middle - 1 : middle + 1]].mean())
            halves += np.split(rows[order], [middle])
        members = halves
    return PCATree(np.reshape(directions, (-1, X.shape[1])), np.array(cuts)), members
