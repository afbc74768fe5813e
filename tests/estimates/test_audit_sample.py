import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from fewlabels import Learner
from fewlabels.evaluation.sample import audit_sample
from fewlabels.state.history import Entry

from .blobs import blobs


def labelled(X, y, n, **options):
    learner = Learner(X, **{"model": GaussianNB(), "strategy": "random"} | options)
    rows = learner.ask(n)
    learner.tell(rows, y[rows])
    return learner


def audit_rows(learner):
    return learner.state.history.drawn_for("audit")


def width(estimate):
    return estimate.high - estimate.low


def test_no_labels_give_the_widest_intervals():
    learner = Learner(blobs(1000)[0], classes=[0, 1])
    figures = learner.assess()
    for estimate in (figures.accuracy, figures.macro_f1, *figures.prevalence.values()):
        assert (estimate.low, estimate.high, estimate.n) == (0, 1, 0)
    assert learner.advice().stage == "too early"


@pytest.mark.parametrize("n", [1, 2, 3, 5])
def test_a_handful_of_labels_gives_wide_intervals(n):
    figures = labelled(*blobs(1000), n, audit=1.0, model=None).assess()
    assert width(figures.accuracy) > 0.4
    assert all(width(share) > 0.3 for share in figures.prevalence.values())


def test_imported_labels_are_no_audit():
    X, y = blobs(1000)
    learner = Learner(X, GaussianNB())
    learner.tell(range(900), y[:900])
    for estimate in (learner.accuracy(), *learner.prevalence().values()):
        assert (estimate.low, estimate.high, estimate.n) == (0, 1, 0)


def test_a_census_gives_exact_shares():
    X, y = blobs(200)
    learner = Learner(X, GaussianNB(), audit=0)
    learner.tell(range(200), y)
    share = learner.prevalence()[1]
    assert share.low == share.value == share.high == y.mean()
    assert learner.accuracy().n == 200
    assert learner.advice().stage == "finished"


def test_a_declared_random_sample_is_an_audit_of_the_rows_it_was_drawn_from():
    X, y = blobs(1000)
    learner = Learner(X, GaussianNB())
    learner.state.history.segments[:] = [800]
    learner.tell(range(100), y[:100], random_sample=True)
    learner.state.history.apply([Entry("rows", detail={"count": 200})])
    estimate = learner.accuracy()
    assert (estimate.n, estimate.unknown) == (100, 25)


def test_rows_labelled_unasked_count_where_the_audit_passes_over_them():
    X, y = blobs(1000)
    learner = Learner(X, GaussianNB())
    learner.tell(np.flatnonzero(y), y[y == 1])
    rows = learner.ask(60, audit_only=True)
    learner.tell(rows, y[rows])
    assert not y[rows].any()
    share = learner.prevalence()[1]
    assert share.n > 100
    assert share.low <= y.mean() <= share.high < 0.6


def test_a_waiting_batch_changes_nothing():
    X, y = blobs(1000)
    X[::3], y[::3] = X[0], y[0]
    asked, plain = labelled(X, y, 100), labelled(X, y, 100)
    asked.ask(200)
    assert asked.assess() == plain.assess()


def test_the_start_of_a_batch_counts_without_widening():
    X, y = blobs(1000)
    learner = Learner(X, GaussianNB(), "random")
    rows = learner.ask(500)[:150]
    learner.tell(rows, y[rows])
    estimate = learner.accuracy()
    assert (estimate.n, estimate.unknown) == (np.isin(rows, audit_rows(learner)).sum(), 0)


@pytest.mark.parametrize("skips", [True, False])
def test_hard_rows_left_out_widen_the_interval(skips):
    X, y = blobs(1000)
    learner = Learner(X, GaussianNB(), "random", audit=0.5)
    rows = learner.ask(600)
    hard = ((X.sum(axis=1) > 1.7) != y)[rows]
    learner.tell(rows[~hard], y[rows[~hard]])
    if skips:
        learner.skip(rows[hard])
    estimate = learner.accuracy()
    assert estimate.unknown == np.isin(rows[hard], audit_rows(learner)).sum() > 20
    assert estimate.value > 0.97
    assert estimate.low < np.mean(learner.predict(X) == y) < 0.91


def test_appended_rows_are_unknown_until_the_audit_reaches_them():
    X, y = blobs(2000)
    y[1000:] = 1 - y[1000:]
    learner = Learner(X, GaussianNB(), "random")
    learner.state.history.segments[:] = [1000]
    order = learner.state.split.audit_order[:50].tolist()
    learner.state.history.apply([Entry("draw", row, purpose="audit") for row in order])
    learner.tell(order, y[order])
    learner.state.history.apply([Entry("rows", detail={"count": 1000})])
    before = learner.accuracy()
    assert before.unknown >= 48
    assert before.low < 0.5
    rows = learner.ask(50, audit_only=True)
    # Any change to the history makes the figures anew.
    learner.add_classes([0, 1])
    assert learner.accuracy() == before
    learner.tell(rows, y[rows])
    assert (learner.accuracy().n, learner.accuracy().unknown) == (100, 0)


def test_a_much_repeated_row_keeps_its_weight():
    X, y = blobs(2000)
    X[:800], y[:800] = -1, 0
    learner = labelled(X, y, 300)
    sample = audit_sample(learner.state)
    assert 0.3 < sample.counts.max() / sample.counts.sum() < 0.5
    share = learner.prevalence()[1]
    assert share.low < y.mean() < share.high < share.low + 0.2


@pytest.mark.parametrize("noise", [0.0, 0.3])
def test_intervals_hold_in_a_table_of_copies(noise):
    runs, held = 60, np.zeros(2)
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        cells = np.column_stack(np.unravel_index(np.arange(125), (5, 5, 5)))
        chance = np.where(rng.random(125) < 0.5, noise, 1 - noise)
        which = rng.choice(125, 1500, p=(p := 1 / np.arange(2, 127)) / p.sum())
        y = (rng.random(1500) < chance[which]).astype(int)
        learner = labelled(cells[which], y, 70, model=DecisionTreeClassifier(), seed=seed)
        truth = np.where(learner.predict(cells[which]), chance[which], 1 - chance[which]).mean()
        accuracy, share = learner.accuracy(), learner.prevalence()[1]
        held += accuracy.low <= truth <= accuracy.high, share.low <= y.mean() <= share.high
    # At a true 95%, 8 or more misses in 60 runs have a chance of 1%.
    assert (held > runs - 8).all()


def test_copies_that_disagree_are_asked_and_not_borrowed():
    rng = np.random.default_rng(0)
    X, y = rng.integers(8, size=(2000, 2)), rng.integers(2, size=2000)
    learner = Learner(X, DecisionTreeClassifier(), "random")
    learner.tell(range(40), y[:40])
    rows = learner.ask(60, audit_only=True)
    learner.tell(rows, y[rows])
    sample = audit_sample(learner.state)
    assert not sample.lent.any()
    assert set(sample.rows) == set(learner.state.split.audit_order[: len(sample.rows)])
    assert learner.accuracy().unknown == 0


def test_one_class_so_far_and_one_that_never_appears():
    X, _ = blobs(1000)
    figures = labelled(X, np.full(1000, "a"), 100, classes=["a", "b"]).assess()
    assert figures.commonest == "a"
    assert 0.8 < figures.accuracy.low < 0.87
    assert figures.prevalence["b"].low == 0
    assert 0.1 < figures.prevalence["b"].high < 0.17
    assert (figures.recall["b"].low, figures.recall["b"].high) == (0, 1)


def test_150_classes():
    y = np.arange(3000) % 150
    X = np.random.default_rng(0).normal(size=(150, 10))[y]
    X += np.random.default_rng(1).normal(size=X.shape) * 0.3
    held = 0
    for seed in range(10):
        learner = labelled(X, y, 150, model=None, classes=range(150), seed=seed)
        figures = learner.assess()
        held += figures.accuracy.low < np.mean(learner.predict(X) == y) < figures.accuracy.high
    assert held >= 8  # A 95% interval fails this once in a hundred times.
    shares = figures.prevalence.values()
    assert np.mean([share.low <= 1 / 150 <= share.high for share in shares]) > 0.93
    assert width(figures.macro_f1) > 0.5


@pytest.mark.parametrize("figure", ["accuracy", "prevalence", "advice", "certify"])
def test_a_model_that_fails_raises_its_error(figure):
    X, y = blobs(1000)
    learner = Learner(X, LogisticRegression(C=-1))
    learner.tell(range(50), y[:50])
    with pytest.raises(ValueError, match="'C' parameter"):
        getattr(learner, figure)()
