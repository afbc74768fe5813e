"""What a strategy may see, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fewlabels._arrays import Floats, Ints, Label, Matrix

if TYPE_CHECKING:
    from fewlabels.models.trained import Trained
    from fewlabels.models.training import Trainer


@dataclass(frozen=True)
class Picks:
    """One round's draws, in order.

    A scheme that draws with replacement may repeat a row or name a labelled one. Every draw is
    recorded, and only new rows are shown. `chances` holds each draw's probability, where it was
    random. `notes` is saved as JSON and comes back in `Round.earlier`.
    """

    rows: Ints
    chances: Floats | None = None
    notes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Strategy:
    """How to pick up to `n` candidates, and how to weight the labelled rows for training.

    Both are functions of the round alone, so that reopening a project changes nothing.
    """

    pick: Callable[[Round, int], Picks]
    training_weights: Callable[[Round], Floats] | None = None


@dataclass
class Round:
    """The state of the pool, without any audit label. Rows are positions in the pool.

    Attributes
    ----------
    labeled, y, classes
        The rows whose labels may steer, ascending; their labels, encoded for `classes`; and
        the classes among them. There may be no labels yet, or one class only.
    candidates
        The rows that may be picked, ascending.
    pending
        Rows that were picked and have no label: waiting for an answer, or skipped.
    earlier
        The picks of each past round.
    memo
        Room for results that are costly to derive again. It lasts between rounds, not reopenings.
    train
        Stands in for the fit behind `model`, where the same model exists elsewhere.
    """

    trainer: Trainer
    strategy: Strategy
    labeled: Ints
    y: np.ndarray
    classes: Sequence[Label]
    candidates: Ints
    pending: Ints
    earlier: Sequence[Picks]
    rng: np.random.Generator
    memo: dict[str, Any] = field(default_factory=dict)
    train: Callable[[], Trained] | None = None

    @property
    def features(self) -> Matrix:
        """Our scaled features for every row of the pool, for strategies that use distances."""
        return self.trainer.pool.features

    @cached_property
    def training_weights(self) -> Floats | None:
        """One weight for each labelled row, or None where training is unweighted."""
        weigh = self.strategy.training_weights
        return weigh(self) if weigh else None

    @cached_property
    def model(self) -> Trained:
        """The model, trained on the labelled rows."""
        if self.train:
            return self.train()
        return self.trainer.fit(self.labeled, self.y, self.classes, self.training_weights)

    def probabilities(self, rows: Ints) -> Floats:
        """The model's class probabilities for rows of the pool."""
        return self.trainer.probabilities(self.model, rows)

    def outputs(self, rows: Ints) -> Floats:
        """The model's outputs for rows of the pool."""
        return self.trainer.outputs(self.model, rows)
