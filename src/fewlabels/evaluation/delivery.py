"""Whose labels go out: the certified model's, or the newest model's."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fewlabels._arrays import Bools, Floats
from fewlabels.errors import InputError
from fewlabels.evaluation.certification import certificate, training_went_on
from fewlabels.evaluation.freezing import Predictions, frozen, model_predictions
from fewlabels.state.history import History
from fewlabels.state.state import State

if TYPE_CHECKING:
    from fewlabels.models.training import Fitted

_COMPARED_ROWS = 2_000
_NO_CERTIFICATION = "No model has been frozen for certifying. Run certify first."


class MachineLabels(NamedTuple):
    """For each row of the pool, a label or None, and a confidence or NaN.

    `certified` marks the rows that a certificate covers, and `note` says so in a sentence.
    """

    labels: np.ndarray
    confidence: Floats
    certified: Bools
    note: str


def machine_labels(state: State, *, certified: bool | None) -> MachineLabels:
    """The frozen labels if `certified`; by default, those until training goes on."""
    history, count = state.history, sum(state.history.segments)
    if certified and not history.freezes:
        raise InputError(_NO_CERTIFICATION)
    if certified is None:
        certified = bool(history.freezes) and _frozen_by_default(state)
    labels, confidence = np.full(count, None), np.full(count, np.nan)
    covered = np.zeros(count, dtype=bool)
    note = "The model is not certified."
    if certified:
        made, strata = frozen(state)
        old = slice(len(strata))
        labels[old], confidence[old], covered[old] = _labels(made), made.confidence, strata >= 0
        note = _certified_note(state, covered)
    elif history.freezes:
        note = "The model is the newest, not the certified one, whose labels --certified gives."
    missing = np.flatnonzero(np.equal(labels, None))  # type: ignore[call-overload]
    if len(missing) and (history.labels or not certified):
        made = model_predictions(state, state.delivered, missing)
        labels[missing], confidence[missing] = _labels(made), made.confidence
    return MachineLabels(labels, confidence, covered, note)


def frozen_model(state: State) -> Fitted:
    """The certified model. It takes the features of `frozen_state`'s pool."""
    from fewlabels.models.training import class_array

    model = frozen_state(state).delivered
    return replace(model, classes_=class_array(state.history.freezes[-1].classes))


def frozen_state(state: State) -> State:
    """The rows and labels of the certified model, which is trained again and checked."""
    if not state.history.freezes:
        raise InputError(_NO_CERTIFICATION)
    freeze = state.history.freezes[-1]
    if freeze.detail["brought"]:
        raise InputError("The certified predictions were brought, so their model is not here.")
    return state.cached("frozen state", lambda: _trained_again(state), key=freeze.position)


def _frozen_by_default(state: State) -> bool:
    now = certificate(state)
    if now.brought and now.verdict == "refuted":
        return False
    return now.open or not training_went_on(state)


def _trained_again(state: State) -> State:
    history = History()
    history.apply(state.history.entries[: state.history.freezes[-1].detail["trained_on"]])
    # An append changes every row's features, so those of that time are made again.
    grown = history.segments != state.history.segments
    pool = state.pool.first(sum(history.segments)) if grown else state.pool
    edition = state.history.freezes[-1].detail.get("edition", 1)
    then = State(
        pool, history, state.model, state.strategy, state.audit, state.seed, edition=edition
    )
    kept = frozen(state)[0]
    rows = np.arange(0, len(kept.codes), -(-len(kept.codes) // _COMPARED_ROWS))
    again = model_predictions(then, then.delivered, rows)
    alike = np.allclose(again.confidence, kept.confidence[rows], rtol=0, atol=2e-3)
    if not alike or not np.array_equal(again.codes, kept.codes[rows]):
        cause = "its training now gives another result"
        if state.history.freezes[-1].detail.get("own_model") and state.model is None:
            cause = "it was your own, which only Project(model=...) in Python has"
        raise InputError(
            f"The certified model cannot be made again, since {cause}. Its labels for the pool "
            "are kept: export --certified writes them."
        )
    return then


def _labels(made: Predictions) -> np.ndarray:
    return np.array([*made.classes, None], dtype=object)[made.codes]


def _certified_note(state: State, covered: Bools) -> str:
    now = certificate(state)
    standing = "certified" if now.correct.n and now.verdict in (None, "proved") else "frozen"
    note = f"The machine's labels are the {standing} ones. {now}"
    outside = ~covered
    outside[list(state.history.labels)] = False
    if outside.any():
        note += f" It does not cover {outside.sum():,} other rows that no person has labelled."
    return note
