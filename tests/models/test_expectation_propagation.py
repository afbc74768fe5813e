import numpy as np
import pytest

from fewlabels.models.expectation_propagation import ExpectationPropagation


@pytest.mark.parametrize("rows", [5, 40])
def test_both_ways_of_solving_agree(rows):
    rng = np.random.default_rng(0)
    terms, onehot = rng.normal(size=(rows, 12)), np.eye(3)[np.arange(rows) % 3]
    weights, variances = 10 ** rng.uniform(-6, 1, rows), rng.exponential(size=12)
    fit = ExpectationPropagation(terms, onehot, weights)
    fit.refine(variances)
    ways = [
        [solve(), fit.coefficients, fit.covariance, fit.gradient()]
        for solve in (fit._solve_by_terms, fit._solve_by_rows)
    ]
    for first, second in zip(*ways, strict=True):
        np.testing.assert_allclose(first, second, rtol=1e-6, atol=1e-9)
