import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.datasets import load_digits, load_wine, make_blobs, make_circles
from sklearn.utils.estimator_checks import parametrize_with_checks
from skops import io

from fewlabels import FewLabelsClassifier
from fewlabels.models import gaussian_process
from fewlabels.models.pool_map import fit_map


@parametrize_with_checks([FewLabelsClassifier()])
def test_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Without it, one of the checks skips.
    check(estimator)


def test_units_do_not_matter():
    X, y = load_wine(return_X_y=True)
    units = 10.0 ** np.linspace(-30, 30, X.shape[1])
    assert FewLabelsClassifier().fit(X[::4] * units, y[::4]).score(X * units, y) > 0.93


def test_the_order_of_rows_does_not_matter():
    X, y = load_wine(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    model, shuffled = FewLabelsClassifier().fit(X, y), FewLabelsClassifier().fit(X[order], y[order])
    np.testing.assert_allclose(model.predict_proba(X), shuffled.predict_proba(X))
    np.testing.assert_allclose(model.held_out_[order], shuffled.held_out_)


def test_two_telling_columns_are_found_among_sixty():
    X = np.random.default_rng(0).normal(size=(1200, 60))
    y = (X[:, 7] > -0.5) & (np.abs(X[:, 40]) < 1)
    model = FewLabelsClassifier().fit(X[:200], y[:200])
    assert set(np.argsort(model.process_.kernel.laplacian)[-2:]) == {7, 40}
    assert model.score(X[200:], y[200:]) > 0.93


def test_unlabelled_rows_carry_two_labels_a_digit_through_their_clusters():
    X, y = load_digits(return_X_y=True)
    X /= X.std()
    pool_map, gains = fit_map(X), []
    for start in range(0, 10, 2):
        rows = [np.flatnonzero(y == digit)[start + i] for digit in range(10) for i in range(2)]
        alone = FewLabelsClassifier(scale=False).fit(X[rows], y[rows])
        helped = FewLabelsClassifier(scale=False, pool_map=pool_map).fit(X[rows], y[rows])
        gains.append(helped.score(X, y) - alone.score(X, y))
    assert np.mean(gains) > 0.1


def test_one_row_gives_its_class():
    model = FewLabelsClassifier().fit([[1.0, 2.0]], ["a"])
    assert model.predict_proba([[5.0, 0.0]]).tolist() == [[1.0]]


@pytest.mark.filterwarnings("error")
def test_one_row_for_each_of_many_classes():
    X, y = make_blobs(800, 10, centers=160, cluster_std=0.3, random_state=0)
    firsts = np.unique(y, return_index=True)[1]
    assert FewLabelsClassifier().fit(X[firsts], y[firsts]).score(X, y) > 0.97


def test_wide_sparse_rows():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=400)
    words = np.column_stack(
        [rng.integers(50_000, size=(400, 20)), 5 * y + rng.integers(5, size=400)]
    )
    X = sparse.csr_matrix((np.ones(words.size, np.float32), words.ravel(), np.arange(401) * 21))
    model = FewLabelsClassifier().fit(X[:150], y[:150])
    assert model.predict_proba(X).dtype == np.float32
    assert model.score(X[150:], y[150:]) > 0.9


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_rows_may_come_dense_or_sparse_after_either(form, scale):
    X, y = make_blobs(40, 3, random_state=0)
    model = FewLabelsClassifier(scale=scale).fit(form(X), y)
    np.testing.assert_allclose(model.predict_proba(X), model.predict_proba(sparse.csr_matrix(X)))


def test_the_heavier_of_two_conflicting_copies_wins():
    X, y = np.array([[0.0], [0.0], [1.0], [1.0]]), [0, 1, 0, 1]
    model = FewLabelsClassifier().fit(X, y, sample_weight=[9, 1, 1, 9])
    assert model.predict([[0.0], [1.0]]).tolist() == [0, 1]


def test_copies_do_not_vouch_for_each_other():
    rng = np.random.default_rng(0)
    X, y = np.tile(rng.normal(size=(100, 5)), (3, 1)), np.tile(rng.integers(2, size=100), 3)
    # A coin gives 0.5 with a deviation of 0.05; copies left in would give 1.
    assert np.mean(FewLabelsClassifier().fit(X, y).held_out_.argmax(axis=1) == y) < 0.7


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    arrays(np.float32, (9, 3), elements=st.floats(-(2.0**100), 2.0**100, width=32)),
    arrays(np.int64, 6, elements=st.integers(0, 3)),
    arrays(np.float64, 6, elements=st.floats(1e-9, 1e9)),
    st.booleans(),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_finite_rows_give_probabilities(X, y, weights, scale):
    model = FewLabelsClassifier(scale=scale).fit(X[:6], y, sample_weight=weights)
    for chances in (model.predict_proba(X), model.held_out_):
        assert (chances >= 0).all()
        np.testing.assert_allclose(chances.sum(axis=1), 1, rtol=1e-5)


def test_the_approximation_keeps_the_accuracy(monkeypatch):
    X, y = make_circles(1500, noise=0.15, factor=0.5, random_state=0)
    exact = FewLabelsClassifier().fit(X[:500], y[:500])
    for name, value in {"MOST_EXACT": 100, "INDUCING_POINTS": 50, "MOST_IN_A_CELL": 100}.items():
        monkeypatch.setattr(gaussian_process, name, value)
    rough = FewLabelsClassifier().fit(X[:500], y[:500])
    assert len(rough.process_.mean.cells) == 8
    means = [model.posterior(X[500:], X[:1]).mean for model in (exact, rough)]
    assert np.abs(means[0] - means[1]).mean() < 0.05
    held_out = np.mean(rough.held_out_.argmax(axis=1) == y[:500])
    assert held_out == pytest.approx(rough.score(X[500:], y[500:]), abs=0.04)


def test_memory_does_not_grow_with_the_rows_predicted():
    X, y = make_blobs(40_000, 5, centers=2, random_state=0)
    model, peaks = FewLabelsClassifier().fit(X[:200], y[:200]), []
    model.predict_proba(X[:1])
    for count in (5_000, 40_000):
        tracemalloc.start()
        result = model.predict_proba(X[:count])
        peaks.append(tracemalloc.get_traced_memory()[1] - result.nbytes)
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


@pytest.mark.parametrize("most_exact", [20, 3000])
def test_skops_needs_to_trust_the_public_class_only(most_exact, monkeypatch):
    monkeypatch.setattr(gaussian_process, "MOST_EXACT", most_exact)
    X, y = load_wine(return_X_y=True)
    model = FewLabelsClassifier().fit(X[::5], y[::5])
    saved = io.dumps(model)
    types = io.get_untrusted_types(data=saved)
    assert types == ["fewlabels.models.classifier.FewLabelsClassifier"]
    assert (io.loads(saved, trusted=types).predict_proba(X) == model.predict_proba(X)).all()


@pytest.mark.parametrize(("share", "lift"), [(0.03, True), (0.3, False)])
def test_only_a_class_that_is_rare_in_the_pool_is_lifted(share, lift):
    rng = np.random.default_rng(0)
    y = rng.random(3000) < share
    X = rng.normal(size=(3000, 4)) + 1.2 * y[:, None]
    rows = np.concatenate([np.flatnonzero(y)[:20], np.flatnonzero(~y)[:180]])
    model = FewLabelsClassifier(scale=False, pool_map=fit_map(X)).fit(X[rows], y[rows])
    lifted, model.ensemble_ = model.predict_proba(X)[:, 1], replace(model.ensemble_, lifts=None)
    plain = model.predict_proba(X)[:, 1]
    assert (np.sum(lifted > 0.5) > np.sum(plain > 0.5)) == lift
    # A row that is named only by the lift is a toss-up, and no other row's confidence moves.
    moved = (lifted > 0.5) != (plain > 0.5)
    assert (lifted[moved] < 0.501).all()
    np.testing.assert_allclose(lifted[~moved], plain[~moved])


@pytest.mark.parametrize(
    ("width", "columns", "vectors"),
    [(60, [1] * 4 + [0] * 16, [0, 0, 0, 1, 1]), (100, [0] * 4, [0, 0])],
)
def test_a_useless_vector_fades_as_one_or_if_an_embedding_is_left_out(width, columns, vectors):
    rng = np.random.default_rng(0)
    X = np.hstack([rng.normal(size=(500, 4)), rng.normal(size=(500, width)) / 10])
    y = np.sin(2 * X[:, 0]) > X[:, 1]
    model = FewLabelsClassifier(scale=False, pool_map=fit_map(X, [(4, 4 + width)])).fit(
        X[:100], y[:100]
    )
    of_columns, of_vectors = model.ensemble_.viewer.origins
    assert of_columns.tolist() == columns and of_vectors.tolist() == vectors
    assert (
        model.score(X[100:], y[100:])
        > FewLabelsClassifier().fit(X[:100, :4], y[:100]).score(X[100:, :4], y[100:]) - 0.03
    )
