import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn import metrics
from sklearn.datasets import load_iris, make_blobs
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from fewlabels import simulate
from fewlabels.errors import InputError
from fewlabels.experiments import trials
from fewlabels.experiments.metrics import METRICS, measure
from fewlabels.experiments.results import Simulation, labels_saved, paired_test
from fewlabels.experiments.svm import SigmoidSVC

X, Y = load_iris(return_X_y=True)
SMALL = {"models": GaussianNB(var_smoothing=0.1), "trials": 2, "budget": 14, "initial": 6}


@pytest.fixture
def runs(monkeypatch):
    """The arms that were really run."""
    names, real = [], trials.learning_curve

    def counted(X, y, arm, trial):
        names.append(arm.strategy_name)
        return real(X, y, arm, trial)

    monkeypatch.setattr(trials, "learning_curve", counted)
    return names


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.integers(2, 5), st.integers(0, 999))
def test_metrics_agree_with_scikit_learn(classes, seed):
    rng = np.random.default_rng(seed)
    truth = np.r_[range(classes), rng.integers(classes, size=40), [0] * 30]
    chances = rng.integers(1, 5, (len(truth), classes)).astype(float)
    chances /= chances.sum(axis=1, keepdims=True)
    found, predicted = measure(chances, truth), chances.argmax(axis=1)
    two = classes == 2
    expected = {
        "accuracy": metrics.accuracy_score(truth, predicted),
        "f1": metrics.f1_score(truth, predicted, average="binary" if two else "macro"),
        "roc_auc": metrics.roc_auc_score(
            truth, chances[:, 1] if two else chances, multi_class="ovr"
        ),
        "log_loss": metrics.log_loss(truth, chances),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    found = measure(np.tile([0.85, 0.15], (4, 1)), np.array([0, 0, 0, 1]))
    assert found["calibration_error"] == pytest.approx(0.1)


def test_aubc_gives_a_short_last_batch_its_true_width():
    curves = pd.DataFrame({"labels": [20, 30, 32], **dict.fromkeys(METRICS, (0.5, 0.7, 0.9))})
    areas = Simulation(curves.assign(strategy="a", model="b", batch_size=10, trial=0)).aubc()
    assert areas["f1"].item() == pytest.approx((10 * 0.6 + 2 * 0.8) / 12)


def test_tests_are_paired_by_trial():
    result = simulate(X, Y, strategies="margin", **SMALL | {"trials": 4})
    areas = result.aubc().pivot(index="trial", columns="strategy", values="log_loss")
    expected = stats.ttest_rel(areas["margin"], areas["random"])
    found = result.compare().set_index("metric").loc["log_loss"]
    assert (found["t"], found["p"]) == pytest.approx((expected.statistic, expected.pvalue))


def test_no_p_is_given_without_any_spread():
    assert np.isnan([paired_test([0.1]), paired_test([0.1, 0.1])]).all()


def test_labels_saved_is_negative_for_a_curve_that_ends_lower():
    random, worse = pd.Series({0: 0.5, 100: 0.9}), pd.Series({0: 0.5, 100: 0.7})
    assert labels_saved(worse, random) == pytest.approx(-1)


def test_every_combination_shares_splits_and_budget():
    result = simulate(
        X,
        np.array(["a", "b", "c"])[Y],
        strategies=["entropy+zhan", lambda model, X: X[:, 0], {"name": "committee", "members": 2}],
        **SMALL | {"models": ["svm", GaussianNB()], "batch_sizes": [5, 14]},
    )
    summary, curves = result.summary(), result.curves
    names = ["random", "entropy+zhan", "<lambda>", "committee members=2"]
    assert summary["strategy"].tolist() == names * 4
    assert set(curves[curves["batch_size"] == 5]["labels"]) == {6, 11, 16, 20}
    starts = curves[curves["labels"] == 6].groupby(["model", "trial"])["log_loss"]
    np.testing.assert_allclose(starts.min(), starts.max(), rtol=1e-6)
    assert starts.min().nunique() == 4


def test_a_strategy_that_seeks_the_boundary_saves_labels():
    rows = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    result = simulate(
        rows,
        rows[:, 0] > 0.6,
        strategies="margin",
        models="logistic",
        initial=10,
        budget=60,
        trials=15,
    )
    margin = result.summary().iloc[1]
    assert margin["labels_saved"] > 0.2
    assert margin["p"] < 0.05


def test_an_interrupted_simulation_does_only_what_is_missing(tmp_path, runs):
    whole = simulate(X, Y, strategies="margin", folder=tmp_path, **SMALL)
    first, second, *_ = sorted(tmp_path.iterdir())
    first.unlink()
    second.write_text(second.read_text()[:30])
    runs.clear()
    pd.testing.assert_frame_equal(
        simulate(X, Y, strategies="margin", folder=tmp_path, **SMALL).curves, whole.curves
    )
    assert len(runs) == 2
    simulate(X, Y, strategies=["margin", "entropy"], folder=tmp_path, **SMALL)
    assert runs[2:] == ["entropy"] * 2


def test_saved_runs_are_not_reused_for_other_data_models_or_code(tmp_path, runs):
    options = SMALL | {"folder": tmp_path, "trials": 1}
    simulate(X, Y, strategies={"mine": lambda model, X: X[:, 0]}, **options)
    simulate(X, Y, strategies={"mine": lambda model, X: X[:, 1]}, **options)
    simulate(X + 1, Y, strategies=[], **options)
    simulate(X, Y, strategies=[], **options | {"models": GaussianNB()})
    assert runs == ["random", "mine", "mine", "random", "random"]


def test_an_enclosing_joblib_setting_gives_the_same_curves():
    with joblib.parallel_config("threading", n_jobs=2):
        spread = simulate(X, Y, strategies="margin", **SMALL)
    pd.testing.assert_frame_equal(
        spread.curves, simulate(X, Y, strategies="margin", **SMALL).curves
    )


def test_initial_rows_hold_every_class_and_no_test_row():
    y = np.repeat(range(5), [96, 1, 1, 1, 1])
    trial = trials.make_trial(y, 0, seed=0, pool=80, test=20, initial=5, budget=999)
    assert set(y[trial.pool[:5]]) == set(y[trial.pool])
    assert sorted([*trial.pool, *trial.test]) == list(range(100))
    assert trial.budget == 75


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": Y[:9]}, "150 rows but 9 labels"),
        ({"y": Y * 0}, "two classes or more"),
        ({"y": Y + np.nan}, "A label is"),
        ({"strategies": "margin+zhann"}, "Unknown debias method"),
        ({"models": "tree"}, "Unknown model 'tree'"),
        ({"models": []}, "at least one model"),
        ({"batch_sizes": [0]}, "A batch size must be"),
        ({"initial": 90}, "leaves none"),
        ({"trials": 10**6}, "the limit is"),
    ],
)
def test_mistakes_are_named_before_any_run(change, message, runs):
    with pytest.raises(InputError, match=message):
        simulate(**{"X": X, "y": Y} | change)
    assert not runs


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("classes", [2, 4])
def test_the_svm_has_scikit_learns_margins(classes, form):
    rows, y = make_blobs(80, centers=3 * np.eye(classes), random_state=0)
    weights = np.random.default_rng(0).uniform(0.2, 5, 80)
    ours = SigmoidSVC().fit(form(rows), y, weights)
    theirs = SVC(decision_function_shape="ovo").fit(rows, y, weights).decision_function(rows)
    margins = ours._margins(ours._kernel(ours.vectors_, form(rows)))[np.triu_indices(classes, 1)]
    np.testing.assert_allclose(margins.T, -theirs[:, None] if classes == 2 else theirs, atol=0.01)
    assert metrics.log_loss(y, ours.predict_proba(form(rows))) < 0.3


def test_the_svm_copes_with_one_row_in_each_class():
    model = SigmoidSVC().fit(np.eye(3), [0, 1, 2])
    assert model.predict(np.eye(3)).tolist() == [0, 1, 2]
