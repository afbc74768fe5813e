"""One set of checks that every strategy passes, through the public loop."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression

from fewlabels import Learner, Project
from fewlabels.strategies.strategies import NAMES


def far_from_sure(model, X):
    return -model.predict_proba(X).max(axis=1)


SETTINGS = {name: {"strategy": name} for name in NAMES} | {
    "function": {"strategy": far_from_sure},
    "function+zhan": {"strategy": far_from_sure, "debias": "zhan"},
    "auto+zhan": {"strategy": "auto", "debias": "zhan"},
    "committee+zhan": {"strategy": {"name": "committee", "members": 3}, "debias": "zhan"},
    "expected-error+zhan": {"strategy": "expected-error", "debias": "zhan"},
    "bmdr+zhan": {"strategy": "bmdr", "debias": "zhan"},
    "auto+tempered": {"strategy": "auto", "debias": "tempered"},
    "core-set+tempered": {"strategy": "core-set", "debias": "tempered"},
    "badge+zhan": {"strategy": "badge", "debias": {"scale": "mean1", "cap": 5}},
}
pytestmark = pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
X, Y = make_blobs(70, n_features=3, centers=3, cluster_std=3, random_state=0)


def learner_for(settings, rows=X, **options):
    return Learner(rows, LogisticRegression(solver="newton-cholesky"), **settings, **options)


def label(learner, y, *sizes):
    batches = []
    for size in sizes:
        rows = learner.ask(size)
        learner.tell(rows, y[rows])
        batches.append(rows.tolist())
    return batches


def test_gives_distinct_rows_without_labels_and_with_one_class(settings):
    learner = learner_for(settings, audit=0)
    first, second = label(learner, np.zeros(len(X), int), 5, 5)
    assert len({*first, *second}) == 10
    assert learner.predict(X[:2]).tolist() == [0, 0]


def test_labels_a_pool_of_many_classes_to_its_last_row(settings):
    rows, y = make_blobs(45, centers=9, cluster_std=0.3, random_state=1)
    learner = learner_for(settings, rows)
    batches = label(learner, y, 6, 16, 18, 4, 9, 3)
    assert [len(batch) for batch in batches] == [6, 16, 18, 4, 1, 0]
    assert learner.finished
    assert np.mean(learner.predict(rows) == y) > 0.7
    json.dumps([entry.detail for entry in learner.state.history.entries], allow_nan=False)


def test_takes_sparse_rows(settings):
    rows = sparse.random(60, 700, density=0.02, format="csr", random_state=0)
    learner = Learner(rows, LogisticRegression(solver="newton-cg"), **settings)
    assert len({row for batch in label(learner, Y, 9, 4, 4) for row in batch}) == 17


def test_works_with_the_default_model(settings):
    learner = Learner(X, **settings, audit=0)
    assert len({row for batch in label(learner, Y, 9, 4, 4) for row in batch}) == 17


def test_the_seed_fixes_the_history_and_audit_labels_change_none_of_it(settings):
    one, other = (learner_for(settings, audit=0.3, seed=3) for _ in range(2))
    wrong = Y.copy()
    wrong[other.state.split.audit_order] = 7
    assert label(one, Y, 9, 6, 6) == label(other, wrong, 9, 6, 6)
    assert one.rounds == other.rounds
    assert 7 in other.classes_


def test_caches_change_nothing_when_labels_come_late_or_change(settings):
    """A learner that forgets all it has derived before every step, as a reopened project does."""
    steps = [
        lambda learner: label(learner, Y, 10, 5),
        lambda learner: learner.tell(learner.ask(6)[:3], [0, 1, 2]),
        lambda learner: learner.ask(7).tolist(),
        lambda learner: learner.skip(learner.pending[:1]),
        lambda learner: learner.tell([min(learner.labels), 69], [2, 1]),
        lambda learner: learner.ask(9).tolist(),
        lambda learner: learner.rename_class(0, 5),
        lambda learner: learner.undo(max(learner.labels)),
        lambda learner: learner.ask(13).tolist(),
    ]
    steady, forgetful = learner_for(settings), learner_for(settings)
    for step in steps:
        assert step(steady) == step(forgetful)
        forgetful._state = replace(forgetful._state, _cache={}, _memo={})
        np.testing.assert_array_equal(steady.predict_proba(X), forgetful.predict_proba(X))


def test_reopening_a_project_changes_nothing(settings, tmp_path):
    # A file holds no code, so a function is given again at each opening.
    own = settings["strategy"] if callable(settings["strategy"]) else None
    saved = settings | ({"strategy": "auto"} if own else {})
    for name in ("steady.fl", "reopened.fl"):
        Project.create(tmp_path / name, X[:60], **saved).close()
    steps = [
        lambda project: label(project, Y, 10),
        lambda project: label(project, Y, 5),
        lambda project: project.append(X[60:]).tolist(),
        lambda project: label(project, Y, 5),
        lambda project: project.predict_proba(X).tolist(),
    ]
    with Project(tmp_path / "steady.fl", strategy=own) as steady:
        for step in steps:
            with Project(tmp_path / "reopened.fl", strategy=own) as reopened:
                assert step(reopened) == step(steady)
