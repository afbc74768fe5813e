"""Query by committee (Seung et al., 1992), with members trained on bootstrap samples."""

from collections.abc import Callable

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from fewlabels._arrays import Floats, Ints, blocks
from fewlabels.strategies.round import Round
from fewlabels.strategies.uncertainty import entropy


def scores(round: Round, rows: Ints, *, members: int, of: str) -> Floats:
    """The entropy of the members' votes. They are decision trees, or copies of the model."""
    count = len(round.labeled)
    samples = round.rng.integers(count, size=(members, count))
    voters = [(_tree if of == "trees" else _copy)(round, sample) for sample in samples]
    result = np.empty(len(rows))
    for block in blocks(len(rows)):
        part = rows[block]
        inputs = round.features[part] if of == "trees" else round.trainer.inputs(part)
        votes = np.zeros((len(part), len(round.classes)))
        for vote in voters:
            votes[np.arange(len(part)), vote(inputs)] += 1
        # Sorted shares add up to exactly equal scores where the votes are split alike.
        result[block] = entropy(np.sort(votes, axis=1) / members)
    return result


def _tree(round: Round, sample: Ints) -> Callable[..., Ints]:
    tree = DecisionTreeClassifier(random_state=int(round.rng.integers(2**31)))
    repeats = np.bincount(sample, minlength=len(sample)).astype(float)
    return tree.fit(round.features[round.labeled], round.y, repeats).predict


def _copy(round: Round, sample: Ints) -> Callable[..., Ints]:
    model = round.trainer.fit(round.labeled[sample], round.y[sample], round.classes)
    return lambda inputs: model.predict_proba(inputs).argmax(axis=1)
