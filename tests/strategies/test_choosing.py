from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare, entropy

from fewlabels.strategies import uncertainty
from fewlabels.strategies.choosing import draw, highest

NUMBERS = st.lists(st.floats(-1e4, 1e4), min_size=1, max_size=20)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(NUMBERS, st.integers(1, 25))
def test_highest_agrees_with_sorting(scores, n):
    found = highest(np.array(scores), n, np.random.default_rng(0))
    assert len(set(found)) == len(found)
    assert [scores[place] for place in found] == sorted(scores, reverse=True)[:n]


def test_ties_are_broken_evenly():
    rng = np.random.default_rng(0)
    counts = np.bincount([highest(np.array([1, 1, 1, 0]), 1, rng)[0] for _ in range(900)])
    assert len(counts) == 3
    assert chisquare(counts).pvalue > 0.001


@settings(derandomize=True, max_examples=50, deadline=None)
@given(NUMBERS, st.integers(1, 25))
def test_a_draws_chance_is_its_share_of_what_was_left(log_odds, n):
    left = dict(enumerate(log_odds))
    for place, chance in zip(*draw(np.array(log_odds), n, np.random.default_rng(0)), strict=True):
        top = max(left.values())
        total = sum(np.exp(value - top) for value in left.values())
        assert chance == pytest.approx(np.exp(left.pop(place) - top) / total)


def test_ordered_pairs_come_up_as_often_as_their_chances_say():
    rng, counts, chances = np.random.default_rng(0), Counter(), {}
    for _ in range(3000):
        drawn, steps = draw(np.log([1.0, 2, 3, 6]), 2, rng)
        counts[*drawn] += 1
        chances[*drawn] = steps.prod()
    pairs = list(permutations(range(4), 2))
    assert chisquare([counts[p] for p in pairs], [3000 * chances[p] for p in pairs]).pvalue > 0.001


@pytest.mark.parametrize("classes", [2, 5])
def test_uncertainties_match_their_definitions(classes):
    chances = np.random.default_rng(0).dirichlet(np.ones(classes), 30)
    chances[0] = np.eye(classes)[0]
    ordered = np.sort(chances)
    np.testing.assert_allclose(uncertainty.margin(chances), 1 - ordered[:, -1] + ordered[:, -2])
    np.testing.assert_allclose(uncertainty.least_confident(chances), 1 - ordered[:, -1])
    np.testing.assert_allclose(uncertainty.entropy(chances), entropy(chances, axis=1))
