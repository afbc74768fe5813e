"""The model whose labels were frozen for certifying."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fewlabels.errors import InputError
from fewlabels.evaluation.freezing import frozen, model_predictions
from fewlabels.state.history import History
from fewlabels.state.state import State

if TYPE_CHECKING:
    from fewlabels.models.fitted import Fitted

_COMPARED_ROWS = 2_000
NO_CERTIFICATION = "No model has been frozen for certifying. Run certify first."


def frozen_model(state: State) -> Fitted:
    """The certified model. It takes the features of `frozen_state`'s pool."""
    from fewlabels.models.fitted import class_array

    model = frozen_state(state).delivered
    return replace(model, classes_=class_array(state.history.freezes[-1].classes))


def frozen_state(state: State) -> State:
    """The rows and labels of the certified model, which is trained again and checked."""
    if not state.history.freezes:
        raise InputError(NO_CERTIFICATION)
    freeze = state.history.freezes[-1]
    if freeze.detail["brought"]:
        raise InputError("The certified predictions were brought, so their model is not here.")
    return state.cached("frozen state", lambda: _trained_again(state), key=freeze.position)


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
