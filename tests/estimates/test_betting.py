from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewlabels.estimates import strata as stratified
from fewlabels.estimates.betting import Bets, Checks, error_bounds, error_estimate


def checked(doubts, wrong, n, seed, batch=50):
    rng, strata = np.random.default_rng(seed), stratified.stratify(doubts)
    sizes = np.bincount(strata)
    means = np.bincount(strata, doubts) / sizes
    queues = [list(rng.permutation(wrong[strata == k])) for k in range(len(sizes))]
    drawn, plans, found = [], [], []
    while len(drawn) < n:
        counts = np.bincount(np.array(drawn, int), minlength=len(sizes))
        errors = np.bincount(np.array(drawn, int), found, len(sizes))
        plan = stratified.plan(sizes, means, counts, errors, len(drawn))
        draws = stratified.draws(sizes - counts, plan.weights, rng)
        for _, (stratum, _) in zip(range(min(batch, n - len(drawn))), draws, strict=False):
            drawn.append(stratum)
            plans.append(plan)
            found.append(queues[stratum].pop())
    risks, weights = np.array(plans).swapaxes(0, 1)
    return Checks(sizes, np.array(drawn), risks, weights, np.array(found, float))


def population(seed=0, rows=2000):
    rng = np.random.default_rng(seed)
    doubts = rng.beta(0.2, 1.8, rows) / 1.5
    return doubts, rng.random(rows) < doubts


@pytest.mark.parametrize("on_errors", [True, False])
def test_wealth_at_the_true_count_has_mean_one(on_errors):
    """Exactly, over every order in which five rows can be drawn."""
    strata, wrong = np.array([0, 0, 0, 1, 1]), np.array([0, 1, 0, 1, 0.0])
    risks, weights = np.tile([0.02, 0.7], (4, 1)), np.tile([1.0, 3.0], (4, 1))
    total = 0
    for order in map(list, permutations(range(5), 4)):
        checks = Checks(np.array([3, 2]), strata[order], risks, weights, wrong[order])
        wealth = Bets(checks, on_errors=on_errors).wealth(2 if on_errors else 3)
        total += checks.own(checks.chances).prod() * wealth
    assert total == pytest.approx(np.ones(4))


@pytest.mark.parametrize("error_model", ["good", "useless", "reversed"])
def test_bounds_hold_at_the_most_flattering_stop(error_model):
    doubts, wrong = population()
    if error_model == "useless":
        doubts = np.random.default_rng(1).permutation(doubts)
    elif error_model == "reversed":
        doubts = np.sort(doubts)[::-1][np.argsort(np.argsort(doubts))]
    # About 3% of runs miss, and it takes some 500 to tell that from 5%.
    runs = [checked(doubts, wrong, 300, seed) for seed in range(500)]
    # The bounds only ever tighten, so the last ones are the most flattering of all.
    least, most = np.array([error_bounds(checks) for checks in runs]).T
    assert np.mean((least <= wrong.sum()) & (wrong.sum() <= most)) >= 0.95
    estimates = [error_estimate(checks) for checks in runs]
    assert abs(np.mean(estimates) - wrong.sum()) < 3 * np.std(estimates) / np.sqrt(len(runs))


def test_a_good_error_model_narrows_the_bounds():
    doubts, wrong = population()
    favoured, uniform = (
        np.mean([np.ptp(error_bounds(checked(given, wrong, 300, seed))) for seed in range(30)])
        for given in (doubts, np.full(len(doubts), doubts.mean()))
    )
    assert favoured < 0.9 * uniform


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=40),
    st.integers(0, 100),
)
def test_bounds_are_ordered_and_only_widen_with_skips(rows, seed):
    doubts, wrong = map(np.array, zip(*rows, strict=True))
    assert error_bounds(checked(doubts, wrong, len(rows), seed)) == (wrong.sum(), wrong.sum())
    checks = checked(doubts, wrong, 1 + seed % len(rows), seed, batch=7)
    skipped = np.where(np.arange(len(checks.wrong)) % 3, checks.wrong, np.nan)
    fewer = Checks(checks.sizes, checks.strata, checks.risks, checks.weights, skipped)
    for on_errors in (True, False):
        assert Bets(fewer, on_errors=on_errors).most() >= Bets(checks, on_errors=on_errors).most()
    least, most = error_bounds(checks)
    assert checks.wrong.sum() <= least <= most <= len(rows)
