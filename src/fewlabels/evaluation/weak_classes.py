"""Which classes the model serves worst, by all the evidence rather than the audit alone."""

from typing import NamedTuple

import numpy as np

from fewlabels._arrays import Floats, Label
from fewlabels.evaluation.scoring import latest_audit, own_held_out, scored_rest
from fewlabels.state.state import State


class ClassScore(NamedTuple):
    """A class's estimated scores. They rest on the model's own probabilities, and have no interval.

    `labels` counts its labelled rows. `confused_with` is the class that it is most often mixed up
    with, either way, or None if that is expected of less than one row.
    """

    label: Label
    f1: float
    precision: float
    recall: float
    labels: int
    confused_with: Label


def weakest(state: State) -> list[ClassScore]:
    """Every class, the lowest F1 first; none until two classes have a label."""
    data = state.training
    if len(np.unique(data.y)) < 2:
        return []
    [table] = state.kept("expected confusion", lambda: [_expected_confusion(state)])
    right, true, predicted = table.diagonal(), table.sum(axis=1), table.sum(axis=0)
    f1, precision, recall = (
        (right / np.maximum(total, 1e-12)).tolist()
        for total in ((true + predicted) / 2, predicted, true)
    )
    mixed = table + table.T - 2 * np.diag(right)
    others = [data.classes[row.argmax()] if row.max() >= 1 else None for row in mixed]
    labels = np.bincount(data.y, minlength=len(table)).tolist()
    scores = map(ClassScore, data.classes, f1, precision, recall, labels, others)
    return sorted(scores, key=lambda score: score.f1)


def _expected_confusion(state: State) -> Floats:
    """Rows of the pool by true and predicted class.

    An unlabelled row is spread over the true classes by its probabilities. A labelled one has its
    label and its left-out prediction: of most models, only the audit's rows have that.
    """
    data, (rows, probabilities) = state.training, scored_rest(state)
    size, unlabeled = len(data.classes), state.history.size - len(data.rows)
    table = np.zeros((size, size))
    np.add.at(table.T, probabilities.argmax(axis=1), probabilities * unlabeled / max(len(rows), 1))
    if (held_out := own_held_out(state)) is not None:
        np.add.at(table, (data.y, held_out.argmax(axis=1)), 1)
    else:
        audit = latest_audit(state)
        np.add.at(table, (audit.truth[audit.known], audit.held_out[audit.known].argmax(axis=1)), 1)
    return table
