"""Labels that deserve a second look."""

from typing import NamedTuple

import numpy as np

from fewlabels._arrays import Floats, Ints, Label
from fewlabels.state.state import State


class Suspect(NamedTuple):
    """A row, its label, the likeliest other class, and the chance that the label is wrong."""

    row: int
    label: Label
    suggested: Label
    chance: float


def suspects(state: State) -> list[Suspect]:
    """Labels that are more likely wrong than right, the likeliest first."""
    if len(set(state.history.labels.values())) < 2:
        return []
    data = state.training
    chance, suggested = state.kept("suspicion", lambda: _suspicion(state))
    return [
        Suspect(
            int(data.rows[i]), data.classes[data.y[i]], data.classes[suggested[i]], float(chance[i])
        )
        for i in np.argsort(-chance, kind="stable")
        if chance[i] > 0.5
    ]


def _suspicion(state: State) -> tuple[Floats, Ints]:
    from fewlabels.models.suspects import suspicion

    data, held_out = state.training, None
    if state.model is None:
        # The model may also have learnt from class names: more rows, and perhaps more classes.
        ours = state.delivered
        held_out = ours.estimator.held_out_[: len(data.y), np.isin(ours.present, data.y)]
    return suspicion(state.pool.features[data.rows], data.y, seed=state.seed, held_out=held_out)
