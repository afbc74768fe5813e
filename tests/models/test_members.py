"""Each member's shortcut against the long way round."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax

from fewlabels import FewLabelsClassifier
from fewlabels.models import gaussian_process, kernel
from fewlabels.models.additive import fit_additive
from fewlabels.models.calibration import calibrated, fit_link
from fewlabels.models.distances import manhattan, nearest, squared
from fewlabels.models.gaussian_process import fit_process
from fewlabels.models.stacking import stack
from fewlabels.models.suspects import suspicion
from fewlabels.models.views import Views
from fewlabels.strategies.informative import most_informative


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def problem(rng):
    views = Views(rng.normal(size=(30, 3)), [rng.normal(size=(30, 2))])
    return views, np.eye(3)[rng.integers(3, size=30)] - 1 / 3, rng.uniform(0.5, 2, 30)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 200), st.integers(1, 20), st.booleans())
def test_distances(size, count, ties):
    X, Z = np.split(np.random.default_rng(size).normal(size=(size + 7, 3)), [7])
    X, Z = (X.round(), Z.round()) if ties else (X, Z)
    truth, count = cdist(X, Z, "sqeuclidean"), min(count, size)
    rows, found = nearest(X, Z, count)
    np.testing.assert_allclose(found, np.sort(truth)[:, :count], atol=1e-9)
    np.testing.assert_allclose(found, np.take_along_axis(truth, rows, axis=1), atol=1e-9)
    np.testing.assert_allclose(squared(X, Z), truth, atol=1e-9)
    np.testing.assert_allclose(manhattan(X, Z), cdist(X, Z, "cityblock"))


def test_the_gradient_is_the_likelihoods(problem, rng):
    views, targets, weights = problem

    def loss(logs):
        tried = kernel.read_kernel(logs, 1)
        matrix = tried(views, views) + np.diag(tried.noise / weights)
        fit = np.vdot(targets, np.linalg.solve(matrix, targets))
        return np.sqrt(2) * (len(views) * np.log(fit) + np.linalg.slogdet(matrix)[1]) / 2

    logs = rng.normal(-1, 0.3, 13)
    expected = [(loss(logs + step) - loss(logs - step)) / 2e-5 for step in 1e-5 * np.eye(13)]
    columns, vector = views.columns.astype(np.float32), views.vectors[0].astype(np.float32)
    found = kernel._gradient(
        kernel.read_kernel(logs, 1), columns, [squared(vector, vector)], targets, weights
    )
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_leaving_one_out_equals_refitting(problem, rng):
    views, targets, weights = problem
    fixed = kernel.read_kernel(np.full(13, -1.0), 1)
    held_out = fit_process(fixed, views, targets, weights, rng)[1]
    without = fit_process(fixed, views[1:], targets[1:], weights[1:], rng)[0]
    np.testing.assert_allclose(held_out[:1], without.mean.scores(views[:1]))


def test_the_posterior_foretells_a_new_label(rng):
    X, y = rng.normal(size=(24, 3)), np.arange(24) % 2
    model = FewLabelsClassifier().fit(X[:20], y[:20])
    belief, before = model.posterior(X[20:21], X[21:]), model.posterior(X[21:], X[:1]).mean
    moved = belief.covariance.T / (belief.variance + belief.noise) * ([1, 0] - belief.mean)
    targets, fixed = np.eye(2)[y[:21]] - 0.5, model.process_.kernel
    refitted = fit_process(fixed, model._views(X[:21]), targets, np.ones(21), rng)[0]
    np.testing.assert_allclose(
        before + moved, refitted.mean.scores(model._views(X[21:])) + 0.5, atol=1e-6
    )


def test_the_pic_approximation_is_exact_for_its_own_kernel(problem, rng, monkeypatch):
    views, targets, weights = problem
    for name, value in {"MOST_EXACT": 10, "INDUCING_POINTS": 5, "MOST_IN_A_CELL": 8}.items():
        monkeypatch.setattr(gaussian_process, name, value)
    fixed = kernel.read_kernel(np.full(13, -1.0), 1)
    pic, held_out = fit_process(fixed, views, targets, weights, rng)
    cell, across = pic.mean.tree.cells(views.columns), fixed(views, pic.centres)
    among = fixed(pic.centres, pic.centres) + 1e-4 * fixed.variance * np.eye(5)
    broad = across @ np.linalg.solve(among, across.T)
    matrix = np.where(cell[:, None] == cell, fixed(views, views), broad)
    inverse = np.linalg.inv(matrix + np.diag(fixed.noise / weights))
    assert sorted(np.bincount(cell)) == [7, 7, 8, 8]
    np.testing.assert_allclose(pic.mean.scores(views), matrix @ inverse @ targets, atol=1e-8)
    np.testing.assert_allclose(held_out, targets - inverse @ targets / np.diag(inverse)[:, None])


def test_the_additive_model_recovers_a_line_and_a_bend(rng):
    X = rng.normal(size=(4000, 6)) + 3
    logits = (X[:, 0] - 3) + 2 * (np.abs(X[:, 1] - 3).clip(0, 2) - 1)
    y = rng.random(4000) < expit(logits)
    model, held_out = fit_additive(X, np.zeros(6, int), np.eye(2)[y.astype(int)], np.ones(4000))
    # The best straight line is off by 0.9 on average.
    assert np.abs(model.mean.scores(Views(X, [])) @ [-1, 1] - logits).mean() < 0.2
    assert np.abs(held_out @ [-1, 1] - logits).mean() < 0.2


def test_the_additive_model_does_not_vouch_for_noise(rng):
    X, y = rng.normal(size=(200, 80)), rng.integers(2, size=200)
    held_out = fit_additive(X, np.zeros(80, int), np.eye(2)[y], np.ones(200))[1]
    assert np.mean(held_out.argmax(axis=1) == y) < 0.68


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 1000), st.integers(0, 4))
def test_each_informative_pick_lowers_the_variance_most(seed, waiting):
    rng = np.random.default_rng(seed)
    root, ones = rng.normal(size=(12, 5)), np.ones(12)
    prior, even = root @ root.T, np.full((12, 2), 0.5)

    def left(rows):
        seen = prior[np.ix_(rows, rows)] + np.eye(len(rows))
        after = np.diag(prior - prior[:, rows] @ np.linalg.solve(seen, prior[rows]))
        return after @ np.diag(prior) ** -0.5

    taken = list(range(waiting))
    for row in most_informative(prior.copy(), even, ones, ones, waiting=waiting, n=4):
        assert row == min(set(range(12)) - set(taken), key=lambda other: left([*taken, other]))
        taken.append(row)


def test_stacking_finds_the_member_that_knows(rng):
    scores = rng.normal(0, 0.3, (3, 3000, 2))
    y = (rng.random(3000) < softmax(5 * scores[1], axis=1)[:, 1]).astype(int)
    factors = stack(scores, y, np.ones(3000), np.array([0.5, 0.2, 0.3]))
    assert factors == pytest.approx([0, 5, 0], abs=0.5)


@pytest.mark.parametrize("bend", [lambda z: z / 2, lambda z: 3 * np.arcsinh(2 * z)])
def test_calibration_recovers_the_probabilities_and_keeps_the_order(bend, rng):
    logits = rng.normal(0, 2, (2000, 20))
    truth = softmax(bend(logits - logits.mean(axis=1, keepdims=True)), axis=1)
    y = (truth.cumsum(axis=1) < rng.random((2000, 1))).sum(axis=1)
    found = softmax(calibrated(logits, fit_link(logits, y, np.ones(2000))), axis=1)
    before, after = (np.abs(p - truth).sum(axis=1).mean() for p in (softmax(logits, axis=1), found))
    assert after < min(0.08, before / 3)
    assert (found.argsort(axis=1) == logits.argsort(axis=1)).all()


def test_wrong_labels_are_suspected_and_a_lone_row_is_not(rng):
    truth = np.append(np.arange(150) % 3, 7)
    X, y = 2 * np.eye(8)[truth] + rng.normal(0, 0.3, (151, 8)), truth.copy()
    y[:10] = (y[:10] + 1) % 3
    chance, suggested = suspicion(X, y)
    assert np.flatnonzero(chance > 0.5).tolist() == list(range(10))
    assert (suggested[:10] == truth[:10]).all()
    assert not (suspicion(X, truth).chance > 0.5).any()
