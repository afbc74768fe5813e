import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from fewlabels import Learner, prune
from fewlabels.errors import InputError
from fewlabels.stream.pruning import prune_chunks


def make(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 8))
    return X, 2 * X.sum(axis=1) + rng.logistic(size=rows) > 3


@pytest.mark.parametrize(
    ("options", "weighted", "most"),
    [({}, True, 0.95), ({}, False, 0.8), ({"rule": "absolute-error"}, True, 0.75)],
)
def test_the_pruned_rows_of_a_sorted_table_train_better_than_random_ones(options, weighted, most):
    pruned, random = [], []
    for seed in range(20):
        X, y = make(10_000, seed)
        order = np.argsort(y)
        kept = prune(X[order], y[order], share=0.05, seed=seed, **options)
        kept = kept._replace(rows=order[kept.rows])
        given = kept.weights if weighted else None
        assert 450 <= len(kept.rows) <= 550
        for errors, rows, weights in (pruned, kept.rows, given), (random, slice(500), None):
            model = LogisticRegression(C=100).fit(X[rows], y[rows], weights)
            errors.append(np.mean(model.predict(X) != (2 * X.sum(axis=1) > 3)))
    assert np.mean(pruned) < most * np.mean(random)


@pytest.mark.parametrize("order", ["shuffled", "sorted"])
def test_weighted_sums_are_unbiased(order):
    X, y = make(1500)
    if order == "sorted":
        X, y = X[np.argsort(y)], np.sort(y)
    sums = [kept.weights @ y[kept.rows] for kept in (prune(X, y, seed=s) for s in range(60))]
    assert abs(np.mean(sums) - y.sum()) < 3.5 * np.std(sums) / 60**0.5


@pytest.mark.parametrize("rule", ["variance", "absolute-error"])
def test_the_size_of_the_chunks_does_not_matter(rule):
    X, y = make(5000)
    starts = range(0, 5000, 70)
    parts = prune_chunks(((X[at : at + 70], y[at : at + 70]) for at in starts), rule=rule)
    rows = np.concatenate([at + part.rows for at, part in zip(starts, parts, strict=True)])
    np.testing.assert_array_equal(rows, next(prune_chunks([(X, y)], rule=rule)).rows)


@pytest.mark.parametrize("form", ["frame", "texts"])
def test_the_exceptions_in_frames_and_texts_are_kept(form):
    rng = np.random.default_rng(0)
    y, odd = rng.random(3000) < 0.5, rng.random(3000) < 0.02
    words = np.where(y ^ odd, "it was very good", "it was very bad")
    frame = pd.DataFrame({"word": words, "size": np.where(rng.random(3000) < 0.1, np.nan, 5e6)})
    kept = prune(frame if form == "frame" else words.tolist(), y, rule="absolute-error")
    assert odd[kept.rows].sum() > 0.7 * odd.sum()


def test_every_form_of_the_rows_keeps_the_same_ones():
    texts, y = [None, *["it was good", "it was bad"] * 100], [0, *[1, 0] * 100]
    kept = prune(texts, y).rows.tolist()
    assert prune(pd.Series(texts, range(5, 206), name="note"), y).rows.tolist() == kept
    X, y = make(200)
    frame = pd.DataFrame(X).add_prefix("x")
    assert prune(frame.to_dict("records"), y).rows.tolist() == prune(frame, y).rows.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 0.2}, "Unknown option 'rate'. Choose from 'share'"),
        ({"classes": "a,b"}, "classes is a list"),
        ({"rule_options": 5}, "is a dictionary"),
    ],
)
def test_unfit_options_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        prune(*make(10), **options)


def test_a_row_without_a_label_is_named():
    with pytest.raises(InputError, match="Row 2 has no label"):
        prune(np.eye(4), ["a", "b", None, "a"])


def test_predicted_loss_picks_from_a_pool_where_the_errors_are():
    X, y = make(1500)
    learner = Learner(X, model=LogisticRegression(), strategy="predicted-loss", audit=0)
    learner.tell(range(150), y[:150])
    wrong = learner.predict(X) != y
    assert wrong[learner.ask(100)].mean() > 2.5 * wrong.mean()
