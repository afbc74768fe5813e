"""With many labels, the audit's rows are left out of the tuning and not of the whole fit."""

import numpy as np
import pytest

from fewlabels import Learner
from fewlabels.evaluation import scoring
from fewlabels.models.default_model import DefaultModel


@pytest.fixture(autouse=True)
def sooner(monkeypatch):
    monkeypatch.setattr(scoring, "_LEAST_LABELS_FOR_BLIND", 200)


def labelled(X, y, count):
    learner = Learner(X, strategy="random")
    rows = learner.ask(count)
    learner.tell(rows, y[rows])
    return learner


def test_labels_that_are_noise_are_not_flattered():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 1_500)), rng.integers(2, size=600)
    learner, error = labelled(X, y, 300), 0.5 / np.sqrt(300)
    model, data = learner.state.delivered.estimator, learner.state.training
    assert np.mean(model.held_out_.argmax(axis=1) == data.y) > 0.5 + 4 * error
    unseen = scoring.held_out(learner.state, scoring.latest(learner.state), data.rows)
    assert abs(np.mean(unseen.argmax(axis=1) == data.y) - 0.5) < 3 * error


def test_a_blind_rows_own_label_hardly_moves_its_probabilities():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 20))
    y, blind = (X[:, 0] + rng.normal(size=300) > 0).astype(int), np.arange(100)
    before = DefaultModel().fit_blind(X, y, None, blind)
    assert np.mean(before.argmax(axis=1) == y[blind]) > 0.65
    row = np.abs(before[:, 0] - 0.5).argmin()
    y[row] = 1 - y[row]
    assert abs(DefaultModel().fit_blind(X, y, None, blind)[row, 0] - before[row, 0]) < 0.01


@pytest.mark.parametrize(("copies", "expected"), [(1, True), (2, False)])
def test_labelled_copies_keep_the_plain_folds(copies, expected):
    X = np.repeat(np.random.default_rng(0).normal(size=(200, 2)), copies, axis=0)
    learner = Learner(X)
    learner.tell(np.arange(len(X)), X[:, 0] > 0)
    stage = scoring.latest(learner.state)
    assert scoring._can_fit_blind(learner.state, stage, np.arange(50)) is expected
