"""Core-set, BADGE and BMDR, each against a slow and obvious computation."""

from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.stats import chisquare

from fewlabels.strategies import badge, batch_program, bmdr, core_set


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("shortlist", [5, 2048])
def test_core_set_is_greedy_k_centre(form, shortlist, monkeypatch, started, rows_and_labels):
    monkeypatch.setattr(core_set, "_SHORTLIST", shortlist)
    X, y = rows_and_labels(300)
    learner = started(form(X), y, strategy="core-set")
    taken = list(range(20))
    for _ in range(30):
        taken.append(cdist(X, X[taken]).min(axis=1).argmax())
    assert set(learner.ask(12)) == set(taken[20:32])
    assert set(learner.ask(30)) == set(taken[20:])


def test_core_set_never_repeats_a_row_among_equal_ones():
    assert (
        len(set(core_set.farthest_first(np.ones((9, 2)), np.arange(1, 9), np.array([0]), 8))) == 8
    )


def test_badge_measures_the_distances_between_whole_gradients(started, rows_and_labels, round_of):
    X, y = rows_and_labels(classes=3)
    learner = started(X, y, strategy="badge")
    chances = learner.predict_proba(X)
    residuals = chances - np.eye(3)[chances.argmax(axis=1)]
    whole = np.array([np.outer(*pair).ravel() for pair in zip(residuals, X, strict=True)])
    gaps = badge.gradients(round_of(learner), np.arange(60)).gaps(slice(None), [3, 7])
    np.testing.assert_allclose(gaps, cdist(whole, whole[[3, 7]]).min(axis=1) ** 2, atol=1e-5)
    assert learner.ask(1) == 20 + np.linalg.norm(whole[20:], axis=1).argmax()


def test_badge_draws_as_k_means_plus_plus_does():
    X = np.array([[6.0], [0], [1], [3], [4.5]])
    points = badge.Gradients(X, np.arange(5), np.ones((5, 1)), X[:, 0] ** 2)
    rng = np.random.default_rng(0)
    counts = Counter(tuple(badge.seed_centres(points, [0], 2, rng)) for _ in range(1500))
    expected = {}
    for first, second in permutations(range(1, 5), 2):
        before, after = (cdist(X, X[rows]).min(axis=1) ** 2 for rows in ([0], [0, first]))
        expected[first, second] = 1500 * before[first] / before.sum() * after[second] / after.sum()
    assert chisquare([counts[pair] for pair in expected], [*expected.values()]).pvalue > 0.001


def test_badge_fills_the_batch_when_every_gradient_is_zero():
    points = badge.Gradients(np.ones((6, 2)), np.arange(6), np.zeros((6, 2)), np.zeros(6))
    assert len(set(badge.seed_centres(points, [], 5, np.random.default_rng(0)))) == 5


def test_the_batch_program_reaches_a_general_solvers_minimum(monkeypatch):
    monkeypatch.setattr(batch_program, "_NEWCOMERS", 4)
    rng = np.random.default_rng(0)
    points, linear = rng.normal(size=(40, 3)), rng.normal(0, 0.3, 40)
    K, start = np.exp(-cdist(points, points, "sqeuclidean") / 3), (np.arange(40) < 5) * 1.0
    found = batch_program.solve(
        linear, start, lambda some: K[np.ix_(some, some)], lambda some, values: K[:, some] @ values
    )
    best = minimize(
        lambda s: (s @ K @ s / 2 + linear @ s, K @ s + linear),
        start,
        jac=True,
        bounds=[(0, 1)] * 40,
        constraints={"type": "eq", "fun": lambda s: s.sum() - 5},
        tol=1e-12,
    )
    assert found.sum() == pytest.approx(5)
    np.testing.assert_allclose(found, best.x, atol=0.005)


def test_bmdrs_objective_is_the_mismatch_of_distributions(started, rows_and_labels, round_of):
    X, y = rows_and_labels(16)
    problem = bmdr.Problem(round_of(started(X, y, 8)), 3, 2.0, 1000)
    K = np.exp(-cdist(X, X, "sqeuclidean") / 4)
    linear = problem.linear(np.arange(16), np.zeros((8, 1)))
    objectives, mismatches = [], []
    for batch in map(list, combinations(range(8, 16), 3)):
        objectives.append(K[np.ix_(batch, batch)].sum() / 2 + linear[batch].sum())
        signs = np.where(np.isin(range(16), [*range(8), *batch]), 1 / 11, -1 / 5)
        mismatches.append(signs @ K @ signs)
    assert np.corrcoef(objectives, mismatches)[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("classes", [2, 3])
def test_bmdrs_classifier_minimises_its_objective(classes, started, rows_and_labels, round_of):
    X, y = rows_and_labels(30, classes)
    problem, batch = bmdr.Problem(round_of(started(X, y, 12)), 3, 2.0, 1000), np.array([14, 20, 25])
    K = np.exp(-cdist(X, X[:12], "sqeuclidean") / 4)

    def objective(tau):
        fit = np.where(y[:12] == classes - 1, 1, -1) - K[:12] @ tau
        f = K[batch] @ tau
        return fit @ fit + 0.1 * tau @ K[:12] @ tau + f @ f + 2 * np.sqrt(f**2 + 1e-10).sum()

    best = minimize(objective, np.zeros(12)).fun
    assert objective(problem.coefficients(batch)[:, -1]) == pytest.approx(best, rel=0.01)


def test_bmdr_goes_where_labels_are_missing_and_its_scores_agree(started, round_of):
    X = np.random.default_rng(0).normal(size=(90, 2)) + np.repeat([[0, 0], [9, 0], [0, 9]], 30, 0)
    learner = started(X, np.arange(90) % 2, 20, strategy="bmdr")
    scores = bmdr.scores(round_of(learner), np.arange(90), bandwidth=None, balance=1000, batch=6)
    assert np.bincount(learner.ask(6) // 30).tolist() == [0, 3, 3]
    assert scores[:30].max() < scores[30:].min()
