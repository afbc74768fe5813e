"""Which of the model's labels for new rows can be accepted, and which a person should review."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fewlabels._arrays import Floats
from fewlabels.errors import NoLabelsError
from fewlabels.estimates.calibration import Prior, calibrate, typical_error
from fewlabels.evaluation.scoring import held_out, latest, scored_rest
from fewlabels.state.state import State

_LEAST_LABELS = 50
_CAUTION = 1.645
_THRESHOLDS = 200


@dataclass(frozen=True)
class Triage:
    """The confidence from which the newest model's labels are as accurate as wanted.

    It is a cautious estimate for new rows like the pool's, and not a proof.

    Attributes
    ----------
    min_confidence
        Rows at least this sure are accepted. It is None if the labels support no such confidence.
    accepted
        The share of new rows that are likely to be accepted.
    labels
        How many of people's labels it rests on.
    """

    accuracy: float
    min_confidence: float | None
    accepted: float
    labels: int

    def marks(self, confidence: ArrayLike) -> np.ndarray:
        """Either "accept" or "review" for each row, given the model's confidence."""
        least = np.inf if self.min_confidence is None else self.min_confidence
        return np.where(np.asarray(confidence) >= least, "accept", "review")

    def __str__(self) -> str:
        wanted = f"{100 * self.accuracy:g}%"
        basis = (
            f"This is a cautious estimate, not a proof. It rests on {self.labels:,} labelled rows, "
            "each judged by a model trained without it, and on new rows being like the pool's."
        )
        if self.min_confidence is None:
            return f"No confidence is high enough for {wanted}, so every row is for review. {basis}"
        return (
            f"Rows with a confidence of {self.min_confidence:g} or more are accepted: about "
            f"{self.accepted:.0%} of new rows, of which at least {wanted} should be right. {basis}"
        )


def triage(state: State, accuracy: float) -> Triage:
    """Calibrate the model's confidence on held-out labels, and cut where it still suffices."""
    data = state.training
    if (labels := len(state.complete_labels)) < _LEAST_LABELS:
        late = " without an unknown tag" if state.unknown_tags else ""
        raise NoLabelsError(
            f"Accepting rows takes {_LEAST_LABELS} labels; there are {labels}{late}."
        )
    [unseen] = state.kept("held out", lambda: [held_out(state, latest(state), data.rows)])
    labeled, rest = map(state.target.uncertainty, (unseen, scored_rest(state)[1]))
    # Labelling took the hard rows out of the rest, and new rows have their share of those.
    chances = np.append(labeled, rest)
    stands_for = (state.history.size - len(labeled)) / max(len(rest), 1)
    weights = np.append(np.ones(len(labeled)), np.full(len(rest), stands_for))
    judged = np.isin(data.rows, list(state.complete_labels)).astype(float)
    wrong = judged * state.target.loss(unseen, data.y)
    fitted = calibrate(labeled, judged, wrong, Prior(typical_error(chances)))
    errors = weights * fitted(chances)
    for least in _candidates(1 - chances):
        kept = 1 - chances >= least
        caution = np.exp(_CAUTION * fitted.spread(chances[kept]))
        if caution * errors[kept].sum() <= (1 - accuracy) * weights[kept].sum():
            return Triage(accuracy, float(least), weights[kept].sum() / weights.sum(), labels)
    return Triage(accuracy, None, 0.0, labels)


def _candidates(confidence: Floats) -> Floats:
    """Thresholds, ascending, to the four decimals in which confidences are written."""
    quantiles = np.quantile(confidence, np.arange(_THRESHOLDS) / _THRESHOLDS, method="lower")
    return np.unique(np.floor(quantiles.astype(float) * 1e4) / 1e4)
