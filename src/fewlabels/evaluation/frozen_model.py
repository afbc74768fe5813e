"""The model whose labels were frozen for certifying: stored at the freeze, never trained again."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from fewlabels._arrays import Data
from fewlabels.errors import InputError, examples
from fewlabels.features.pool import Pool, as_data
from fewlabels.state.state import State

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

    from fewlabels.models.trained import Trained

NO_CERTIFICATION = (
    "No model has been frozen for certifying. `certify --target` freezes one, and so does the goal "
    "`right` if it comes to checking."
)
_LABELS_ARE_KEPT = "Its labels for the pool are kept: export --certified writes them."


def newest_pipeline(state: State) -> Pipeline:
    """The delivered model, behind the step that readies raw rows for it."""
    from fewlabels.features.featurizer import Typed
    from fewlabels.models.stored import pipeline_of

    model, pool = state.delivered, state.pool
    if state.trainer.uses_features:
        return pipeline_of(pool.featurizer, model, pool.guess_columns)
    # Rows in memory reach a user's pipeline as they are; a project's are read from text.
    reading = "passthrough" if type(pool) is Pool else Typed(pool.featurizer)
    return pipeline_of(reading, model, pool.guess_columns)


def store_model(state: State) -> dict[str, Any]:
    """Store the delivered model, and give the keys that name it in the detail of a freeze.

    A model that cannot be saved is still certified, and predicts for as long as this state lives.
    """
    from fewlabels.models.stored import to_bytes

    pipeline = newest_pipeline(state)
    try:
        detail = {"_model": state.history.store(to_bytes(pipeline))}
    except InputError as error:
        detail = {"_model": f"entry {len(state.history.entries)}", "_unsaved": str(error)}
    state.cached("frozen model", lambda: pipeline, key=detail["_model"])
    return detail


def frozen_pipeline(state: State) -> Pipeline:
    """From raw rows to the certified model's classes, under their present names."""
    from fewlabels.models.stored import pipeline_of

    if not state.history.freezes:
        raise InputError(NO_CERTIFICATION)
    freeze = state.history.freezes[-1]
    detail = freeze.detail
    if detail["brought"]:
        raise InputError("The certified predictions are someone else's; their model is not here.")
    if "_model" not in detail:
        raise InputError(
            f"fewlabels 0.2.0 and earlier did not store the model that they certified. "
            f"{_LABELS_ARE_KEPT} For new rows, certify again: certify --restart."
        )
    pipeline = state.cached("frozen model", lambda: _opened(state, detail), key=detail["_model"])
    model = pipeline[-1]
    names = {name: name for name in model.classes_.tolist()}
    for entry in state.history.entries[freeze.position :]:
        if entry.kind == "rename" and entry.detail:
            old = entry.detail["old"]
            names = {was: entry.label if now == old else now for was, now in names.items()}
    return pipeline_of(pipeline.steps[0][1], model.renamed(names), state.pool.guess_columns)


def frozen_model(state: State) -> Trained:
    """The certified model, which takes the features that the pool had at the freeze."""
    return frozen_pipeline(state)[-1]


def certified_labels(state: State, X: Data, **guessed: Any) -> np.ndarray:
    """The certified model's classes for new rows."""
    pipeline = frozen_pipeline(state)
    raw = pipeline.steps[0][1] == "passthrough"
    return pipeline.predict(state.pool.alike(X) if raw else as_data(X), **guessed)


def _opened(state: State, detail: dict[str, Any]) -> Pipeline:
    from fewlabels.models.stored import UntrustedError, from_bytes, types_in

    if reason := detail.get("_unsaved"):
        raise InputError(f"The certified model was not stored. {reason} {_LABELS_ARE_KEPT}")
    data = state.history.stored(detail["_model"])
    try:
        return from_bytes(data)
    except UntrustedError as error:
        # A project may come from anyone. What the user's own model is made of, they trust.
        ours = [] if state.model is None else types_in(state.delivered.estimator)
        if others := sorted(set(error.types).difference(ours)):
            raise InputError(
                f"The certified model was your own, and holds {examples(others)}. To use it, give "
                f"the same kind of model to Project(model=...) in Python. {_LABELS_ARE_KEPT}"
            ) from error
        return from_bytes(data, trusted=ours)
