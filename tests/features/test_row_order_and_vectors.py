import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from fewlabels import Featurizer
from fewlabels.errors import InputError
from fewlabels.features.copies import find_originals
from fewlabels.features.growing import GrowingFeatures

RNG = np.random.default_rng(0)
N = 300
COUNTER = 100_000 + RNG.integers(1, 400, N).cumsum()
CLOCK = pd.Timestamp("2024-01-01") + pd.to_timedelta(COUNTER * 60, "s")
VECTORS = RNG.normal(size=(40, 6)).astype(np.float32)


def column(cells, **options):
    rows = pd.DataFrame({"it": cells, "other": RNG.normal(size=len(cells))})
    return Featurizer(**options).fit(rows).columns_[0]


@pytest.mark.parametrize(
    "cells",
    [
        COUNTER,
        COUNTER[::-1],
        COUNTER[:30].astype(str),
        COUNTER / 7 + 1.7e9,
        np.repeat(COUNTER, RNG.integers(1, 4, N)),
        np.where(RNG.random(N) < 0.1, np.nan, COUNTER),
        np.concatenate([COUNTER[1::2], COUNTER[::2]]),
        pd.Timestamp("2024-01-01") + pd.to_timedelta(COUNTER - 100_000, "s"),
    ],
)
def test_a_counter_or_a_clock_is_left_out_and_pointed_out(cells):
    found = column(cells)
    assert found.kind == "ignore" and "with the row order" in found.reason


@pytest.mark.parametrize(
    "cells",
    [
        RNG.permutation(COUNTER),
        np.sort(RNG.normal(40, 12, N).round()),
        np.sort(RNG.random(N)),
        np.repeat([1, 2, 3], N // 3),
        np.arange(N * 3) % 96,
        COUNTER[:8],
    ],
)
def test_a_measurement_is_kept_even_if_the_rows_are_sorted_by_it(cells):
    assert column(cells).kind == "number"


def test_rising_dates_keep_their_cycles_and_a_kind_overrules():
    found = column(CLOCK)
    assert (found.kind, found.encoding["cycles"], found.stop) == ("date", [7, 1], 4)
    assert column(CLOCK, kinds={"it": "date"}).stop == 5
    assert column(COUNTER, kinds={"it": "number"}).kind == "number"


@pytest.mark.parametrize(
    "form",
    [
        list,
        np.ndarray.tolist,
        lambda v: [json.dumps(row) for row in v.tolist()],
        lambda v: pd.arrays.ArrowExtensionArray(pa.array(v.tolist(), pa.list_(pa.float32(), 6))),
    ],
)
def test_lists_of_numbers_are_an_embedding(form):
    rows = pd.DataFrame({"e": form(VECTORS)}).reindex(range(41))
    featurizer = Featurizer()
    features = featurizer.fit_transform(rows)
    assert featurizer.columns_[0].blocks == [(0, 6)] and not features[40].any()
    expected = VECTORS / np.median(np.linalg.norm(VECTORS, axis=1))
    np.testing.assert_allclose(features[:40], expected, rtol=1e-6)
    np.testing.assert_array_equal(featurizer.transform(featurizer.typed(rows)), features)
    np.testing.assert_array_equal(GrowingFeatures().transform(rows), features)
    assert find_originals(rows.iloc[[0, 1, 0, 40]]).tolist() == [0, 1, 0, 3]
    with pytest.raises(InputError, match="lists of 6 numbers, but row 0"):
        featurizer.transform(pd.DataFrame({"e": [[1.5]]}))


def test_other_lists_are_no_embedding():
    for cells in ([[1, 2], [3, 4]], [[0.5, 1.5], [0.5]], [["a", "b"], ["c", "d"]]):
        assert column(cells * 5).kind == "category"


def test_with_no_column_left_there_can_be_one_of_zeros():
    for rows in (pd.DataFrame({"id": range(30)}), pd.DataFrame(index=range(30))):
        featurizer = Featurizer(allow_empty=True).fit(rows)
        assert Featurizer.from_json(featurizer.to_json()).transform(rows[:2]).tolist() == [[0], [0]]
