import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, make_blobs
from sklearn.linear_model import LogisticRegression

from fewlabels import Learner


def label(learner, y, rounds, size=10, **options):
    asked = []
    for _ in range(rounds):
        rows = learner.ask(size, **options)
        learner.tell(rows, y[rows])
        asked += rows.tolist()
    return np.array(asked)


@pytest.fixture(scope="module")
def clusters():
    return make_blobs(600, 5, centers=12, cluster_std=0.3, random_state=0)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_the_first_batch_meets_every_cluster(clusters, form):
    X, y = clusters
    assert len(set(y[Learner(form(X), audit=0).ask(12)])) == 12


def test_rows_near_pending_ones_are_passed_over(clusters):
    X, y = clusters
    learner = Learner(X, audit=0)
    learner.ask(6)
    assert len(set(y[learner.ask(12)])) == 12


def test_with_one_class_it_looks_elsewhere(clusters):
    X, y = clusters
    learner, start = Learner(X, audit=0), np.flatnonzero(y == 0)[:3]
    learner.tell(start, y[start])
    assert len(set(y[learner.ask(8)]) - {0}) == 8


@pytest.mark.parametrize("model", [None, LogisticRegression()])
def test_labels_gather_at_the_boundary(model):
    X = np.random.default_rng(0).uniform(-1, 1, (2000, 2))
    asked = label(Learner(X, model, audit=0), X.sum(axis=1) > 0, 6)
    distance = np.abs(X.sum(axis=1))
    assert np.median(distance[asked[30:]]) < np.median(distance) / 2


def test_a_class_of_one_in_a_thousand_is_found():
    rng = np.random.default_rng(0)
    y = rng.choice(4, 30_000, p=[0.333] * 3 + [0.001])
    X = rng.normal(size=(4, 30))[y] + rng.normal(size=(len(y), 30))
    # Eighty random labels would meet it one time in thirteen.
    assert 3 in y[label(Learner(X, audit=0), y, 8)]


def test_a_batch_of_thousands_has_no_repeats():
    X, y = make_blobs(2500, 4, random_state=0)
    learner = Learner(X, audit=0)
    label(learner, y, 1)
    assert len(set(learner.ask(2000))) == 2000
    assert len(set(learner.ask(2100))) == 2100


def test_sixty_labels_read_digits():
    X, y = load_digits(return_X_y=True)
    learner = Learner(X[::2], audit=0)
    label(learner, y[::2], 6)
    assert np.mean(learner.predict(X[1::2]) == y[1::2]) > 0.9


def test_find_gives_rows_of_the_wanted_class():
    X, y = load_digits(return_X_y=True)
    learner = Learner(X, audit=0)
    label(learner, y, 3)
    assert np.mean(y[label(learner, y, 3, find=8)] == 8) > 0.9


def test_asking_again_gives_other_rows_near_the_boundary():
    X = np.random.default_rng(0).uniform(-1, 1, (4000, 2))
    learner = Learner(X, audit=0)
    label(learner, X.sum(axis=1) > 0, 3)
    first = learner.ask(10)
    more = learner.ask(30)[10:]
    assert not set(first) & set(more)
    assert np.median(np.abs(X[more].sum(axis=1))) < 0.3
