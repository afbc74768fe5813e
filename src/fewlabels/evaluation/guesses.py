"""How often each source of guesses is right."""

import numpy as np

from fewlabels.estimates.estimate import Estimate
from fewlabels.estimates.proportions import proportion
from fewlabels.evaluation.sample import audit_sample
from fewlabels.labels.guess_spelling import ClassFinder
from fewlabels.state.state import State


def guess_accuracy(state: State) -> dict[str, Estimate]:
    """For each source, the share of its guesses that a person would agree with, from the audit."""
    if state.guesses is None:
        return {}
    history, classes, sample = state.history, state.classes, audit_sample(state)
    known = np.isin(sample.rows, list(history.labels))
    truth = np.full(len(sample.rows), -1)
    truth[known] = state.encoded(sample.rows[known], classes)
    guessed = state.guesses[sample.rows].positions(ClassFinder(classes, history.renamed))
    found = {}
    for name, guess in zip(state.guesses.names, guessed.T, strict=True):
        counts = sample.counts * (guess >= 0)
        right, judged, unknown = counts @ (guess == truth), counts @ known, counts @ ~known
        # Copies that share a label are right or wrong together.
        rate = (right + 2) / (judged + 4)
        shared = (counts * (counts - 1)) @ known * rate * (1 - rate)
        figure = proportion(right, judged - right, shared, may_hit=unknown, may_miss=unknown)
        value, low, high = figure.tolist()
        describes = f"the rows for which {name!r} names a class"
        labels = np.count_nonzero(counts * known)
        found[name] = Estimate(value, low, high, int(labels), int(unknown), describes)
    return found
