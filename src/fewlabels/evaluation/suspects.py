"""Labels that deserve a second look."""

from typing import NamedTuple

import numpy as np

from fewlabels._arrays import Floats, Ints, Label
from fewlabels.evaluation.scoring import own_held_out
from fewlabels.state.history import Entry
from fewlabels.state.state import State, positions


class Suspect(NamedTuple):
    """A row, its label, the likeliest other class, and the chance that the label is wrong."""

    row: int
    label: Label
    suggested: Label
    chance: float


def suspects(state: State) -> list[Suspect]:
    """Labels that are more likely wrong than right, the likeliest first, unless confirmed."""
    if len(set(state.history.labels.values())) < 2:
        return []
    data = state.training
    chance, suggested = state.kept("suspicion", lambda: _suspicion(state))
    return [
        Suspect(
            int(data.rows[i]), data.classes[data.y[i]], data.classes[suggested[i]], float(chance[i])
        )
        for i in np.argsort(-chance, kind="stable")
        if chance[i] > 0.5 and data.rows[i] not in state.history.confirmed
    ]


def send_for_review(state: State, n: int) -> Ints:
    """Up to `n` rows for a second look: those that wait for one, then the likeliest suspects."""
    history = state.history
    if len(history.in_review) < n:
        rows = [suspect.row for suspect in suspects(state)]
        with history.writing() as entries:
            done = history.in_review.keys() | history.confirmed
            new = [row for row in rows if row in history.labels and row not in done]
            entries += [Entry("review", row) for row in new[: max(n - len(history.in_review), 0)]]
    return positions(list(history.in_review)[:n])


def _suspicion(state: State) -> tuple[Floats, Ints]:
    from fewlabels.models.suspects import suspicion

    data = state.training
    if (held_out := own_held_out(state)) is not None:
        held_out = held_out[:, np.unique(data.y)]
    return suspicion(state.pool.features[data.rows], data.y, seed=state.seed, held_out=held_out)
