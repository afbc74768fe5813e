"""How often each source of guesses is right."""

import numpy as np

from fewlabels._arrays import Bools, Ints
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
        describes = f"the rows for which {name!r} names a class"
        found[name] = share_right(sample.counts * (guess >= 0), known, guess == truth, describes)
    return found


def share_right(counts: Ints, known: Bools, right: Bools, describes: str) -> Estimate:
    """From lines of the sample that stand for `counts` rows each, and are judged where `known`."""
    hits, judged, unknown = counts @ (right & known), counts @ known, counts @ ~known
    # Copies that share a label are right or wrong together.
    rate = (hits + 2) / (judged + 4)
    shared = (counts * (counts - 1)) @ known * rate * (1 - rate)
    figure = proportion(hits, judged - hits, shared, may_hit=unknown, may_miss=unknown)
    value, low, high = figure.tolist()
    labels = np.count_nonzero(counts * known)
    return Estimate(value, low, high, int(labels), int(unknown), describes)
