import numpy as np
import pandas as pd
import pytest

from fewlabels import Featurizer


@pytest.mark.parametrize(("name", "first", "kind"), [("Day", 45_000, "date"), ("day", 1, "ignore")])
def test_consecutive_day_numbers_are_dates_only_if_a_spreadsheets(name, first, kind):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({name: first + rng.permutation(90), "sales": rng.normal(size=90)})
    assert Featurizer().fit(rows).columns_[0].kind == kind
