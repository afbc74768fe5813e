"""Labels that deserve a second look."""

from typing import NamedTuple

import numpy as np

from fewlabels._arrays import Ints, Label
from fewlabels.errors import unknown_name
from fewlabels.evaluation import targets
from fewlabels.state.history import Entry
from fewlabels.state.state import State, positions


class Suspect(NamedTuple):
    """A row, its label, the likeliest other one, and the chance that the label is wrong."""

    row: int
    label: Label
    suggested: Label
    chance: float


def suspects(state: State) -> list[Suspect]:
    """Labels that are more likely wrong than right, the likeliest first, unless confirmed."""
    if len(set(state.history.labels.values())) < 2:
        return []
    found = sorted(targets.of(state).suspicion(state), key=lambda suspect: -suspect.chance)
    return [suspect for suspect in found if suspect.row not in state.history.confirmed]


def send_for_review(state: State, n: int, tag: Label = None) -> Ints:
    """Up to `n` rows for a second look: those that wait for one, then the likeliest suspects.

    With a `tag`, they are the rows on which it is unknown, those likeliest to have it first.
    """
    history = state.history
    if tag is not None:
        rows = _lacking(state, tag)[:n].tolist()
        with history.writing() as entries:
            new = [row for row in rows if row in history.labels and row not in history.in_review]
            entries += [Entry("review", row, detail={"late tag": True}) for row in new]
        return positions(rows)
    if len(history.in_review) < n:
        rows = [suspect.row for suspect in suspects(state)]
        with history.writing() as entries:
            done = history.in_review.keys() | history.confirmed
            new = [row for row in rows if row in history.labels and row not in done]
            entries += [Entry("review", row) for row in new[: max(n - len(history.in_review), 0)]]
    return positions(list(history.in_review)[:n])


def _lacking(state: State, tag: Label) -> Ints:
    if tag not in state.classes:
        raise unknown_name("tag", tag, state.classes)
    rows = positions(sorted(row for row, tags in state.unknown_tags.items() if tag in tags))
    if not len(rows):
        return rows
    chances = state.trainer.probabilities(state.delivered, rows)[:, state.classes.index(tag)]
    return rows[np.argsort(-chances, kind="stable")]
