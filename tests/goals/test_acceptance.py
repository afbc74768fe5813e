"""The proof behind the goal `right`, on arrays."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewlabels.estimates.acceptance import Evidence, check_rate, most_errors, tolerated_errors
from fewlabels.estimates.planning import Outlook, cheapest


def ever_fails(wrong, checks, allowed, tolerated):
    """Whether the bound is too low at any time, as people do the checks and then the ranking."""
    done = np.zeros(len(wrong), bool)
    for row in [*np.flatnonzero(checks), *np.flatnonzero(~checks)]:
        done[row] = True
        evidence = Evidence(checks, wrong & done, ~wrong & done, ~done)
        if most_errors(evidence, allowed, tolerated) < (wrong & ~done).sum():
            return True
    return False


@settings(derandomize=True, max_examples=12, deadline=None)
@given(st.lists(st.booleans(), min_size=8, max_size=8), st.integers(0, 3), st.integers(0, 2))
def test_over_every_toss_of_the_coins_it_fails_with_at_most_the_risk(wrong, allowed, tolerated):
    rate, wrong = float(check_rate(allowed, np.array(tolerated), 0.1)), np.array(wrong)
    tosses = np.array(list(product([False, True], repeat=len(wrong))))
    chances = np.where(tosses, rate, 1 - rate).prod(axis=1)
    fails = [ever_fails(wrong, checks, allowed, tolerated) for checks in tosses]
    assert chances @ fails <= 0.1 + 1e-12


def test_with_errors_enough_the_risk_is_used_in_full():
    rate, wrong = float(check_rate(2, np.array(1), 0.1)), np.ones(8, bool)
    tosses = np.array(list(product([False, True], repeat=8)))
    chances = np.where(tosses, rate, 1 - rate).prod(axis=1)
    assert chances @ [ever_fails(wrong, checks, 2, 1) for checks in tosses] == pytest.approx(0.1)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(0, 100_000), st.integers(0, 2_000), st.floats(1e-5, 0.05))
def test_a_planned_rate_tolerates_the_planned_errors(allowed, tolerated, risk):
    rate = float(check_rate(allowed, np.array(tolerated), risk))
    assert tolerated_errors(allowed, rate, risk, 10**6) == tolerated


def test_a_worse_model_needs_more_labels_and_never_more_than_doing_all():
    chances = np.linspace(1, 0, 500) ** 2
    costs = [
        cheapest(Outlook(5_000, size * chances, 0.3, 200, 0.1), 250, 0.04).labels
        for size in (0.01, 0.1, 0.3, 1)
    ]
    assert costs == sorted(costs) and costs[-1] <= 4_750
