"""Whose labels go out: the certified model's, or the newest model's."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fewlabels._arrays import Bools, Floats
from fewlabels.errors import InputError
from fewlabels.evaluation import goals
from fewlabels.evaluation.certification import certificate, certifying, training_went_on
from fewlabels.evaluation.freezing import Predictions, frozen, model_predictions
from fewlabels.evaluation.frozen_model import NO_CERTIFICATION
from fewlabels.state.state import State


class MachineLabels(NamedTuple):
    """For each row of the pool, a label or None, and a confidence or NaN.

    `certified` marks the rows that a certificate or a goal's proof covers, and `note` says so.
    """

    labels: np.ndarray
    confidence: Floats
    certified: Bools
    note: str


def machine_labels(state: State, *, certified: bool | None) -> MachineLabels:
    """The frozen labels if `certified`; by default, those until training goes on."""
    history, count = state.history, sum(state.history.segments)
    if certified and not history.freezes:
        raise InputError(NO_CERTIFICATION)
    goal = goals.delivery(state)
    if certified is None:
        certified = _certified_by_default(state) if not goal or goal.frozen is None else goal.frozen
    labels, confidence = np.full(count, None), np.full(count, np.nan)
    covered = np.zeros(count, dtype=bool)
    note = "The model is not certified."
    if certified:
        made, strata = frozen(state)
        old = slice(len(strata))
        labels[old], confidence[old], covered[old] = (
            _labels(state, made),
            made.confidence,
            strata >= 0,
        )
        if certifying(history):
            note = _certified_note(state, covered)
        else:
            covered[:], note = False, "The machine's labels are those that were frozen for a goal."
    elif certifying(history):
        note = "The model is the newest, not the certified one, whose labels --certified gives."
    if goal and certified == bool(goal.frozen):
        covered[:], note = goal.proved, goal.note
        covered[list(history.withdrawn)] = False
    missing = np.flatnonzero(np.equal(labels, None))  # type: ignore[call-overload]
    if len(missing) and (state.has_model or not certified):
        made = model_predictions(state, state.delivered, missing)
        labels[missing], confidence[missing] = _labels(state, made), made.confidence
    return MachineLabels(labels, confidence, covered, note)


def _certified_by_default(state: State) -> bool:
    if not certifying(state.history):
        return False
    now = certificate(state)
    if now.brought and now.verdict == "refuted":
        return False
    return now.open or not training_went_on(state)


def _labels(state: State, made: Predictions) -> np.ndarray:
    labels = np.fromiter([*made.classes, None], object)[made.codes]
    if not state.target.several:
        return labels
    return np.fromiter(map(state.target.given, labels), object, len(labels))


def _certified_note(state: State, covered: Bools) -> str:
    now = certificate(state)
    standing = "certified" if now.correct.n and now.verdict in (None, "proved") else "frozen"
    note = f"The machine's labels are the {standing} ones. {now}"
    outside = ~covered
    outside[[*state.history.labels, *state.history.withdrawn]] = False
    if outside.any():
        note += f" It does not cover {outside.sum():,} other rows that no person has labelled."
    return note
