"""Drawing rows at random by their scores, and training with tempered LURE weights.

The weights come from the chances with which the rows were really drawn. A share of every draw is
uniform, which bounds them, and a power below 1 gives up part of the correction for less variance.
"""

from dataclasses import dataclass

import numpy as np

from fewlabels._arrays import Floats
from fewlabels.estimates.importance import lure_weights
from fewlabels.strategies.choosing import Scorer, draw
from fewlabels.strategies.past import rescaled, settled, totals_by_label, weight_notes
from fewlabels.strategies.round import Picks, Round


@dataclass(frozen=True)
class Tempered:
    """The scheme around one scoring strategy. `docs/pools.md` explains the options."""

    score: Scorer
    sharpness: float
    uniform: float
    strength: float
    scale: str
    cap: float | None

    def pick(self, round: Round, n: int) -> Picks:
        """Draw candidates by a power of how far their score lies above the lowest."""
        scores = self.score(round, round.candidates).astype(float)
        odds = np.ones(len(scores))
        if spread := np.ptp(scores):
            heights = ((scores - scores.min()) / spread) ** self.sharpness
            odds = max(self.uniform, 1e-9) + (1 - self.uniform) * heights / heights.mean()
        drawn, chances = draw(np.log(odds), n, round.rng)
        return Picks(round.candidates[drawn], chances, {**weight_notes(round), "_left": len(odds)})

    def training_weights(self, round: Round) -> Floats:
        """LURE's weight to the power `strength`. A row that was not drawn counts as uniform."""
        weights = np.ones(len(round.labeled))
        if rounds := settled(round):
            rows = np.concatenate([picks.rows for picks in rounds])
            chances = np.concatenate([picks.chances for picks in rounds])
            left = np.concatenate([p.notes["_left"] - np.arange(len(p.rows)) for p in rounds])
            weights += totals_by_label(round, rows, lure_weights(chances, left) - 1)
        weights = np.minimum(weights**self.strength, self.cap or np.inf)
        return rescaled(weights, self.scale, len(round.trainer.pool))
