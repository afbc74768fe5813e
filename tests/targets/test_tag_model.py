"""The model of tags: ours and users' own, with late tags, and as stored data."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.multioutput import ClassifierChain
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR

from fewlabels import Learner
from fewlabels.errors import InputError
from fewlabels.evaluation.frozen_model import newest_pipeline
from fewlabels.models.pool_map import fit_map
from fewlabels.models.stored import from_bytes, to_bytes
from fewlabels.models.tags import process
from fewlabels.models.tags.prototypes import Space
from fewlabels.models.tags.thresholds import best_thresholds

from .tagged import LISTS, MARKS, TAGS, X, labelled, micro_f1


def test_the_chances_are_calibrated_and_the_tags_mostly_right():
    learner = labelled(120)
    chances = learner.predict_proba(X)
    assert micro_f1(learner.predict(X)) > 0.85
    assert np.abs(chances.mean(axis=0) - MARKS.mean(axis=0)).max() < 0.04
    assert chances[chances > 0.8].mean() == pytest.approx(MARKS[chances > 0.8].mean(), abs=0.04)


def test_picks_look_after_a_rare_tag():
    def found(strategy):
        told = (labelled(100, strategy=strategy, seed=seed).labels.values() for seed in range(2))
        return sum("rare" in tags for labels in told for tags in labels)

    assert found("auto") > 2 * found("random")


@pytest.mark.parametrize(
    "answers", [[[]], [[], [], []], [["a"]], [["a"], ["a"]], [["a"], []], [["a", "b"], ["b"], []]]
)
@pytest.mark.parametrize("declared", [None, ["a", "b", "c"]])
@pytest.mark.parametrize("model", [None, LogisticRegression()])
def test_the_first_few_labels_give_a_model_and_a_batch(answers, declared, model):
    learner = Learner(X[:60], model, target="tags", classes=declared)
    learner.tell(learner.ask(len(answers)), answers)
    chances = learner.predict_proba(X[:5])
    assert chances.shape == (5, len(learner.classes_))
    assert ((chances > 0) & (chances < 1)).all()
    assert all(isinstance(tags, list) for tags in learner.machine_labels().labels)
    assert len(learner.ask(5)) == 5
    assert learner.assess().micro_f1.width > 0.5
    assert not learner.suspects()


@pytest.mark.parametrize("rows", [X, sparse.csr_matrix(X)])
def test_one_tag_alone_is_learnt(rows):
    learner = Learner(rows, target="tags")
    learner.tell(range(80), [["a"] * int(mark) for mark in MARKS[:80, 0]])
    given = np.array([bool(tags) for tags in learner.predict(rows)])
    assert np.mean(given == MARKS[:, 0]) > 0.9


@pytest.mark.parametrize("model", [None, LogisticRegression(), RandomForestClassifier(20)])
def test_a_late_tag_is_not_taken_for_absent_on_earlier_rows(model):
    learner = Learner(X, model, target="tags")
    learner.tell(range(200), [[tag for tag in tags if tag != "a"] for tags in LISTS[:200]])
    learner.add_classes(["a"])
    learner.tell(range(200, 260), LISTS[200:260])
    chances = learner.predict_proba(X[:200])[:, 0]
    assert chances.mean() == pytest.approx(MARKS[:200, 0].mean(), abs=0.08)
    assert MARKS[learner.ask(20, review=True, find="a"), 0].mean() > 0.9


def test_a_late_tag_is_learnt_from_columns_that_no_other_needs():
    learner = Learner(X, target="tags")
    learner.tell(range(400), [[tag for tag in tags if tag != "a"] for tags in LISTS[:400]])
    learner.add_classes(["a"])
    learner.tell(range(400, 450), LISTS[400:450])
    assert np.mean((learner.predict_proba(X)[:, 0] > 0.5) == MARKS[:, 0]) > 0.93


def test_filling_unknown_targets_is_the_same_as_leaving_their_rows_out():
    def kernel(left, right):
        return np.exp(-((left[:, None] - right) ** 2).sum(axis=2) / 8)

    kernel.noise = 0.1
    rng = np.random.default_rng(0)
    targets, known = rng.normal(size=(30, 3)), rng.random((30, 3)) < 0.6
    process._fill(kernel, X[:30], targets, known, np.ones(30), rng)
    dual = np.linalg.solve(kernel(X[:30], X[:30]) + 0.1 * np.eye(30), targets)
    assert np.abs(dual[~known]).max() < 1e-9


def test_thresholds_beat_any_common_one_in_expected_f1():
    chances = np.random.default_rng(0).beta([0.5, 0.1, 0.05], 1, size=(2_000, 3))

    def expected(thresholds):
        given = chances >= thresholds
        hits, sizes = 2 * (chances * given).sum(axis=0), (chances + given).sum(axis=0)
        return hits.sum() / sizes.sum() + np.mean(hits / sizes)

    assert expected(best_thresholds(chances)) >= max(map(expected, np.arange(0.1, 1, 0.05)))


@pytest.mark.parametrize(
    "model",
    [None, SVC(), KNeighborsClassifier(), ClassifierChain(LogisticRegression())],
    ids=lambda model: type(model).__name__,
)
def test_a_model_learns_and_is_the_same_after_storing(model):
    learner = labelled(100, model=model, batch=50)
    stored = to_bytes(newest_pipeline(learner.state))
    trusted = [
        "sklearn.metrics._dist_metrics.EuclideanDistance64",
        "sklearn.neighbors._kd_tree.KDTree",
    ]
    opened = from_bytes(stored, trusted=trusted)
    assert micro_f1(learner.predict(X)) > 0.7
    assert list(opened.predict(X)) == list(learner.predict(X))
    assert opened.classes_.tolist() == TAGS
    assert model is not None or b"skops" not in stored


def test_a_stored_model_whose_parts_do_not_fit_is_refused():
    pipeline = newest_pipeline(labelled(20).state)
    pipeline[-1].estimator.members.pop()
    with pytest.raises(InputError, match="damaged"):
        from_bytes(to_bytes(pipeline))


@pytest.mark.parametrize("fitting", [True, False])
def test_names_find_a_tag_with_no_example_unless_they_fit_no_row(fitting):
    rng = np.random.default_rng(0)
    y, topics = (rng.random((500, 8)) < 0.2).astype(float), rng.normal(size=(8, 40))
    rows = (y @ topics + rng.normal(size=(500, 40))).astype(np.float32)
    pool_map, told = fit_map(rows), np.flatnonzero(y[:, 0] == 0)[:40]
    names = topics if fitting else rng.normal(size=topics.shape)
    space = Space(rows, pool_map, pool_map.projections[0])
    scores = space.fit(rows[told], y[told], (names, np.arange(8))).member.terms(rows)[0]
    areas = roc_auc_score(y, scores, average=None)
    assert areas[int(not fitting) :].min() > 0.95


def test_a_pipeline_reads_the_raw_texts():
    texts = pd.DataFrame(
        {"text": [" ".join(f"about{tag}" for tag in tags) + " x" for tags in LISTS]}
    )
    learner = Learner(texts, make_pipeline(TfidfVectorizer(), LogisticRegression()), target="tags")
    learner.tell(range(100), LISTS[:100])
    assert micro_f1(learner.predict(texts)) > 0.95


@pytest.mark.parametrize(
    ("model", "cause"), [(SVR(), "regressor"), (SVC().fit(X, MARKS[:, 0]), "fitted already")]
)
def test_a_model_that_cannot_learn_tags_is_refused(model, cause):
    with pytest.raises(InputError, match=cause):
        Learner(X, model, target="tags")


@pytest.mark.parametrize("width", [1, 2, 4, 8])
def test_prototypes_of_a_few_columns_are_finite_whichever_rows_come_first(width):
    rows = np.random.default_rng(width).normal(size=(600, width)).astype(np.float32)
    rows = rows[np.argsort(np.square(rows).sum(axis=1))]
    pool_map, marks = fit_map(rows), rows[:, :1] * [1, -1] > 0.5
    space = Space(rows, pool_map, pool_map.projections[0])
    scores = space.fit(rows[::10], marks[::10].astype(float), None).member.terms(rows)[0]
    assert roc_auc_score(marks, scores) > 0.85
