from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewlabels.errors import InputError
from fewlabels.estimates.importance import (
    hoeffding_bound,
    lure_weights,
    normalised_variance,
    optimal_chances,
    weighted_risk,
)

LOSSES = np.array([0.1, 0.0, 0.9, 0.4, 2.0])
CHANCES = np.array([0.1, 0.15, 0.2, 0.25, 0.3])
RATIOS = 1 / (5 * CHANCES)


def variance(chances):
    return np.mean((LOSSES - LOSSES.mean()) ** 2 / (5 * chances))


def test_the_weighted_risk_is_unbiased_over_all_samples():
    samples = [list(rows) for rows in product(range(5), repeat=3)]
    mean = sum(CHANCES[rows].prod() * weighted_risk(LOSSES[rows], RATIOS[rows]) for rows in samples)
    assert mean == pytest.approx(LOSSES.mean())


def test_the_variance_is_that_of_the_self_normalised_risk():
    samples = np.random.default_rng(0).choice(5, (2000, 300), p=CHANCES)
    risks = [weighted_risk(LOSSES[rows], 7 * RATIOS[rows], normalise=True) for rows in samples]
    estimates = [normalised_variance(LOSSES[rows], 7 * RATIOS[rows]) for rows in samples[:200]]
    assert 300 * np.var(risks) == pytest.approx(variance(CHANCES), rel=4 * np.sqrt(2 / 2000))
    assert np.mean(estimates) == pytest.approx(variance(CHANCES), rel=0.02)


@pytest.mark.parametrize("ratios", [RATIOS, np.ones(5)], ids=["unbiased", "biased"])
@pytest.mark.parametrize("error", [0.01, 0.15, 0.3, 0.5])
def test_the_bound_holds_with_and_without_bias(ratios, error):
    terms = ratios * LOSSES
    risks = terms[np.random.default_rng(0).choice(5, (4000, 100), p=CHANCES)].mean(axis=1)
    bias = LOSSES.mean() - CHANCES @ terms
    bound = hoeffding_bound(100, error, width=np.ptp(terms), bias=bias)
    assert np.mean(np.abs(risks - LOSSES.mean()) >= error) <= bound
    assert bound < 0.05 or error < 0.5


def test_no_distribution_has_less_variance_than_the_optimal_one():
    least = variance(optimal_chances(LOSSES))
    assert least == pytest.approx(np.abs(LOSSES - LOSSES.mean()).mean() ** 2)
    assert least < min(map(variance, np.random.default_rng(0).dirichlet(np.ones(5), 500)))


def test_optimal_chances_follow_the_population_when_losses_are_equal():
    np.testing.assert_allclose(optimal_chances([0.3, 0.3], [1, 3]), [0.25, 0.75])


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.lists(st.floats(0.05, 5), min_size=5, max_size=5), st.integers(1, 5))
def test_lure_is_unbiased_even_if_chances_depend_on_earlier_draws(odds, drawn):
    mean = 0
    for rows in permutations(range(5), drawn):
        left, chances = np.array(odds), []
        for row in rows:
            chances.append(left[row] / left.sum())
            left[row] = 0
            left **= 1 + LOSSES[row] / 4
        mean += np.prod(chances) * weighted_risk(LOSSES[list(rows)], lure_weights(chances, 5))
    assert mean == pytest.approx(LOSSES.mean())


def test_lure_weights_are_one_for_uniform_draws_and_for_a_whole_pool():
    np.testing.assert_allclose(lure_weights([1 / 9, 1 / 8, 1 / 7], 9), 1)
    np.testing.assert_allclose(lure_weights([0.9, 0.2, 1], 3), 1)


@pytest.mark.parametrize(
    "call",
    [
        lambda: lure_weights([None, None], 5),
        lambda: lure_weights([0.5, 0.0], 5),
        lambda: lure_weights([0.5, 0.5, 0.5], 2),
        lambda: weighted_risk([1, 2], [1]),
        lambda: weighted_risk([], []),
        lambda: hoeffding_bound(0, 0.1, width=1),
    ],
)
def test_unusable_input_is_refused(call):
    with pytest.raises(InputError):
        call()
