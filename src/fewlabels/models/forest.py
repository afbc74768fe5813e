"""The voting trees that models exported by 0.1.0 and 0.2.0 have. None is grown any more."""

from dataclasses import dataclass

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.models.parts import part, require
from fewlabels.models.views import Views


@part("forest")
@dataclass(frozen=True, eq=False)
class Forest:
    """Nodes of all trees. A row goes to `child`, or `child + 1` if its value is above the cut.

    A leaf is its own child, has an infinite cut, and votes for one of the `classes`.
    """

    roots: Ints
    column: Ints
    cut: Floats
    child: Ints
    vote: Ints
    classes: int

    def __post_init__(self) -> None:
        nodes = np.arange(len(self.child))
        leaf = (self.child == nodes) & (self.cut == np.inf)
        inner = (self.child > nodes) & (self.child < len(nodes) - 1)
        require((leaf | inner).all(), "a tree does not end in leaves")
        require(self.column.shape == self.vote.shape == nodes.shape, "a node is incomplete")
        require(np.isin(self.vote, range(self.classes)).all(), "a tree votes for no class")

    def scores(self, X: Views) -> Floats:
        """The share of trees that vote for each class."""
        used, column = np.unique(self.column, return_inverse=True)
        values, rows = X.columns[:, used].astype(np.float32), np.arange(len(X))[:, None]
        before, nodes = self.roots[:0], np.tile(self.roots, (len(X), 1))
        while not np.array_equal(before, nodes):
            before = nodes
            nodes = self.child[nodes] + (values[rows, column[nodes]] > self.cut[nodes])
        votes = np.zeros((len(X), self.classes))
        np.add.at(votes, (rows, self.vote[nodes]), 1 / len(self.roots))
        return votes
