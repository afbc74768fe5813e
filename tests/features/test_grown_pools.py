"""Fitting again after an append changes no kind and no old value."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewlabels import Featurizer
from fewlabels.errors import InputError

DATES = ["%m/%d/%Y", "%d/%m/%Y", "%Y-%m-%d", "%d.%m.%Y"]


def file(seed, count, dates, comma):
    """A file's cells, and the values that they spell."""
    rng = np.random.default_rng(seed)
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta([20, *rng.integers(0, 700, count - 1)], "D")
    amounts = np.append(1.25, rng.integers(1, 9_000, count - 1) / 1_000)
    spelled = [str(amount).replace(".", "," if comma else ".") for amount in amounts]
    cells = pd.DataFrame({"id": range(count), "sent": days.strftime(dates), "amount": spelled})
    return cells, pd.DataFrame({"sent": days.astype("datetime64[ms]"), "amount": amounts})


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.integers(15, 90), st.sampled_from(DATES), st.booleans()),
        min_size=2,
        max_size=3,
    )
)
def test_each_file_keeps_its_own_style(shapes):
    files, truths = zip(*(file(seed, *shape) for seed, shape in enumerate(shapes)), strict=True)
    featurizer, pool = Featurizer().fit(files[0]), files[0]
    for new in files[1:]:
        featurizer = Featurizer.from_json(featurizer.to_json())
        pool = pd.concat([pool, new], ignore_index=True)
        features = featurizer.refit_transform(pool, start=len(pool) - len(new))
    truth = pd.concat(truths, ignore_index=True)
    assert [column.kind for column in featurizer.columns_] == ["ignore", "date", "number"]
    np.testing.assert_allclose(features, Featurizer().fit_transform(truth), atol=1e-5)
    np.testing.assert_array_equal(featurizer.refit_transform(pool), features)
    some = np.arange(len(pool))[::-7]
    typed = featurizer.typed(pool.iloc[some], positions=some)
    pd.testing.assert_frame_equal(typed, truth.iloc[some].reset_index(drop=True))


def test_another_style_is_noted_and_an_open_one_is_the_pools():
    pool = file(0, 30, "%m/%d/%Y", False)[0]
    featurizer = Featurizer().fit(pool)
    grown = pd.concat([pool, pool[:2].assign(sent=["13/02/2024", "01/02/2024"], more=1)])
    featurizer.refit_transform(grown, start=30)
    assert featurizer.notes_ == ["Column 'sent' is read day first in the new rows."]
    grown = pd.concat([grown, pool[:1].assign(sent="01/02/2024")])
    featurizer.refit_transform(grown, start=32)
    months = featurizer.typed(grown, positions=np.arange(33))["sent"].dt.month
    assert (featurizer.notes_, months.tolist()[30:]) == ([], [2, 2, 1])
    assert featurizer.columns_[-1].kind == "ignore"


def test_new_categories_are_learnt_and_unfit_rows_change_nothing():
    pool = pd.DataFrame({"town": ["Ayr", "Ely", "Oban"] * 2, "size": list("314159")})
    featurizer = Featurizer().fit(pool)
    before = featurizer.to_json()
    with pytest.raises(InputError, match=r"'size'.*'big'"):
        featurizer.refit_transform(pd.concat([pool, pool.assign(size="big")]), start=6)
    assert featurizer.to_json() == before
    featurizer.refit_transform(pd.concat([pool, pool.assign(town="Bath")]), start=6)
    assert featurizer.columns_[0].encoding["levels"] == ["ayr", "bath", "ely", "oban"]


def test_a_style_that_the_user_gave_holds_between_dots():
    rows = pd.DataFrame({"sent": ["01.02.2024", "03.04.2024"]})
    assert Featurizer(kinds={"sent": "date:mdy"}).fit(rows).typed(rows)["sent"][0].month == 1
