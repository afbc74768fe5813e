"""The whole job on scikit-learn's handwritten digits, where the truth is known."""

from dataclasses import dataclass

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import KFold, train_test_split

from fewlabels.estimates.estimate import Estimate
from fewlabels.learner import Learner
from fewlabels.progress import track

_BATCH = 10


@dataclass(frozen=True)
class Outcome:
    """One way of choosing rows: what we estimate, what cross-validation says, and the truth."""

    estimate: Estimate
    cross_validation: float
    truth: float


def run_demo(labels: int, seed: int) -> dict[str, Outcome]:
    """Label one pool with the defaults and at random; score both on rows that neither saw."""
    X, y = load_digits(return_X_y=True)
    pool, new, answers, truth = train_test_split(X, y, test_size=0.4, random_state=seed)
    outcomes = {}
    for name, learner in {
        "fewlabels": Learner(pool, seed=seed),
        "random rows": Learner(pool, audit=1, seed=seed),
    }.items():
        for done in track(range(0, labels, _BATCH), f"Labelling: {name}"):
            rows = learner.ask(min(_BATCH, labels - done))
            learner.tell(rows, answers[rows])
        accuracy = float(np.mean(learner.predict(new) == truth))
        outcomes[name] = Outcome(learner.accuracy(), cross_validated(learner), accuracy)
    return outcomes


def cross_validated(learner: Learner, folds: int = 5) -> float:
    """Plain cross-validation on all labelled rows, which is biased where rows were chosen."""
    state = learner.state
    data, right = state.training, 0
    for kept, held in KFold(folds, shuffle=True, random_state=state.seed).split(data.rows):
        model = state.trainer.fit(data.rows[kept], data.y[kept], data.classes)
        guesses = state.trainer.probabilities(model, data.rows[held]).argmax(axis=1)
        right += int(np.sum(guesses == data.y[held]))
    return right / len(data.rows)
