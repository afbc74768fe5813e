import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom, binomtest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, precision_score, recall_score

from fewlabels import Learner
from fewlabels.estimates import confusion
from fewlabels.estimates.audit import Audit
from fewlabels.estimates.proportions import labels_for_width, proportion, wilson
from fewlabels.estimates.shares import Count, plain_shares, shares


def plain_audit(truth, probabilities):
    return Audit(
        truth, np.ones(len(truth), int), probabilities, probabilities, np.zeros(len(truth))
    )


def pool_of(rng, rows, classes, sureness):
    """Calibrated probabilities, and classes drawn from them."""
    probabilities = rng.dirichlet(np.full(classes, 1 / sureness), rows)
    return probabilities, (probabilities.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1)


def audited_shares(probabilities, truth, n):
    audit = plain_audit(truth[:n], probabilities[:n])
    labeled = np.bincount(truth[:n], minlength=probabilities.shape[1])
    count = Count(labeled, len(truth) - n, probabilities[n:])
    return shares(audit, probabilities[:n], count), plain_shares(audit)


def test_wilson_matches_scipy():
    for hits in (0, 1, 17, 40):
        expected = binomtest(hits, 40).proportion_ci(method="wilson")
        assert wilson(hits, 40) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("n", [5, 20, 60, 300])
def test_exact_coverage_of_a_proportion(n):
    hits, rates = np.arange(n + 1), np.linspace(0.0005, 0.9995, 1000)[:, None]
    _, low, high = proportion(hits, n - hits)
    coverage = (binom.pmf(hits, n, rates) * ((low <= rates) & (rates <= high))).sum(axis=1)
    assert coverage.mean() > 0.95
    assert coverage.min() > 0.91


def test_the_labels_for_a_width_give_that_width():
    n = labels_for_width(0.8, 10_000, 0.06)
    assert np.ptp(wilson(0.8 * n, n)) == pytest.approx(0.06, abs=1e-4)


def test_values_match_scikit_learn():
    probabilities, truth = pool_of(np.random.default_rng(0), 200, 4, 5)
    audit, guesses = plain_audit(truth, probabilities), probabilities.argmax(axis=1)
    for ours, theirs in [(confusion.precision, precision_score), (confusion.recall, recall_score)]:
        expected = theirs(truth, guesses, average=None)
        assert confusion.either_way(audit, ours)[0] == pytest.approx(expected)
    f1 = confusion.either_way(audit, lambda table: confusion.macro_f1(table, np.ones(4, bool)))
    assert f1[0] == pytest.approx(f1_score(truth, guesses, average="macro"))
    cells = confusion.either_way(audit, confusion.cells)[0]
    assert cells[1, 2] == pytest.approx(np.mean((truth == 1) & (guesses == 2)))


@pytest.mark.parametrize("model", ["calibrated", "blind to a class", "useless"])
@pytest.mark.parametrize(("classes", "n"), [(2, 20), (2, 60), (8, 60)])
def test_shares_hold(model, classes, n):
    rng, held = np.random.default_rng(0), []
    for _ in range(300):
        probabilities, truth = pool_of(rng, 1000, classes, 8 * classes)
        if model == "useless":
            probabilities = rng.permutation(probabilities)
        elif model == "blind to a class":
            truth[rng.random(1000) < 0.1] = 0
        (_, low, high), _ = audited_shares(probabilities, truth, n)
        true = np.bincount(truth, minlength=classes) / 1000
        held.append((low <= true) & (true <= high))
    # A true 94% falls below 90% in 300 runs about twice in a thousand.
    assert np.mean(held, axis=0).min() >= 0.9


def test_a_good_model_is_worth_twice_the_labels():
    rng, ours, plain = np.random.default_rng(0), [], []
    for _ in range(100):
        probabilities, truth = pool_of(rng, 3000, 2, 10)
        ours.append(np.ptp(audited_shares(probabilities, truth, 60)[0][1:, 0]))
        plain.append(np.ptp(wilson(truth[:120].sum(), 120)))
    assert np.mean(ours) < np.mean(plain)


def test_scoring_few_rows_of_the_pool_widens_the_shares():
    probabilities, truth = pool_of(np.random.default_rng(0), 20_000, 2, 50)
    audit, labeled = plain_audit(truth[:500], probabilities[:500]), np.bincount(truth[:500])
    few, all_ = (
        np.ptp(shares(audit, probabilities[:500], Count(labeled, 19_500, scored))[1:, 0])
        for scored in (probabilities[500:1500], probabilities[500:])
    )
    assert few > 1.5 * all_


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 30), st.integers(1, 6), st.floats(0, 0.8))
def test_intervals_are_ordered_and_shares_never_wider_than_the_audits(seed, n, classes, unknown):
    rng = np.random.default_rng(seed)
    held_out, kept_in, rest = rng.dirichlet(np.full(classes, 0.3), (3, n))
    truth = np.where(rng.random(n) < unknown, -1, rng.integers(classes, size=n))
    rows = np.where(truth < 0, 1, rng.geometric(0.8, n))
    audit = Audit(truth, rows, held_out, kept_in, 1.0 * (rows > 1))
    labeled = np.bincount(truth[truth >= 0], minlength=classes)
    found = shares(audit, kept_in, Count(labeled, 100 * n, rest))
    assert (found[2] - found[1] <= np.ptp(plain_shares(audit)[1:], axis=0) + 1e-12).all()
    assert found[0].sum() == pytest.approx(1)
    figures = [confusion.accuracy, confusion.precision, confusion.recall, confusion.cells]
    figures.append(lambda table: confusion.macro_f1(table, labeled > 0))
    for value, low, high in [found, *(confusion.either_way(audit, f) for f in figures)]:
        assert np.all((low >= 0) & (low <= value) & (value <= high) & (high <= 1))


def test_intervals_hold_through_the_loop_under_margin_sampling():
    X, y = make_classification(6000, 6, n_informative=4, n_classes=3, random_state=0)
    runs, held, errors = 60, [], []
    for seed in range(runs):
        pool, test = np.split(np.random.default_rng(seed).permutation(6000), [1000])
        learner = Learner(X[pool], LogisticRegression(), "margin", seed=seed)
        for _ in range(4):
            rows = learner.ask(50)
            learner.tell(rows, y[pool][rows])
        figures, guesses = learner.assess(), learner.predict(X[test])
        pairs = [
            (figures.accuracy, np.mean(guesses == y[test])),
            (figures.macro_f1, f1_score(y[test], guesses, average="macro")),
            (figures.prevalence[0], np.mean(y[pool] == 0)),
            (figures.recall[0], np.mean(guesses[y[test] == 0] == 0)),
        ]
        held.append([estimate.low <= truth <= estimate.high for estimate, truth in pairs])
        errors.append([estimate.value - truth for estimate, truth in pairs])
    # At a true 95%, 8 or more misses in 60 runs have a chance of 1%.
    assert (np.sum(held, axis=0) > runs - 8).all()
    assert (np.abs(np.mean(errors, axis=0)) < 3 * np.std(errors, axis=0) / np.sqrt(runs)).all()
