"""The whole job on scikit-learn's handwritten digits, where the truth is known."""

from dataclasses import dataclass

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import KFold, train_test_split

from fewlabels.estimates.estimate import Estimate
from fewlabels.learner import Learner

_BATCH = 10


@dataclass(frozen=True)
class Outcome:
    """What we estimate, what cross-validation says, the truth, and the truth for random rows."""

    estimate: Estimate
    cross_validation: float
    truth: float
    at_random: float


def run_demo(labels: int, seed: int) -> Outcome:
    """Label one pool with the defaults and at random; score both on rows that neither saw."""
    X, y = load_digits(return_X_y=True)
    pool, new, answers, truth = train_test_split(X, y, test_size=0.4, random_state=seed)
    ours, random = Learner(pool, seed=seed), Learner(pool, strategy="random", seed=seed)
    for learner in (ours, random):
        for done in range(0, labels, _BATCH):
            rows = learner.ask(min(_BATCH, labels - done))
            learner.tell(rows, answers[rows])
    true, at_random = (float(np.mean(each.predict(new) == truth)) for each in (ours, random))
    return Outcome(ours.accuracy(), cross_validated(ours), true, at_random)


@dataclass(frozen=True)
class Finish:
    """What a goal says once it is met, and the share of the export that is truly right."""

    text: str
    truth: float


def run_to_a_finish(target: float, seed: int) -> Finish:
    """Label what is asked for until the whole table is proved right enough."""
    X, y = load_digits(return_X_y=True)
    learner = Learner(X, seed=seed)
    goal = learner.set_goal(right=target)
    while len(rows := learner.ask(2 * _BATCH)):
        learner.tell(rows, y[rows])
    labels, told = learner.machine_labels().labels, learner.labels
    labels[list(told)] = list(told.values())
    return Finish((learner.goal or goal).text, float(np.mean(labels == y)))


def cross_validated(learner: Learner, folds: int = 5) -> float:
    """Plain cross-validation on all labelled rows, which is biased where rows were chosen."""
    state = learner.state
    data, right = state.training, 0
    for kept, held in KFold(folds, shuffle=True, random_state=state.seed).split(data.rows):
        model = state.fit(kept)
        guesses = state.trainer.probabilities(model, data.rows[held]).argmax(axis=1)
        right += int(np.sum(guesses == data.y[held]))
    return right / len(data.rows)
