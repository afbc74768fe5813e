import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression

from fewlabels import Learner
from fewlabels.errors import InputError, NoLabelsError

X, Y = make_blobs(300, centers=3, cluster_std=1.5, random_state=1)


def label(learner, y, batches, size=10):
    asked = []
    for _ in range(batches):
        rows = learner.ask(size)
        learner.tell(rows, np.asarray(y)[rows])
        asked.append(rows.tolist())
    return asked


def test_no_labels_yet():
    learner = Learner(X)
    rows = learner.ask(10)
    assert rows.dtype.kind == "i" and len(set(rows)) == 10
    estimate = learner.accuracy()
    assert (estimate.low, estimate.high) == (0, 1)
    assert learner.prevalence() == {}
    with pytest.raises(NoLabelsError):
        learner.predict(X)


@pytest.mark.parametrize("model", [None, LogisticRegression()])
def test_one_class_so_far(model):
    learner = Learner(X, model)
    label(learner, ["a"] * 300, 2)
    assert len(learner.ask(10)) == 10
    assert learner.predict(X[:2]).tolist() == ["a", "a"]
    assert learner.accuracy().low < 0.6


def test_a_class_that_first_appears_at_label_250():
    pool = np.vstack([X, [[40, 40], [41, 40], [40, 41]]])
    learner = Learner(pool)
    learner.tell(range(249), Y[:249])
    learner.tell([300, 301], [7, 7])
    assert learner.classes_.tolist() == [0, 1, 2, 7]
    assert learner.predict(pool[-1:]).tolist() == [7]
    assert len(learner.ask(10)) == 10


def test_a_declared_class_that_never_appears():
    learner = Learner(X, classes=[0, 1, 2, 9])
    label(learner, Y, 4)
    probabilities = learner.predict_proba(X)
    assert probabilities.shape == (300, 4) and not probabilities[:, 3].any()
    share = learner.prevalence()[9]
    assert share.low == 0 and 0 < share.high < 1
    with pytest.raises(InputError, match="declared"):
        learner.tell([0], [5])


def test_brought_labels_train_but_are_no_audit():
    learner = Learner(X)
    learner.tell(range(100), Y[:100])
    assert (learner.predict(X) == Y).mean() > 0.9
    estimate = learner.accuracy()
    assert (estimate.low, estimate.high) == (0, 1)
    assert learner.ask(20).min() >= 100


@pytest.mark.parametrize(
    "classes", [["b", "None", "a"], [True, False, True], [10, -1, 3], [0.5, 2.5, 1.0]]
)
@pytest.mark.parametrize("model", [None, LogisticRegression()])
def test_predictions_are_the_users_own_values(classes, model):
    y = [classes[code] for code in Y]
    learner = Learner(X, model)
    label(learner, y, 4)
    predicted = learner.predict(X).tolist()
    assert {type(value) for value in predicted} == {type(classes[0])}
    assert np.mean([a == b for a, b in zip(predicted, y, strict=True)]) > 0.9
    assert set(learner.prevalence()) == set(classes)


@pytest.mark.parametrize(
    "pool",
    [
        X,
        X.tolist(),
        sparse.csr_matrix(X),
        sparse.coo_array(X),
        pd.DataFrame(X, index=[f"r{n % 7}" for n in range(300)]),
        pd.DataFrame(X, index=range(1000, 700, -1), columns=["a", "b"]),
    ],
    ids=["array", "lists", "csr", "coo", "repeated index", "falling index"],
)
def test_every_form_of_pool(pool):
    learner = Learner(pool)
    label(learner, Y, 3)
    assert (learner.predict(pool) == Y).mean() > 0.9


def test_new_rows_in_another_order_or_with_an_unseen_category(orders):
    frame, y = orders
    learner = Learner(frame)
    label(learner, y, 4)
    expected = learner.predict_proba(frame)
    assert np.array_equal(learner.predict_proba(frame[frame.columns[::-1]]), expected)
    assert (learner.predict(frame.assign(region="east")) == y).mean() > 0.85
    with pytest.raises(InputError, match="amount"):
        learner.predict(frame.drop(columns="amount"))


def test_asking_twice_and_answering_in_part():
    learner = Learner(X)
    first = learner.ask(10)
    assert learner.ask(10).tolist() == first.tolist()
    assert learner.ask(4).tolist() == first[:4].tolist()
    learner.tell(first[[7, 2]], Y[first[[7, 2]]])
    second = learner.ask(10)
    assert second[:8].tolist() == np.delete(first, [2, 7]).tolist()
    assert not set(second[8:]) & set(first)


def test_skipping_then_labelling_then_correcting():
    learner = Learner(X)
    row = learner.ask(5)[0]
    learner.skip(row)
    assert row not in learner.ask(300)
    learner.tell(row, 1)
    learner.tell([row], [2])
    assert learner.labels == {row: 2}
    learner.undo(row)
    assert learner.ask(1).tolist() == [row]


def test_a_batch_larger_than_what_is_left_and_a_finished_pool():
    learner = Learner(X[:25])
    label(learner, Y, 2)
    assert not learner.finished
    assert len(label(learner, Y, 1, size=100)[0]) == 5
    assert learner.finished and len(learner.ask(10)) == 0


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, pd.DataFrame])
@pytest.mark.parametrize("strategy", ["auto", "margin", "random"])
def test_copies_wait_until_different_rows_run_out(form, strategy):
    which = np.arange(300) % 30
    learner = Learner(form(X[which]), strategy=strategy)
    asked = label(learner, Y[which], 4)
    assert len(set(which[np.ravel(asked[:3])])) == 30
    assert len(set(np.ravel(asked))) == 40


@pytest.mark.parametrize("strategy", ["auto", "margin", "entropy", "least-confident"])
def test_audit_labels_never_influence_the_picks(strategy):
    honest = Learner(X, strategy=strategy)
    asked = label(honest, Y, 5)
    audited = honest.state.history.drawn_for("audit")
    assert len(audited) == 10
    lies = Y.copy()
    lies[audited] = np.arange(10) - 5
    assert label(Learner(X, strategy=strategy), lies, 5) == asked


def test_audit_rows_have_no_place_of_their_own_in_a_batch():
    learner = Learner(X, strategy="random")
    asked = label(learner, Y, 25)
    audited = learner.state.history.drawn_for("audit")
    assert np.isin(asked, audited).any(axis=0).all()


def test_batches_of_one_keep_the_audit_share():
    learner = Learner(X, strategy="random")
    label(learner, Y, 200, size=1)
    # Four standard deviations of Binomial(200, 0.2).
    assert abs(len(learner.state.history.drawn_for("audit")) - 40) < 23


def test_labels_may_come_as_a_mapping_from_rows():
    learner = Learner(X)
    learner.tell([9, 4], {4: "a", 9: "b", 5: "c"})
    assert learner.labels == {9: "b", 4: "a"}


def test_renaming_and_merging_classes():
    learner = Learner(X, classes=["a", "b", "c"])
    learner.tell([0, 1, 2], ["a", "b", "c"])
    learner.rename_class("a", "z")
    learner.rename_class("b", "c")
    assert learner.labels == {0: "z", 1: "c", 2: "c"}
    assert learner.classes_.tolist() == ["c", "z"]


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        ([0, 300], [1, 1], "300"),
        ([-1], [1], "-1"),
        ([0.5], [1], "whole-number"),
        ([True, False], [1, 1], "mask"),
        ([0, 1], [1], "2 rows but 1"),
        ([0, 1], [1, np.nan], "skip"),
        ([0, 1], ["a", None], "skip"),
        ([0, 1], ["1", 1], "mix"),
        ([4, 9], {4: 1}, "no label for rows 9"),
        ([4, 9], {1, 2}, "no order"),
        ([4, 9], pd.Series([1, 2], index=[9, 4]), "another order"),
    ],
)
def test_a_bad_answer_records_nothing(rows, labels, message):
    learner = Learner(X)
    with pytest.raises(InputError, match=message):
        learner.tell(rows, labels)
    assert learner.labels == {}


@pytest.mark.parametrize(
    "options",
    [
        {"strategy": "best"},
        {"audit": 20},
        {"seed": -1},
        {"model": LogisticRegression},
        {"classes": "a,b"},
    ],
)
def test_bad_settings(options):
    with pytest.raises(InputError):
        Learner(X, **options)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    size=st.integers(1, 40),
    distinct=st.integers(1, 40),
    audit=st.sampled_from([0, 0.2, 0.5, 1]),
    steps=st.lists(st.tuples(st.sampled_from(["ask", "tell", "skip"]), st.integers(0, 39))),
)
def test_a_batch_is_always_full_and_never_holds_an_answered_row(size, distinct, audit, steps):
    learner = Learner(X[np.arange(size) % distinct], strategy="random", audit=audit)
    answered = set()
    for action, number in [*steps, ("ask", 40)]:
        if action == "ask":
            rows = learner.ask(number).tolist()
            assert len(rows) == len(set(rows) - answered) == min(number, size - len(answered))
            continue
        row = number % size
        learner.tell(row, number % 3) if action == "tell" else learner.skip(row)
        answered.add(row)
