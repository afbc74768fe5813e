"""Algorithm 1, the tempered scheme, UPAL and SWAL."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax
from scipy.stats import chisquare, entropy
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from fewlabels import Learner
from fewlabels.errors import InputError
from fewlabels.estimates.importance import lure_weights
from fewlabels.strategies import swal
from fewlabels.strategies.zhan import fitted_temperature

RANDOMISED = {
    "zhan": {"strategy": "entropy", "debias": {"temperature": 3}},
    "tempered": {"strategy": "margin", "debias": "tempered"},
    "upal": {"strategy": "upal"},
    "swal-prop": {"strategy": "swal-prop"},
    "swal-corb": {"strategy": "swal-corb"},
    "random": {"strategy": "random"},
}


def label(learner, y, n):
    rows = learner.ask(n)
    learner.tell(rows, y[rows])


def draws_of(learner):
    return [draw for past in learner.state.history.rounds for draw in past.draws]


@pytest.mark.parametrize("seed", [0, 1])
def test_the_temperature_minimises_equation_19_whatever_p_is(seed):
    rng = np.random.default_rng(seed)
    scores, P = rng.random(40), rng.dirichlet(np.ones(40))
    losses = np.exp(2 * scores + rng.normal(size=40)) / 9

    def equation_19(unknowns):
        q = softmax(unknowns[0] * scores)
        Q = q * P / (q @ P)
        return ((np.log(Q) - np.log(np.abs(losses - 1e-3) * P) - unknowns[1]) ** 2).sum()

    best = minimize(equation_19, [1, 0]).x[0]
    assert fitted_temperature(scores, losses) == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize("scores", [[3, 2, 1], [0.1, 0.1, 0.1], [0, 0, 0], [1, 2]])
def test_the_temperature_is_zero_without_a_positive_slope(scores):
    assert fitted_temperature(np.array(scores), np.arange(1, len(scores) + 1)) == 0


@pytest.mark.parametrize(
    "options",
    [{}, {"density": "naive-bayes", "scale": "supplement"}, {"cap": 1.5, "scale": "pool"}],
    ids=["raw", "authors", "capped"],
)
@pytest.mark.parametrize("classes", [2, 3])
def test_algorithm_1_step_by_step(options, classes, started, rows_and_labels):
    X, y = rows_and_labels(80, classes)
    learner = started(X, y, strategy="entropy", debias=options)
    factor = {
        None: lambda weights: 1,
        "supplement": lambda weights: 80 / (80 - len(weights)),
        "pool": lambda weights: 80 / weights.sum(),
    }[options.get("scale")]
    known, weights, temperature = np.arange(20), np.ones(20), None
    for _ in range(3):
        weights = weights * factor(weights)
        np.testing.assert_allclose(learner.state.training.weights, weights, rtol=1e-3)
        chances = LogisticRegression(tol=1e-8).fit(X[known], y[known], weights).predict_proba(X)
        scores, losses = entropy(chances, axis=1), -np.log(chances[range(80), y])
        if temperature is None:
            temperature = np.polyfit(scores[known], np.log(abs(losses[known] - 1e-3)), 1)[0]
        label(learner, y, 6)
        size = weights.sum() ** 2 / (weights**2).sum()
        noted = {"temperature": temperature, "effective_size": size}
        assert learner.rounds[-1] == pytest.approx(noted, rel=1e-3)
        first, odds = draws_of(learner)[-6], np.exp(temperature * scores)
        assert first.chance == pytest.approx(odds[first.row] / np.delete(odds, known).sum(), 1e-3)
        known, P = np.array(sorted(learner.labels)), np.full(80, 1 / 80)
        temperature = np.polyfit(scores[known], np.log(abs(losses[known] - 1e-3)), 1)[0]
        if "density" in options:
            P = np.exp(GaussianNB().fit(X[known], y[known]).predict_joint_log_proba(X)).sum(axis=1)
        odds = np.exp(temperature * scores)
        weights = np.minimum(odds @ P / P.sum() / odds[known], options.get("cap", np.inf))


def test_shifting_and_stretching_scores_changes_nothing(started, rows_and_labels):
    X, y = rows_and_labels()
    one, other = (
        started(X, y, strategy=strategy, debias="zhan")
        for strategy in (
            "entropy",
            lambda model, X: 50 * entropy(model.predict_proba(X), axis=1) - 9,
        )
    )
    for learner in (one, other, one, other):
        label(learner, y, 5)
    assert one.labels == other.labels
    np.testing.assert_allclose(one.state.training.weights, other.state.training.weights, rtol=1e-4)


def test_ranked_batches_are_the_base_strategys_and_have_no_chances(started, rows_and_labels):
    X, y = rows_and_labels()
    learner = started(X, y, strategy="entropy", debias={"draw": "top"})
    assert set(learner.ask(5)) == set(started(X, y, strategy="entropy").ask(5))
    assert {draw.chance for draw in draws_of(learner)} == {None}


@pytest.mark.parametrize("name", RANDOMISED)
def test_recorded_chances_are_the_observed_frequencies(name, started, rows_and_labels, round_of):
    X, y = rows_and_labels(22)
    learner = started(X, y, 14, **RANDOMISED[name])
    label(learner, y, 2)
    round, chances, counts = round_of(learner), np.zeros(22), np.zeros(22)
    for _ in range(600):
        picks = round.strategy.pick(round, 1)
        counts[picks.rows[0]] += 1
        chances[picks.rows[0]] = picks.chances[0]
    assert chances.sum() == pytest.approx(1, abs=0.01)
    seen = counts > 0
    assert chisquare(counts[seen], 600 * chances[seen] / chances.sum()).pvalue > 0.001


def test_tempered_weights_are_a_power_of_lures(started, rows_and_labels):
    X, y = rows_and_labels()
    learner = started(X, y, strategy="margin", debias="tempered")
    label(learner, y, 5)
    label(learner, y, 7)
    rows = [*range(20), *(draw.row for draw in draws_of(learner))]
    chances = [*1 / np.arange(60, 40, -1), *(draw.chance for draw in draws_of(learner))]
    weights = np.sqrt(lure_weights(chances, 60))[np.argsort(rows)]
    np.testing.assert_allclose(learner.state.training.weights, weights / weights.mean())


def test_upal_follows_its_formulas(started, rows_and_labels):
    X, y = rows_and_labels()
    learner = started(X, y, strategy="upal")
    totals, count = 60.0 * (np.arange(60) < 20), 20
    for number in (1, 2, 3):
        entropies, least = entropy(learner.predict_proba(X), axis=1), 1 / (60 * number)
        chances = least + (1 - 60 * least) * entropies / entropies.sum()
        label(learner, y, 6)
        for draw in learner.state.history.rounds[-1].draws:
            assert draw.chance == pytest.approx(chances[draw.row])
            totals[draw.row] += 1 / draw.chance
            count += 1
        np.testing.assert_allclose(learner.state.training.weights, totals[totals > 0] / count)
    assert count > 20 + 18 == len(learner.labels)


def test_swal_weights_follow_the_running_update(started, rows_and_labels):
    X, y = rows_and_labels(45)
    learner = started(X, y, strategy="swal-prop")
    for _ in range(3):
        label(learner, y, 7)
    weights, count = 45 / 20 * (np.arange(45) < 20), 20
    for past in learner.state.history.rounds:
        target, count = (weights > 0) * 1.0, count + len(past.draws)
        for draw in past.draws:
            target[draw.row] += 1 / (len(past.draws) * draw.chance)
        weights += len(past.draws) / count * (target - weights)
    assert len(learner.rounds) > 3
    np.testing.assert_allclose(learner.state.training.weights, weights[weights > 0])


def test_swal_weights_average_one_on_every_row(started, rows_and_labels, round_of):
    X, y = rows_and_labels(16)
    round = round_of(started(X, y, 10, strategy="swal-prop"))
    weights = np.zeros((1500, 16))
    for line in weights:
        picks = round.strategy.pick(round, 3)
        later = replace(round, labeled=np.union1d(round.labeled, picks.rows), earlier=[picks])
        line[later.labeled] = later.training_weights
    # A row is initial with chance 10/16, and otherwise a candidate.
    means = 10 / 16 * weights[:, :10].mean() + 6 / 16 * weights[:, 10:].mean(axis=0)
    np.testing.assert_array_less(
        abs(means - 1), 4 * 6 / 16 * weights[:, 10:].std(0) / np.sqrt(1500)
    )


@pytest.mark.parametrize("variant", ["prop", "cora", "corb"])
def test_swal_scores_for_two_classes(variant, started, rows_and_labels, round_of):
    X, y = rows_and_labels()
    learner = started(X, y, strategy="swal-prop")
    p, Z = learner.predict_proba(X)[:, 1], np.column_stack([np.ones(60), X])
    v = p * (1 - p)
    G = np.linalg.inv((Z.T * v) @ Z / 60 + np.diag([0, 1, 1, 1, 1]) / 60)
    squares = {
        "prop": p * np.log(p) ** 2 + (1 - p) * np.log(1 - p) ** 2,
        "cora": v * np.diag(Z @ G @ Z.T),
        "corb": v * np.diag(Z @ G @ (Z.T * v**2) @ Z @ G @ Z.T),
    }[variant]
    found = swal.sampling_scores(round_of(learner), variant)
    np.testing.assert_allclose(found / found.sum(), squares**0.5 / (squares**0.5).sum(), rtol=1e-4)


def test_swal_scores_for_three_classes(started, rows_and_labels, round_of):
    X, y = rows_and_labels(classes=3)
    learner = started(X, y, strategy="swal-corb")
    W = [np.diag(p) - np.outer(p, p) for p in learner.predict_proba(X)]
    outers = [np.outer([1, *x], [1, *x]) for x in X]
    F = np.array([np.kron(w, outer) for w, outer in zip(W, outers, strict=True)])
    M = np.mean([np.kron(w @ w, outer) for w, outer in zip(W, outers, strict=True)], axis=0)
    G = np.linalg.pinv(F.mean(axis=0) + 2 / 60 * np.diag([0, 1, 1, 1, 1] * 3), 1e-10)
    found = swal.sampling_scores(round_of(learner), "corb")
    np.testing.assert_allclose(found**2, np.trace(G @ M @ G @ F, axis1=1, axis2=2), rtol=1e-4)


@pytest.mark.parametrize("name", ["zhan", "tempered", "upal", "swal-prop"])
def test_a_model_without_weights_is_refused_before_any_label(name, rows_and_labels):
    learner = Learner(rows_and_labels()[0], KNeighborsClassifier(), **RANDOMISED[name])
    with pytest.raises(InputError, match=r"KNeighborsClassifier\.fit takes no sample_weight"):
        learner.ask(5)
