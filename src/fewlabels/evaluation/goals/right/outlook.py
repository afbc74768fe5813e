"""What the model expects of its own labels, corrected by how its earlier expectations fared."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from fewlabels._arrays import Floats, Ints, some
from fewlabels.estimates.calibration import Calibration, Prior, calibrate
from fewlabels.estimates.planning import Outlook
from fewlabels.evaluation.freezing import Predictions, model_predictions, spelled_now
from fewlabels.evaluation.growth import forecast
from fewlabels.state.entries import as_stored
from fewlabels.state.history import Entry, History
from fewlabels.state.state import State, positions

# Labels gather near the boundary, so a model is best calibrated there.
_PRIOR = Prior(typical=0.3, deviations=(0.4, 0.15))
_MOST_SCORED = 6_000
_EXPONENTS = 0.05, 1.0
_GROWTH_TO_LOOK_AGAIN = 1.25
# The model that a record tells of has been replaced since, so records leave some error unexplained.
_LEAST_SPREAD = 0.1


class Scored(NamedTuple):
    """The rows without an answer, or a uniform sample of many, the most uncertain first."""

    rows: Ints
    chances: Floats


def scored(state: State) -> Scored:
    """The delivered model's own chances of being wrong."""

    def score() -> Scored:
        history = state.history
        answered = positions([*history.answered, *history.withdrawn])
        rng = np.random.default_rng([state.seed, 8, len(answered)])
        rows = some(np.delete(np.arange(sum(history.segments)), answered), _MOST_SCORED, rng)
        chances = 1 - model_predictions(state, state.delivered, rows).confidence
        order = np.lexsort([rng.random(len(rows)), -chances])
        return Scored(rows[order], chances[order])

    return state.cached("scored", score)


def outlook(state: State, chances: Floats | None = None) -> Outlook:
    """The outlook for the unanswered rows, from these chances or else the delivered model's."""
    history = state.history
    chances = scored(state).chances if chances is None else chances
    fitted = calibration(state)
    # A check that is skipped counts as an error.
    skips = len(history.skipped) / max(len(history.answered), 1)
    return Outlook(
        history.size - len(history.answered),
        np.sort(skips + (1 - skips) * fitted(chances))[::-1],
        float(np.hypot(fitted.spread(chances), _LEAST_SPREAD)),
        max(len(history.labels), 1),  # All may have been withdrawn since the freeze.
        _exponent(state)[1],
    )


def record(state: State, rows: Ints, made: Predictions) -> Entry:
    """The entry that notes what the machine says of a batch, before any person has."""
    detail: dict[str, Any] = {
        "action": "batch",
        "_rows": rows.tolist(),
        "_labels": [made.classes[code] for code in made.codes.tolist()],
        "_chances": (1 - made.confidence).round(4).tolist(),
        "_trained_on": len(state.history.labels),
    }
    return Entry("goal", detail=detail)


def exponent_entries(state: State) -> list[Entry]:
    """An entry that keeps a new reading of the learning curve, if one is due. Each costs a fit."""
    labels, exponent = _exponent(state)
    if _last_exponent(state.history) == (labels, exponent):
        return []
    return [Entry("goal", detail={"action": "curve", "_at": labels, "_exponent": exponent})]


def calibration(state: State) -> Calibration:
    """Fitted to the recorded batches. The later a batch, the more its model was like today's."""
    history, told = state.history, state.complete_labels
    batches = [
        (row, as_stored(label), chance, detail["_trained_on"])
        for detail in _steps(history, "batch")
        for row, label, chance in zip(
            detail["_rows"], detail["_labels"], detail["_chances"], strict=True
        )
        if row in told
    ]
    rows, labels, given, trained_on = zip(*batches, strict=True) if batches else [()] * 4
    now = dict(zip(set(labels), spelled_now(state, set(labels)), strict=True))
    wrong = np.array([told[row] != now[label] for row, label in zip(rows, labels, strict=True)])
    weights = ((1 + np.array(trained_on)) / (1 + len(history.labels))) ** 2
    return calibrate(np.array(given), weights, weights * wrong, _PRIOR)


def _steps(history: History, action: str) -> list[dict[str, Any]]:
    ours = [pursuit for pursuit in history.pursuits if pursuit.detail["kind"] == "right"]
    details = (entry.detail or {} for pursuit in ours for _, entry in pursuit.steps)
    return [detail for detail in details if detail.get("action") == action]


def _last_exponent(history: History) -> tuple[int, float]:
    readings = _steps(history, "curve")
    return (readings[-1]["_at"], readings[-1]["_exponent"]) if readings else (0, _EXPONENTS[0])


def _exponent(state: State) -> tuple[int, float]:
    """How fast the odds of an error fall with the labels, and at how many labels that was read."""
    labels, last = len(state.history.labels), _last_exponent(state.history)
    if labels <= _GROWTH_TO_LOOK_AGAIN * last[0]:
        return last
    now = float(np.clip(scored(state).chances.mean(), 1e-6, 1 - 1e-6))
    doubled = max(now - forecast(state, labels), now / 10)
    return labels, round(float(np.clip((logit(now) - logit(doubled)) / np.log(2), *_EXPONENTS)), 3)
