import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from fewlabels import Learner, Project
from fewlabels.errors import InputError
from fewlabels.state.history import Entry

from .blobs import blobs


def pursue(learner, y, batch=20, skip=lambda rows: np.zeros(len(rows), bool)):
    while not learner.goal.met:
        rows = learner.ask(batch)
        assert len(rows)
        passed = skip(rows)
        learner.skip(rows[passed])
        learner.tell(rows[~passed], y[rows[~passed]])


def widest(learner):
    return max(figure.width for figure in (learner.accuracy(), *learner.prevalence().values()))


def test_the_intervals_hold_when_the_goal_is_met():
    (X, y), runs, held = blobs(1000), 40, np.zeros(2)
    test, test_y = blobs(20_000, 1)
    for seed in range(runs):
        learner = Learner(X, GaussianNB(), seed=seed)
        learner.set_goal(width=0.2)
        pursue(learner, y)
        assert widest(learner) <= 0.2
        accuracy, share = learner.accuracy(), learner.prevalence()[1]
        truth = np.mean(learner.predict(test) == test_y)
        held += accuracy.low <= truth <= accuracy.high, share.low <= y.mean() <= share.high
    # At a true 95%, 7 or more misses in 40 runs have a chance of 0.3%.
    assert (held > runs - 7).all()


@pytest.mark.parametrize("audit", ["auto", 0])
def test_the_goal_goes_past_the_audit_split(audit):
    X, y = blobs(600)
    learner = Learner(X, GaussianNB(), "margin", audit=audit)
    for _ in range(3):
        rows = learner.ask(20)
        learner.tell(rows, y[rows])
    learner.set_goal(width=0.08)
    pursue(learner, y)
    assert widest(learner) <= 0.08
    assert 120 < learner.accuracy().n < len(learner.labels) < len(X)
    assert learner.advice().stop
    assert not len(learner.ask(5))


def test_the_forecast_is_near_and_few_looks_are_taken():
    X, y = blobs()
    learner = Learner(X, GaussianNB())
    assert learner.set_goal(width=0.06).labels_left is None
    forecasts, looks = [], set()
    while not (goal := learner.goal).met:
        assert learner.advice().text == goal.advice
        looks.add(goal.next_look)
        if goal.labels_left:
            forecasts.append(len(learner.labels) + goal.labels_left)
        rows = learner.ask(20)
        learner.tell(rows, y[rows])
    assert np.median(forecasts) == pytest.approx(len(learner.labels), rel=0.3)
    assert len(looks) < 7


def test_skips_that_forbid_the_goal_end_the_loop_until_they_are_labelled():
    X, y = blobs()
    learner = Learner(X, GaussianNB())
    learner.set_goal(width=0.1)
    with pytest.raises(InputError, match="audit rows were skipped"):
        pursue(learner, y, skip=lambda rows: rows % 4 == 0)
    assert not learner.goal.possible
    assert len(learner.labels) < 100
    skipped = sorted(learner.state.history.skipped)
    learner.tell(skipped, y[skipped])
    pursue(learner, y)
    assert widest(learner) <= 0.1


@pytest.mark.parametrize(("rows", "cause"), [(20, "too few"), (60, "no row is left")])
def test_a_pool_that_is_too_small_says_so(rows, cause):
    X, y = blobs(rows)
    learner = Learner(X, GaussianNB())
    learner.set_goal(width=0.1)
    with pytest.raises(InputError, match=cause):
        pursue(learner, y)


def test_reopening_changes_nothing(tmp_path):
    X, y = blobs(500)
    learner, path = Learner(X), tmp_path / "p.fl"
    learner.set_goal(width=0.2)
    Project.create(path, X).set_goal(width=0.2)
    while not learner.goal.met:
        project, rows = Project(path), learner.ask(15)
        assert project.ask(15).tolist() == rows.tolist()
        for either in (learner, project):
            either.tell(rows, y[rows])
    assert Project(path).goal == learner.goal


def test_rows_appended_after_the_goal_are_audited_before_it_is_met_again():
    X, y = blobs(900)
    learner = Learner(X, GaussianNB())
    learner.state.history.segments[:] = [500]
    learner.set_goal(width=0.09)
    pursue(learner, y)
    learner.state.history.apply([Entry("rows", detail={"count": 400})])
    assert not learner.goal.met
    pursue(learner, y)
    assert widest(learner) <= 0.09
    assert sum(row >= 500 for row in learner.labels) > 50
