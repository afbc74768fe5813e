import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils.estimator_checks import check_estimator

from fewlabels import StreamClassifier
from fewlabels.errors import InputError
from fewlabels.stream.settings import Loss, Rule, names

FREE = ["margin", "variance", "uniform", "uncertainty", "worst-label", "predicted-loss"]
PEEKING = [name for name in names(Rule) if name not in FREE]
STEPS = ["bayes", "adagrad", "constant", "polyak"]
seeded = settings(derandomize=True, deadline=None, max_examples=25)


def make(rows=3000, width=6, classes=2, seed=0, sharpness=3):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, width))
    scores = sharpness * X @ rng.normal(size=(width, classes))
    return X, (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)


def learner(**options):
    return StreamClassifier(regressor=Ridge(), **options)


def assert_same(first, second):
    np.testing.assert_array_equal(first.sampled_, second.sampled_)
    np.testing.assert_allclose(first.chances_, second.chances_, rtol=1e-6)
    np.testing.assert_array_equal(first.classes_, second.classes_)
    np.testing.assert_allclose(first.coef_, second.coef_, rtol=1e-6, atol=1e-9)


def test_it_is_a_scikit_learn_classifier():
    unlabelled = {"check_supervised_y_no_nan": "NaN is a label that never came"}
    check_estimator(StreamClassifier(rate=1), expected_failed_checks=unlabelled, on_skip=None)


@pytest.mark.parametrize("classes", [2, 5])
def test_a_tenth_of_the_labels_nearly_matches_a_batch_fit_on_all(classes):
    X, y = make(12_000, classes=classes)
    best = LogisticRegression().fit(X[:8000], y[:8000]).score(X[8000:], y[8000:])
    assert StreamClassifier().fit(X[:8000], y[:8000]).score(X[8000:], y[8000:]) > best - 0.015


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("step", ["auto", "constant", "polyak"])
@pytest.mark.parametrize("loss", names(Loss))
def test_every_loss_and_step_learns(loss, step, classes):
    X, y = make(classes=classes)
    options = {} if step == "auto" else {"step_size": 0.05, "average": True, "rule": "uniform"}
    assert StreamClassifier(rate=0.3, loss=loss, step=step, **options).fit(X, y).score(X, y) > 0.8


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("rule", FREE)
def test_changing_every_unbought_label_changes_nothing(rule, classes):
    X, y = make(800, classes=classes)
    first = learner(rule=rule).fit(X, y)
    for junk in (y + 1) % classes, np.arange(len(y)) + 0.5, np.full(len(y), np.nan):
        junk[first.sampled_] = y[first.sampled_]
        second = learner(rule=rule).fit(X, junk)
        assert_same(first, second)
        assert first.accuracy() == second.accuracy()


@pytest.mark.parametrize("rule", PEEKING)
def test_rules_that_read_the_label_are_for_simulation_only(rule):
    X, y = make()
    with pytest.raises(InputError, match="saves no labels"):
        StreamClassifier(rule=rule).fit(X, y)
    with pytest.raises(InputError, match="needs every label"):
        StreamClassifier(rule=rule, simulate=True).ask(X)
    stream = StreamClassifier(rule=rule, simulate=True).fit(X, y)
    assert 270 <= len(stream.sampled_) <= 330
    assert stream.progressive_loss_ < 0.3


@seeded
@given(
    st.lists(st.integers(0, 700), max_size=5),
    st.sampled_from(FREE[:-1]),
    st.sampled_from(STEPS),
    st.sampled_from([2, 4]),
)
def test_blocks_and_single_rows_give_the_same_model(cuts, rule, step, classes):
    X, y = make(700, classes=classes)
    whole, parts, single = (learner(rule=rule, step=step) for _ in range(3))
    whole.fit(X, y)
    for block in np.split(np.arange(len(y)), sorted(cuts)):
        parts.partial_fit(X[block], y[block])
    for row, label in zip(X, y, strict=True):
        if (decision := single.ask_one(row)).wanted:
            single.tell_one(decision.row, label)
    assert_same(whole, parts)
    assert_same(whole, single)
    assert whole.accuracy().value == pytest.approx(single.accuracy().value)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize(
    "form",
    [sparse.csr_matrix, sparse.coo_array, np.asfortranarray, pd.DataFrame, np.ndarray.tolist],
)
def test_the_form_of_the_rows_does_not_matter(form, step):
    X, y = make(1000, classes=3)
    X[np.abs(X) < 0.7] = 0
    assert_same(StreamClassifier(step=step).fit(X, y), StreamClassifier(step=step).fit(form(X), y))


@pytest.mark.parametrize("classes", [2, 3])
def test_wide_sparse_rows_are_learned(classes):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=6000)
    columns = np.column_stack(
        [y * 40 + rng.integers(40, size=6000), rng.integers(200, 10**5, (6000, 5))]
    )
    X = sparse.csr_matrix((np.full(columns.size, 300.0), columns.ravel(), np.arange(0, 36_001, 6)))
    assert StreamClassifier(rate=0.2).fit(X[:5000], y[:5000]).score(X[5000:], y[5000:]) > 0.97


def test_units_and_offsets_of_columns_do_not_matter():
    X, y = make()
    odd = X * 10.0 ** np.arange(-6, 9, 2.5) + [1, 0, 1e3, -50, 1.7e9, 0]
    plain = StreamClassifier().fit(X, y).score(X, y)
    assert StreamClassifier().fit(odd, y).score(odd, y) == pytest.approx(plain, abs=0.01)
    odd[3, 0] = 1e12
    assert StreamClassifier().fit(odd, y).score(odd, y) == pytest.approx(plain, abs=0.01)


def test_a_column_that_wakes_up_late_is_used():
    X, y = make(12_000)
    X = np.column_stack([X * (np.arange(12_000) < 6000)[:, None], np.zeros(12_000)])
    X[6000:, -1] = 1e-4 * (2 * y[6000:] - 1)
    assert StreamClassifier().fit(X, y).score(X[6000:], y[6000:]) == 1


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pd.Categorical])
def test_labels_keep_their_own_values(kind):
    X, y = make(classes=3)
    words = np.array(["None", "b", "a"])[y].tolist()
    stream = StreamClassifier().fit(X, kind(words))
    assert stream.classes_.tolist() == ["None", "a", "b"]
    assert stream.score(X, words) > 0.85
    linear = X @ stream.coef_.T + stream.intercept_
    np.testing.assert_array_equal(stream.classes_[linear.argmax(axis=1)], stream.predict(X))


@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_from_few_labels_are_not_overconfident(classes):
    gaps = []
    for seed in range(10):
        X, y = make(1500, width=30, classes=classes, seed=seed, sharpness=0.7)
        stream = StreamClassifier(classes=range(classes)).fit(X[:600], y[:600])
        gaps.append(
            stream.predict_proba(X[600:]).max(axis=1).mean() - stream.score(X[600:], y[600:])
        )
    assert abs(np.mean(gaps)) < 0.06


@pytest.mark.parametrize("step", ["constant", "polyak"])
def test_the_update_and_the_average_are_the_papers(step):
    X, y = make(300)
    stream = StreamClassifier(
        rate=None,
        rule="absolute-error",
        simulate=True,
        step=step,
        step_size=0.3,
        cap=0.8,
        fit_intercept=False,
    ).fit(X, y)
    theta, iterates, losses, chances = np.zeros(6), [], [], []
    for t, (x, sign) in enumerate(zip(X, 2 * y - 1, strict=True)):
        iterates.append(theta)
        losses.append(np.logaddexp(0, -sign * x @ theta))
        if t in stream.sampled_:
            chances.append(1 / (1 + np.exp(sign * x @ theta)))
            gradient = -chances[-1] * sign * x
            polyak = min(losses[-1] / (gradient @ gradient), 0.8) / chances[-1]
            theta = theta - 0.3 * (polyak if step == "polyak" else 1) * gradient
    np.testing.assert_allclose(stream.chances_, chances)
    np.testing.assert_allclose(stream.coef_[0], theta)
    np.testing.assert_allclose(stream.iterate(average=True)[0][0], np.mean(iterates, axis=0))
    assert stream.progressive_loss_ == pytest.approx(np.mean(losses))


@pytest.mark.parametrize("shape", [1, 2.5, 100])
def test_noise_keeps_the_mean_chance_and_has_the_beta_variance(shape):
    stream = StreamClassifier(rate=None, rule="uniform", omega=0.3, noise=shape, floor=0)
    chances = stream.ask(np.zeros((40_000, 1))).chances
    variance = 0.3**2 * 0.7 / (shape + 0.3)
    assert chances.mean() == pytest.approx(0.3, abs=4 * (variance / 40_000) ** 0.5)
    assert chances.var() == pytest.approx(variance, rel=0.04)


def test_the_default_loss_predictor_buys_harder_rows_than_chance():
    X, y = make(1500, width=3)
    stream = StreamClassifier(rule="predicted-loss", refit_every=40).fit(X, y)
    errors = 1 - stream.predict_proba(X)[np.arange(len(y)), y]
    assert errors[stream.sampled_].mean() > 1.3 * errors.mean()


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_row_is_named_and_leaves_the_model_as_it_was(bad, form):
    X, y = make(1000)
    stream, untouched = (StreamClassifier().fit(form(X), y) for _ in range(2))
    spoiled = X.copy()
    spoiled[700, 2] = bad
    for call, message in [
        (lambda: stream.fit(form(spoiled), y), "Row 700 holds NaN"),
        (lambda: stream.predict(form(spoiled)), "Row 700 holds NaN"),
        (lambda: stream.partial_fit(form(spoiled), y), "Row 1700 holds NaN"),
        (lambda: stream.ask(form(spoiled)), "Row 1700 holds NaN"),
        (lambda: stream.ask_one(form(spoiled[700])), "Row 1000 holds NaN"),
        (lambda: stream.partial_fit(form(X[:, :5]), y), "Row 1000 has the wrong width"),
        (lambda: stream.ask_one(form(X[0, :5].copy())), "Row 1000 has the wrong width"),
        (lambda: stream.ask([[0] * 6, [0] * 7]), "Row 1001 has the wrong width"),
        (lambda: stream.partial_fit(X, y[:5], classes=[7]), "1000 rows but 5 labels"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    assert_same(stream.partial_fit(X, y), untouched.partial_fit(X, y))


@settings(seeded, max_examples=120)
@given(
    st.sampled_from([rule for rule in names(Rule) if rule != "predicted-loss"]),
    st.sampled_from(
        [(step, loss) for step in STEPS[1:] for loss in names(Loss)] + [("bayes", "logistic")] * 12
    ),
    st.sampled_from([0, 1e-300, 1e6, 1e150, 1e300]),
    st.sampled_from([slice(None), slice(None, None, 7), slice(300, None, 3)]),
    st.sampled_from([2, 3]),
    st.booleans(),
)
@pytest.mark.filterwarnings("error")
def test_zero_rows_and_huge_margins_give_no_nan(rule, method, factor, where, classes, intercept):
    X, y = make(400, classes=classes)
    X[where] *= factor
    stream = StreamClassifier(
        rate=0.5, rule=rule, step=method[0], loss=method[1], simulate=True, fit_intercept=intercept
    ).fit(X, y)
    np.testing.assert_allclose(stream.predict_proba(X).sum(axis=1), 1)
    assert np.isfinite(
        [*stream.coef_.ravel(), stream.progressive_loss_, stream.accuracy().low]
    ).all()
    assert 180 <= len(stream.sampled_) <= 220


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 0}, "rate must be"),
        ({"rate": 10}, "at most 1"),
        ({"floor": 0.2}, "floor must be"),
        ({"rule": "margins"}, "Choose from 'margin'"),
        ({"loss": "hinge", "step": "bayes"}, "needs loss='logistic'"),
        ({"rule": "uncertainty", "rule_options": {"a": 0.9}}, "at most 0.5"),
        ({"rule": "uncertainty", "rule_options": {"mu": 1}}, "Choose from 'a'"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_settings_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        StreamClassifier(**options).fit(*make(10))


def test_float32_rows_give_the_model_of_their_float64_copy():
    X, y = make(1000, classes=3)
    X = X.astype(np.float32)
    assert_same(StreamClassifier().fit(X, y), StreamClassifier().fit(X.astype(float), y))
