"""Accuracy and class shares from the audit rows."""

import numpy as np
from scipy.stats import binomtest

from fewlabels.arrays import Label
from fewlabels.estimates.estimate import Estimate
from fewlabels.loop.state import State, positions


def accuracy(state: State) -> Estimate:
    """Score each audit row with a model that was trained without it."""
    data, audited = state.training, _audited(state)
    held = np.flatnonzero(np.isin(data.rows, audited))
    if len(data.rows) < 2 or not len(held):
        return _share(0, 0, 0)
    right = 0
    for fold in np.array_split(held, min(10, len(held))):
        keep = np.setdiff1d(np.arange(len(data.rows)), fold)
        weights = None if data.weights is None else data.weights[keep]
        model = state.trainer.fit(data.rows[keep], data.y[keep], data.classes, weights)
        guesses = state.trainer.probabilities(model, data.rows[fold]).argmax(axis=1)
        right += int((guesses == data.y[fold]).sum())
    return _share(right, len(held), _skipped(state))


def prevalence(state: State) -> dict[Label, Estimate]:
    """Count each class among the audit rows."""
    labels = [state.history.labels[row] for row in _audited(state).tolist()]
    classes = state.history.classes
    return {label: _share(labels.count(label), len(labels), _skipped(state)) for label in classes}


def _audited(state: State) -> np.ndarray:
    history = state.history
    return positions([row for row in history.drawn_for("audit", "sample") if row in history.labels])


def _skipped(state: State) -> int:
    return len(state.history.skipped.intersection(state.history.drawn_for("audit")))


def _share(hits: int, n: int, unknown: int) -> Estimate:
    if not n:
        return Estimate(0.5, 0.0, 1.0, 0)
    low = binomtest(hits, n + unknown).proportion_ci(method="wilson").low
    high = binomtest(hits + unknown, n + unknown).proportion_ci(method="wilson").high
    return Estimate(hits / n, float(low), float(high), n)
