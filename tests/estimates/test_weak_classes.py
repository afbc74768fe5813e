import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from fewlabels import Estimate, Learner


@pytest.mark.parametrize("model", [None, GaussianNB()])
def test_the_classes_that_overlap_are_the_weakest(model):
    y = np.arange(1500) % 5
    X = np.random.default_rng(0).normal(size=(1500, 2)) + np.array([0, 9, 10, 20, 30])[y, None]
    learner = Learner(X, model, classes=range(6))
    assert learner.assess().weakest == []
    learner.tell(range(100), y[:100])
    close = (y == 1) | (y == 2)
    never, one, other, *rest = learner.assess().weakest
    assert (never.label, never.f1, never.labels, never.confused_with) == (5, 0, 0, None)
    assert {one.label: one.confused_with, other.label: other.confused_with} == {1: 2, 2: 1}
    assert one.f1 == pytest.approx(np.mean(learner.predict(X[close]) == y[close]), abs=0.15)
    assert min(score.f1 for score in rest) > other.f1


def test_an_interval_on_a_few_rows_says_nothing():
    assert not Estimate(1.0, 0.56, 1.0, 5).informative
    assert Estimate(0.9, 0.8, 0.95, 60).informative
