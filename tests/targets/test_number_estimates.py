"""The error and the mean of a number, their intervals, and the goal and advice."""

import numpy as np
import pytest

from fewlabels import Amount, FewLabelsError, Learner
from fewlabels.estimates.means import mean_interval

rng = np.random.default_rng(0)
X = rng.normal(size=(900, 3))
Y = np.exp(3 + 0.5 * X[:, 0] + 0.2 * rng.normal(size=len(X)))
POOL, NEW = slice(0, 400), slice(400, None)


def labelled(count, **options):
    learner = Learner(X[POOL], target="number", **options)
    learner.tell(rows := learner.ask(count), Y[rows])
    return learner


@pytest.mark.parametrize("n", [10, 40, 200])
@pytest.mark.parametrize("shape", ["normal", "exponential", "lognormal"])
def test_the_interval_of_a_mean_holds_on_skewed_values(shape, n):
    draws = getattr(np.random.default_rng(n), shape)(size=(400, n))
    truth = {"normal": 0, "exponential": 1, "lognormal": np.exp(0.5)}[shape]
    _, low, high = np.transpose([mean_interval(row, np.ones(n), row[:0]) for row in draws])
    # 95%, less two standard errors of 400 runs.
    assert np.mean((low <= truth) & (truth <= high)) > 0.928


def test_an_interval_moves_with_the_unit_and_widens_with_shared_labels():
    values, ones, none = Y[:30], np.ones(30), np.empty(0)
    plain = mean_interval(values, ones, none)
    assert mean_interval(5 - 1e20 * values, ones, none) == pytest.approx(
        5 - 1e20 * plain[[0, 2, 1]]
    )
    assert np.ptp(mean_interval(values, np.append(20, ones[1:]), none)) > 1.5 * np.ptp(plain)


def test_the_figures_hold_the_truth_and_the_model_narrows_the_mean():
    learner = labelled(80, audit=1)
    found, truth = learner.assess(), np.abs(learner.predict(X[NEW]) - Y[NEW]).mean()
    assert found.error.low < truth < found.error.high < found.baseline.value
    assert found.baseline.low < np.abs(Y - np.median(Y)).mean() < found.baseline.high
    assert found.mean.low < Y[POOL].mean() < found.mean.high
    assert found.mean.width < 0.7 * np.ptp(mean_interval(found.true, np.ones(80), np.empty(0)))
    assert np.abs(found.true - found.predicted).mean() == pytest.approx(found.error.value)
    assert found.coverage.low < 0.9 < found.coverage.high
    assert found.to_frame()["figure"].tolist() == ["error", "baseline", "mean", "coverage"]


def test_the_mean_of_a_finished_pool_is_exact():
    learner = Learner(X[:30], target="number")
    learner.tell(range(30), Y[:30])
    assert (learner.mean().value, learner.mean().width) == (pytest.approx(Y[:30].mean()), 0)


def test_without_an_audit_nothing_is_claimed():
    found = labelled(30, audit=0).assess()
    assert {str(found.error), str(found.baseline), str(found.mean)} == {"not known"}


def test_skipped_rows_widen_the_intervals_and_are_named():
    learner = labelled(40, audit=1)
    before = learner.assess()
    learner.skip(learner.ask(20))
    after = learner.assess()
    for old, new in (before.error, after.error), (before.mean, after.mean):
        assert new.unknown == 20 and new.width > 1.2 * old.width
        assert "within their prediction intervals" in new.describes


def test_the_goal_width_is_in_the_targets_units():
    learner = Learner(X[POOL], target="number")
    learner.set_goal(width=3.5)
    while not learner.goal.met:
        learner.tell(rows := learner.ask(60), Y[rows])
    assert max(learner.error().width, learner.mean().width) <= 3.5
    assert len(learner.labels) < 300 and "the error and the mean to 3.5" in learner.goal.text
    for width in 0, -1, float("inf"), "wide":
        with pytest.raises(FewLabelsError, match="own units"):
            learner.set_goal(width=width)


def test_advice_and_the_curve_speak_of_the_error():
    learner = labelled(110)
    advice, curve = learner.advice(width=2), learner.learning_curve()
    assert "cut the error by" in advice.text and "Knowing the error to 2 takes" in advice.text
    assert learner.advice(width=1000).audit_labels == 0
    assert 0.1 < learner.advice().width / learner.error().value < 0.6
    assert curve[110] == learner.error() and all(type(e) is Amount for e in curve.values())


@pytest.mark.parametrize(
    ("figure", "text"),
    [
        ((0.012345, 0.01011, 0.01502), "0.0123 (0.0101 to 0.0151)"),
        ((-0.2, -4.01, 3.99), "-0.2 (-4.1 to 4.0)"),
        ((2.5e20, 2e20, 3.14e20), "2.5e+20 (2e+20 to 3.14e+20)"),
        ((1234.5, 1234.5, 1234.5), "1,234.5 (exact)"),
    ],
)
def test_an_amount_prints_the_digits_that_count(figure, text):
    assert str(Amount(*figure, 40)) == text


def test_labels_that_are_all_zero_so_far_prove_nothing_about_the_rest():
    learner = Learner(X[POOL], target="number")
    learner.tell(learner.ask(60), np.zeros(60))
    assert not learner.error().known and not learner.mean().known
    learner.tell(np.setdiff1d(np.arange(400), learner.state.split.audit_order)[:1], [50])
    assert 1 < learner.mean().high < 50 and 1 < learner.error().high < 50


def test_the_baseline_holds_where_values_gather_at_two_ends():
    learner = Learner(X[POOL], target="number")
    learner.tell(range(20), [1, 5] * 10, random_sample=True)
    baseline = learner.assess().baseline
    assert baseline.low < 1.5 < baseline.value == 2


def test_whole_numbers_do_not_inflate_the_forecast():
    learner = Learner(X[POOL], target="number")
    learner.tell(range(100), (X[:100, 0] > 0) + 1)
    assert learner.advice().gain_from_100 < 0.3


def test_without_an_audit_the_advice_forecasts_no_width():
    advice = labelled(100, audit=0).advice()
    assert advice.audit_labels is None and "Knowing" not in advice.text


def test_the_goal_says_why_equal_labels_give_no_interval():
    learner = Learner(X[:20], target="number")
    learner.tell(range(20), [7] * 20)
    assert "too alike" in learner.set_goal(width=1).advice


def test_equal_labels_are_reported_without_an_interval():
    learner = Learner(X[POOL], target="number")
    learner.tell(range(20), [7] * 20, random_sample=True)
    assert learner.mean().phrase == "7 on all 20 labels, so there is no interval"
    assert learner.error().phrase.startswith("0 on all 20") and not learner.error().known
