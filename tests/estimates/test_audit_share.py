import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from fewlabels import Learner, Project
from fewlabels.estimates import confusion
from fewlabels.estimates.audit import Audit
from fewlabels.evaluation.sample import audit_sample, rows_ahead
from fewlabels.state.history import Entry

from .blobs import blobs


def label(learner, y, batches, size=50):
    for _ in range(batches):
        rows = learner.ask(size)
        learner.tell(rows, y[rows])
    return learner


def audited(learner):
    return learner.state.history.drawn_for("audit")


def withdraw(learner, rows):
    learner.state.history.apply([Entry("withdraw", int(row)) for row in rows])


def test_a_flat_curve_moves_labels_to_the_audit_in_the_same_order():
    X, y = blobs()
    auto = audited(label(Learner(X, LogisticRegression(), "margin"), y, 6))
    fixed = audited(label(Learner(X, LogisticRegression(), "margin", audit=0.2), y, 6))
    assert len(fixed) == 60
    assert 100 < len(auto) <= 150
    assert auto[:60] == fixed


def test_a_steep_curve_keeps_its_picks():
    X, y = load_digits(return_X_y=True)
    assert len(audited(label(Learner(X, LogisticRegression(max_iter=500)), y, 3, 40))) < 30


def test_audit_labels_sway_neither_the_picks_nor_the_share():
    X, y = blobs()
    one, other = Learner(X, GaussianNB(), "margin"), Learner(X, GaussianNB(), "margin")
    wrong = y.copy()
    wrong[other.state.split.audit_order] = 7
    assert list(label(one, y, 6).labels) == list(label(other, wrong, 6).labels)


def test_reopening_keeps_the_share(tmp_path):
    (X, y), path = blobs(1000), tmp_path / "p.fl"
    learner = label(Learner(X), y, 5, 40)
    Project.create(path, X)
    for _ in range(5):
        label(Project(path), y, 1, 40)
    assert len(audited(learner)) > 50
    assert list(Project(path).labels) == list(learner.labels)


@pytest.mark.parametrize("confidence", ["calibrated", "useless", "reversed"])
def test_the_confidence_narrows_the_accuracy_and_never_breaks_it(confidence):
    rng, n, held, ratios = np.random.default_rng(0), 100, [], []
    for _ in range(500):
        sure = 1 - 0.5 * rng.beta(0.3, 0.9, 600)
        wrong = (rng.random(n) > sure[:n]).astype(int)
        sure = {"calibrated": sure, "useless": rng.permutation(sure)}.get(confidence, 1.5 - sure)
        chances = np.column_stack([sure[:n], 1 - sure[:n]])
        audit = Audit(wrong, np.ones(n, int), chances, chances, np.zeros(n), sure[n:], np.arange(n))
        _, low, high = confusion.either_way(audit, lambda t, a=audit: confusion.accuracy(t, a.luck))
        held.append(low <= 0.875 <= high)
        ratios.append((high - low) / np.ptp(confusion.either_way(audit, confusion.accuracy)[1:]))
    assert np.mean(held) > 0.925  # 2.5 standard errors under 95%.
    assert np.mean(ratios) < (0.93 if confidence == "calibrated" else 1.005)


def test_the_confidence_is_not_used_once_the_hard_rows_are_gone():
    X, y = blobs()
    learner = label(Learner(X, GaussianNB(), "margin"), y, 4)
    assert len(rows_ahead(learner.state)[1]) > 400
    hardest = np.argsort(np.abs(X.sum(axis=1) - 1.7))[:600]
    learner.tell(hardest, y[hardest])
    assert not len(rows_ahead(learner.state)[1])


def test_a_certifications_checks_count_without_their_bias():
    (X, y), (test, test_y), errors, held = blobs(2000), blobs(20_000, 1), [], 0
    for seed in range(30):
        learner = label(Learner(X, GaussianNB(), "margin", seed=seed), y, 1, 100)
        before = learner.accuracy()
        learner.certify()
        learner.ask(400)
        learner.add_classes([0, 1])  # Any change to the history makes the figures anew.
        assert learner.accuracy() == before
        estimate = label(learner, y, 1, 400).accuracy()
        assert estimate.n > 250
        truth = np.mean(learner.predict(test) == test_y)
        errors.append([estimate.value - truth, learner.prevalence()[1].value - y.mean()])
        held += estimate.low <= truth <= estimate.high
    assert held > 25  # A 95% interval fails this 1.6 times in a hundred.
    # The pool's accuracy is itself 0.7 points from the test set's, by one standard error.
    assert (np.abs(np.mean(errors, axis=0)) < [0.02, 0.01]).all()


def test_checks_of_the_sure_rows_alone_are_no_sample_of_the_pool():
    X, y = blobs()
    learner = label(Learner(X, GaussianNB(), "margin"), y, 1, 100)
    learner.certify(min_confidence=0.99)
    assert label(learner, y, 1, 200).accuracy().n == 20


def test_withdrawn_rows_are_out_of_every_figure():
    X, y = blobs(1000)
    learner = label(Learner(X, GaussianNB(), "random"), y, 2)
    gone = np.flatnonzero(y)[::2]
    withdraw(learner, gone)
    label(learner, y, 8)
    share, kept = learner.prevalence()[1], np.delete(y, gone)
    assert not np.isin(audit_sample(learner.state).rows, gone).any()
    assert share.unknown == 0
    assert share.low < kept.mean() < share.high < 0.45
    share = label(learner, y, 1, 1000).prevalence()[1]
    assert share.low == share.high == kept.mean()
    assert learner.advice().stage == "finished"


def test_a_withdrawn_row_does_not_block_its_copy():
    X = blobs(50)[0]
    learner = Learner(np.vstack([X, X, X[:1].repeat(100, axis=0)]), GaussianNB(), "random")
    withdraw(learner, range(50))
    rows = learner.ask(50)
    assert rows.min() >= 50
    assert set(range(51, 100)) <= set(rows.tolist())


@pytest.mark.parametrize("goal", [{"right": 0.95}, {"find": 1}])
def test_rows_that_a_goal_chose_do_not_bias_the_figures(goal):
    (X, y), (test, test_y), errors = blobs(800), blobs(20_000, 1), []
    for seed in range(12):
        learner = label(Learner(X, GaussianNB(), "margin", seed=seed), y, 1)
        learner.set_goal(**goal)
        label(learner, y, 3, 80)
        rows = learner.ask(60, audit_only=True)
        learner.tell(rows, y[rows])
        accuracy, truth = learner.accuracy(), np.mean(learner.predict(test) == test_y)
        errors.append([accuracy.value - truth, learner.prevalence()[1].value - y.mean()])
    assert (np.abs(np.mean(errors, axis=0)) < 0.03).all()  # Three standard errors.


def test_the_checks_of_a_proved_finish_count():
    (X, y), (test, test_y), held = blobs(1500), blobs(20_000, 1), np.zeros(2)
    for seed in range(10):
        learner = Learner(X, GaussianNB(), "margin", seed=seed)
        learner.set_goal(right=0.92)
        while not learner.goal.met:
            label(learner, y, 1, 100)
        accuracy, share = learner.accuracy(), learner.prevalence()[1]
        assert accuracy.n >= learner.goal.checks > len(audited(learner))
        truth = np.mean(learner.predict(test) == test_y)
        held += accuracy.low <= truth <= accuracy.high, share.low <= y.mean() <= share.high
    assert (held >= 8).all()  # A 95% interval fails this once in a hundred times.


@pytest.mark.parametrize("n", [1, 2, 4])
def test_a_few_rows_of_one_class_do_not_rule_the_other_out(n):
    learner = Learner(blobs()[0], classes=["small", "large"])
    learner.tell(learner.ask(n, audit_only=True), ["small"] * n)
    assert learner.prevalence()["large"].high > 0.45
