"""Algorithm 1 of Zhan, Wang and Chan (2022), on top of any strategy that scores rows.

A stage's weights come from the model of the stage before, and that model from the one before it.
To cut this chain, each round notes the rows and weights that its model was trained with, from
which that model can be trained again.
"""

from base64 import b64decode, b64encode
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logsumexp
from sklearn.naive_bayes import GaussianNB

from fewlabels._arrays import Floats, Ints, blocks
from fewlabels.errors import InputError
from fewlabels.models.trained import Trained
from fewlabels.strategies.choosing import Scorer, draw, highest
from fewlabels.strategies.past import model_key, remembered, rescaled, settled, weight_notes
from fewlabels.strategies.round import Picks, Round, Strategy

_RISK = 1e-3
_TINY = 1e-12
# Weights are stored, and used, in single precision. This keeps them well inside its range.
_WIDEST_LOG = 30


class Stage(NamedTuple):
    """A model, and its score for every row of the pool."""

    model: Trained
    scores: Floats


@dataclass(frozen=True)
class Zhan:
    """The framework around one scoring strategy. `docs/pools.md` explains the options."""

    score: Scorer
    draw: str
    density: str
    temperature: float | None
    strength: float
    scale: str
    cap: float | None

    def pick(self, round: Round, n: int) -> Picks:
        """Draw candidates by the softmax of the latest model's scores (eq. 13)."""
        stage = self._stage(round)
        temperature = self._temperature(round, self._previous(round) or stage)
        notes = {"temperature": temperature, **weight_notes(round)}
        notes["_rows"] = _packed(round.labeled, "<i4")
        notes["_weights"] = _packed(round.training_weights, "<f4")
        scores = stage.scores[round.candidates]
        if self.draw == "top":
            return Picks(round.candidates[highest(scores, n, round.rng)], None, notes)
        drawn, chances = draw(temperature * (scores - scores.max()), n, round.rng)
        return Picks(round.candidates[drawn], chances, notes)

    def training_weights(self, round: Round) -> Floats:
        """β = E_P[exp(α a)] / exp(α a) under the previous stage's scores (eq. 15), or 1."""
        logs = np.zeros(len(round.labeled))
        if stage := self._previous(round):
            exponents = self._temperature(round, stage) * (stage.scores - stage.scores.max())
            logs = logsumexp(exponents + self._log_density(round)) - exponents[round.labeled]
        weights = np.exp(np.clip(self.strength * logs, -_WIDEST_LOG, _WIDEST_LOG))
        weights = rescaled(
            np.minimum(weights, self.cap or np.inf), self.scale, len(round.trainer.pool)
        )
        return weights.astype(np.float32).astype(float)

    def _temperature(self, round: Round, stage: Stage) -> float:
        if self.temperature is not None:
            return self.temperature
        # A class that the stage's model had not met has probability 0.
        known = np.column_stack(
            [round.trainer.probabilities(stage.model, round.labeled), np.zeros(len(round.y))]
        )
        column = {label: place for place, label in enumerate(stage.model.classes_.tolist())}
        columns = np.array([column.get(label, -1) for label in round.classes])[round.y]
        losses = -np.log(np.maximum(known[np.arange(len(known)), columns], _TINY))
        return fitted_temperature(stage.scores[round.labeled], losses)

    def _log_density(self, round: Round) -> Floats:
        """P, normalised over the rows of the pool."""
        size = len(round.trainer.pool)
        if self.density == "pool":
            return np.full(size, -np.log(size))
        X = round.features
        if sparse.issparse(X):
            raise InputError("The naive-bayes density needs dense features. Use density 'pool'.")
        bayes = GaussianNB().fit(X[round.labeled].astype(float), round.y)
        if not bayes.epsilon_:
            return np.full(size, -np.log(size))
        joint = (bayes.predict_joint_log_proba(X[block].astype(float)) for block in blocks(size))
        logs = np.concatenate([logsumexp(part, axis=1) for part in joint])
        return logs - logsumexp(logs)

    def _previous(self, round: Round) -> Stage | None:
        """The last stage before the latest labels. Corrections since then apply to it too."""
        if not (rounds := [picks for picks in settled(round) if "_weights" in picks.notes]):
            return None
        rows = np.frombuffer(b64decode(rounds[-1].notes["_rows"]), "<i4")
        weights = np.frombuffer(b64decode(rounds[-1].notes["_weights"]), "<f4").astype(float)
        labeled, then, now = np.intersect1d(rows, round.labeled, True, return_indices=True)
        present, y = np.unique(round.y[now], return_inverse=True)
        if len(present) < 2:
            return None
        return self._stage(
            replace(
                round,
                strategy=Strategy(self.pick, lambda _: weights[then]),
                labeled=labeled.astype(np.intp),
                y=y,
                classes=[round.classes[code] for code in present],
                train=None,
            )
        )

    def _stage(self, round: Round) -> Stage:
        """Score every row, in a way that depends on the model's training data and nothing else."""

        def compute() -> Stage:
            rows = np.arange(len(round.trainer.pool))
            whole = replace(
                round,
                strategy=Strategy(self.pick, lambda _: weights),
                candidates=np.delete(rows, round.labeled),
                pending=rows[:0],
                rng=np.random.default_rng([round.trainer.seed, len(round.labeled)]),
                train=lambda: round.model,
            )
            return Stage(round.model, self.score(whole, rows).astype(float))

        weights: Any = round.training_weights
        return remembered(round, "stages", model_key(round), compute)


def fitted_temperature(scores: Floats, losses: Floats) -> float:
    """The α that minimises eq. 19, or 0 where that is not positive.

    P cancels from eq. 19 and its free constant absorbs the normaliser, which leaves the slope of a
    straight line through log|loss − R| against the score.

    >>> round(fitted_temperature(np.array([0.0, 1, 2]), 0.001 + np.exp([0.0, 2, 4])), 6)
    2.0
    """
    if len(scores) < 3 or np.ptp(scores) <= 1e-9 * np.abs(scores).max():
        return 0.0
    centred = scores - scores.mean()
    logs = np.log(np.maximum(np.abs(losses - _RISK), _TINY))
    return max(float(centred @ (logs - logs[0]) / (centred @ centred)), 0.0)


def _packed(values: Ints | Floats | None, dtype: str) -> str:
    return b64encode(np.asarray(values, dtype).tobytes()).decode()
