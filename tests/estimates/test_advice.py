import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

from fewlabels import Learner
from fewlabels.errors import InputError


def labelled(X, y, n, **options):
    learner = Learner(X, **{"strategy": "random"} | options)
    rows = learner.ask(n)
    learner.tell(rows, y[rows])
    return learner


def easy(rows=3000):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    return rng.normal(size=(rows, 2)) + 3 * y[:, None], y


def test_an_easy_problem_levels_off():
    advice = labelled(*easy(), 500, model=LogisticRegression()).advice()
    assert advice.stop
    assert advice.gain_from_100 < 0.003
    assert "you can stop" in advice.text


def test_a_steep_curve_is_still_improving():
    X, y = load_digits(return_X_y=True)
    learner = labelled(X, y, 100, model=LogisticRegression(max_iter=500))
    advice, before = learner.advice(), np.mean(learner.predict(X) == y)
    rows = learner.ask(100)
    learner.tell(rows, y[rows])
    gain = np.mean(learner.predict(X) == y) - before
    assert advice.stage == "improving"
    assert gain / 3 < advice.gain_from_100 < 3 * gain
    assert list(learner.learning_curve()) == [20, 40, 70, 100, 150, 200]


def test_a_model_that_has_found_nothing_yet_is_not_told_to_stop():
    X = np.random.default_rng(0).random((3000, 2))
    y = ((X * 40).astype(int) % 2).all(axis=1).astype(int)
    assert labelled(X, y, 150, model=LogisticRegression()).advice().stage == "improving"


def test_imported_labels_sorted_by_class_are_no_sign_of_progress():
    X, y = easy()
    rows = np.argsort(y[:500], kind="stable")
    learner = Learner(X, LogisticRegression())
    learner.tell(rows, y[rows])
    assert learner.advice().stop


def test_the_advised_audit_labels_give_about_the_wanted_width():
    X, y = easy(10_000)
    X += np.random.default_rng(1).normal(size=X.shape) * 2
    learner = labelled(X, y, 300, model=LogisticRegression())
    rows = learner.ask(learner.advice(width=0.08).audit_labels, audit_only=True)
    learner.tell(rows, y[rows])
    estimate = learner.accuracy()
    assert estimate.high - estimate.low == pytest.approx(0.08, abs=0.015)
    assert learner.advice(width=0.1).audit_labels == 0


def test_skips_that_forbid_a_width_are_named():
    X, y = easy()
    learner = labelled(X, y, 100)
    learner.skip(learner.ask(10, audit_only=True))
    advice = learner.advice()
    assert advice.audit_labels is None
    assert "10 of 30 audit rows were skipped" in advice.text


@pytest.mark.parametrize(("width", "cause"), [(5, "between 0 and 1"), (1e-200, "at least")])
def test_an_absurd_width_is_refused(width, cause):
    with pytest.raises(InputError, match=cause):
        Learner(easy()[0]).advice(width=width)


def test_77_classes_get_advice():
    y = np.arange(3000) % 77
    rng = np.random.default_rng(0)
    X = rng.normal(size=(77, 10))[y] + 0.7 * rng.normal(size=(3000, 10))
    advice = labelled(X, y, 300, model=LogisticRegression()).advice()
    assert advice.stage == "improving"
    assert advice.text.startswith("Keep labelling: 100 more labels would likely add about")


@pytest.mark.parametrize("labels", [100, 150, 250, 500, 1000])
def test_advice_never_contradicts_itself(labels):
    X, y = easy(10_000)
    X += np.random.default_rng(1).normal(size=X.shape) * 2
    advice = labelled(X, y, labels, model=LogisticRegression()).advice()
    assert ("Keep labelling" in advice.text) != advice.stop
    assert ("would likely add under" in advice.text) == advice.stop


def test_nothing_advises_stopping_during_a_search():
    X, y = easy()
    learner = labelled(X, y, 500, model=LogisticRegression())
    assert learner.advice().stop
    rows = learner.ask(10, find=1)
    learner.tell(rows, y[rows])
    assert (learner.advice().stage, learner.advice().stop) == ("screening", False)


def test_a_label_that_is_confirmed_is_no_suspect_again():
    X, y = easy()
    X, y = X + 3 * y[:, None], y.copy()
    y[:3] = 1 - y[:3]
    learner = Learner(X)
    learner.tell(range(100), y[:100])
    rows = learner.ask(2, review=True)
    assert set(rows) < {suspect.row for suspect in learner.suspects()} == {0, 1, 2}
    assert learner.ask(2, review=True).tolist() == rows.tolist()
    learner.tell(rows, [y[rows[0]], 1 - y[rows[1]]])
    assert set(learner.ask(10, review=True)) == {0, 1, 2} - set(rows)


def test_figures_work_from_guesses_alone():
    X, y = easy()
    guesses = np.array(["no", "yes"], dtype=object)[y]
    truth, guesses[:30] = guesses.copy(), "other"
    learner = Learner(X, guesses=guesses)
    share = learner.assess().prevalence["yes"]
    assert share.value == pytest.approx(y.mean(), abs=0.05)
    assert not share.informative
    assert learner.advice().stage == "too early"
    rows = learner.ask(150)
    learner.tell(rows, truth[rows])
    share = learner.assess().prevalence["yes"]
    assert share.low < y.mean() < share.high < share.low + 0.2
    assert learner.advice().gain_from_100 is not None
    assert len(learner.suspects()) < 10
    assert list(learner.learning_curve())[-1] == 150
