"""How much of a batch `audit="auto"` spends on measuring, and how much on learning.

It goes by the strategy's own model and labels, so no audit label sways how many are drawn.
"""

from typing import Any

import numpy as np

from fewlabels.estimates.forecast import (
    LEAST_OUTSIDE_COMMONEST,
    believed_gain,
    best_audit_share,
    likely_gain,
    uncertainty_of,
)
from fewlabels.state.arrival import arrival_order
from fewlabels.state.state import State
from fewlabels.strategies.round import Round

_MOST_OF_A_BATCH = 0.6
# Measuring progress takes a fit, so it waits for so many labels, and then for so many times more.
_FIRST_MEASURED, _MEASURED_EVERY = 60, 1.4
_ROWS_SCORED = 1_000


def progress_notes(state: State, round: Round) -> dict[str, Any]:
    """A new measure of the model's progress for the round's notes, if one is due."""
    labels, last = len(round.labeled), _last_progress(state)
    due = _MEASURED_EVERY * last["labels"] if last else _FIRST_MEASURED
    if labels < due or labels - np.bincount(round.y).max() < LEAST_OUTSIDE_COMMONEST:
        return {}
    half = np.sort(arrival_order(state, round.labeled)[: labels // 2])
    weights = None if round.training_weights is None else round.training_weights[half]
    earlier = state.trainer.fit(round.labeled[half], round.y[half], round.classes, weights)
    count = min(_ROWS_SCORED, len(round.candidates))
    rows = np.sort(state.rng(8).choice(round.candidates, count, replace=False))
    now = round.probabilities(rows)
    gain = believed_gain(state.trainer.probabilities(earlier, rows), now)
    return {"_progress": {"labels": labels, "gain": gain, "uncertainty": uncertainty_of(now)}}


def audit_share(state: State, n: int, notes: dict[str, Any]) -> float:
    """The share of the next `n` rows that brings the audit to its best share of all labels."""
    history, least = state.history, state.split.share
    if not (progress := notes.get("_progress") or _last_progress(state)):
        return least
    labels, uncertainty = progress["labels"], progress["uncertainty"]
    doubling = likely_gain(progress["gain"], uncertainty, labels, labels)
    audited = len(history.drawn_for("audit", "sample"))
    total = len(history.asked.keys() | history.labels.keys()) + n
    wanted = best_audit_share(doubling, uncertainty, total) * total
    return float(np.clip((wanted - audited) / n, least, _MOST_OF_A_BATCH))


def _last_progress(state: State) -> dict[str, Any] | None:
    noted = (past.notes.get("_progress") for past in reversed(state.history.rounds))
    return next(filter(None, noted), None)
