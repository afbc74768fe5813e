import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from scipy.stats import entropy, spearmanr
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewlabels.strategies import committee, curvature, expected_error, logistic_update

EVERYTHING = {"tried": 1000, "labels": 1000, "judged": 1000}
EXACT = LogisticRegression(solver="newton-cholesky", tol=1e-8)


def by_refitting(model, X, y, labeled, rows):
    chances, scores = clone(model).fit(X[:labeled], y[:labeled]).predict_proba(X), []
    for row in rows:
        others = [other for other in range(labeled, len(y)) if other != row]
        after = [
            clone(model)
            .fit(X[[*range(labeled), row]], [*y[:labeled], label])
            .predict_proba(X[others])
            for label in range(chances.shape[1])
        ]
        scores.append(-chances[row] @ entropy(after, axis=2).mean(axis=1))
    return np.array(scores)


def test_any_model_is_refitted_exactly(started, rows_and_labels, round_of):
    X, y = rows_and_labels(30, 3)
    rows, learner = np.arange(17, 30), started(X, y, model=GaussianNB(), strategy="expected-error")
    slow = by_refitting(GaussianNB(), X, y, 20, rows)
    np.testing.assert_allclose(expected_error.scores(round_of(learner), rows, **EVERYTHING), slow)
    assert set(learner.ask(3)) == set(20 + np.argsort(-slow[3:])[:3])


@pytest.mark.parametrize(("classes", "width"), [(2, 4), (3, 4), (2, 600)])
def test_logistic_updates_come_close_to_refits(classes, width, started, rows_and_labels, round_of):
    X, y = rows_and_labels(100, classes, width)
    model = EXACT
    if width > 100:
        X, model = sparse.csr_matrix(X * (X > 1.5) / 4), LogisticRegression(tol=1e-8)
    rows = np.arange(55, 75)
    fast = expected_error.scores(round_of(started(X, y, 60, model=model)), rows, **EVERYTHING)
    slow = by_refitting(model, X, y, 60, rows)
    assert spearmanr(fast, slow).statistic > 0.85
    assert np.abs(fast - slow).max() < 0.25 * np.ptp(slow)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_new_rows_equation_is_solved_for_confident_wrong_models(classes):
    rng, free = np.random.default_rng(0), 1 if classes == 2 else classes
    logits, roots = rng.normal(0, 8, (200, free)), rng.normal(size=(200, free, free))
    spread = roots @ roots.transpose(0, 2, 1) * 10 ** rng.uniform(-2, 2.5, (200, 1, 1))
    pulls = logistic_update._pulls(logits, spread, np.tile(np.arange(classes), (200, 1)), 2.0)
    after = logistic_update._probabilities(logits[:, None] + pulls @ spread)
    np.testing.assert_allclose(pulls, 2 * (np.eye(classes)[:, -free:] - after), atol=0.01)


def test_only_ridge_logistic_regression_is_updated():
    assert logistic_update.can_update(make_pipeline(StandardScaler(), LogisticRegression()))
    assert not logistic_update.can_update(LogisticRegression(l1_ratio=1, solver="saga"))
    assert not logistic_update.can_update(LogisticRegression(class_weight="balanced"))


def test_a_pipelines_last_step_is_updated_on_the_rows_it_gets(started, rows_and_labels, round_of):
    X, y = rows_and_labels()
    piped = started(9 * X, y, model=make_pipeline(StandardScaler(), EXACT))
    plain = started(StandardScaler().fit(X[:20]).transform(X), y, model=EXACT)
    one, other = (
        expected_error.scores(round_of(learner), np.arange(60), **EVERYTHING)
        for learner in (piped, plain)
    )
    np.testing.assert_allclose(one, other, atol=1e-5)


def test_the_default_model_is_conditioned_on_each_label(started, rows_and_labels, round_of):
    X, y = rows_and_labels(40, 3)
    round = round_of(started(X, y, model=None))
    belief = round.model.estimator.posterior(X[20:], X[20:])
    slow = []
    for row, chances in enumerate(round.probabilities(round.candidates)):
        gain = belief.covariance[row] / (belief.variance[row] + belief.noise)
        means = [belief.mean + np.outer(gain, target - belief.mean[row]) for target in np.eye(3)]
        after = entropy(softmax(belief.sharpness * np.array(means), axis=2), axis=2)
        slow.append(-chances @ np.delete(after, row, axis=1).mean(axis=1))
    fast = expected_error.scores(round, round.candidates, **EVERYTHING)
    np.testing.assert_allclose(fast, slow, atol=1e-4)


def test_rows_not_tried_take_a_neighbours_score(started, rows_and_labels, round_of):
    round = round_of(started(*rows_and_labels(), model=GaussianNB()))
    scores = expected_error.scores(round, np.arange(60), **EVERYTHING | {"tried": 5})
    assert scores.shape == (60,)
    assert len(set(scores)) == 5


def test_kronecker_sums_and_forms_match_their_definitions():
    rng = np.random.default_rng(0)
    X, W = rng.normal(size=(7, 4)), curvature.label_covariance(rng.dirichlet(np.ones(3), 7))
    total = sum(np.kron(w, np.outer(x, x)) for w, x in zip(W, X, strict=True))
    np.testing.assert_allclose(curvature.kronecker_sum(W, X), total)
    lift = np.kron(np.eye(3), X[2])
    np.testing.assert_allclose(curvature.along_rows(total, X)[1][2], lift @ total @ lift.T)


def test_the_committees_score_is_the_entropy_of_its_votes(started, rows_and_labels, round_of):
    X, y = rows_and_labels(classes=3)
    learner = started(X, y, 40, model=GaussianNB())
    samples = round_of(learner).rng.integers(40, size=(7, 40))
    votes = np.array([GaussianNB().fit(X[rows], y[rows]).predict(X) for rows in samples])
    slow = [entropy(np.bincount(column)) for column in votes.T]
    fast = committee.scores(round_of(learner), np.arange(60), members=7, of="model")
    np.testing.assert_allclose(fast, slow)


def test_a_committee_of_trees_disagrees_only_near_the_boundary(started):
    X = np.r_[np.linspace(0, 1, 20), np.linspace(0.001, 0.999, 100)][:, None]
    rows = started(X, (X[:, 0] > 0.5) * 1, strategy="committee").ask(3)
    assert np.abs(X[rows] - 0.5).max() < 0.1
