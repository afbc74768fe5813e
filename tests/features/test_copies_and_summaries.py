import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewlabels.features.columns.summary import summarize
from fewlabels.features.copies import find_originals


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, lambda X: pd.DataFrame(X).astype(str)])
@settings(derandomize=True, deadline=None, max_examples=30)
@given(width=st.integers(1, 45), rare=st.sampled_from([0.01, 0.1, 0.5]), seed=st.integers(0, 99))
def test_each_row_finds_its_first_copy(form, width, rare, seed):
    rng = np.random.default_rng(seed)
    X = (rng.random((60, width)) < rare).astype(float)[rng.integers(60, size=40)]
    rows = X.tolist()
    assert find_originals(form(X)).tolist() == [rows.index(row) for row in rows]


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.int32])
def test_a_summary_agrees_with_numpy(kind):
    values = np.random.default_rng(0).normal(500, 90, (5_000, 2)).astype(kind)[:, 0]
    found, exact = summarize(values), values.astype(float)
    assert (found.low, found.high, found.whole) == (exact.min(), exact.max(), kind is np.int32)
    assert [found.scale["centre"], found.scale["spread"]] == pytest.approx(
        [exact.mean(), exact.std()], rel=1e-13
    )


def test_a_late_third_value_or_fraction_is_seen():
    found = summarize(np.r_[np.arange(300) % 2, 0.5])
    assert not found.whole and found.scale["centre"] == pytest.approx(0.5)
