import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import skops.io
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from fewlabels import Featurizer
from fewlabels.errors import InputError
from fewlabels.io.reading import read_table

RNG = np.random.default_rng(0)
N = 120
DAYS = pd.Timestamp("2023-01-01") + pd.to_timedelta(RNG.integers(0, 700, N), "D")
TABLE = pd.DataFrame(
    {
        "number": RNG.permutation(N) + 1000,
        "height": RNG.normal(170, 10, N),
        "income": RNG.choice(900_000, N, replace=False),
        "sparse": np.where(RNG.random(N) < 0.3, np.nan, RNG.integers(0, 50, N)),
        "ratio": [np.inf, -np.inf, *RNG.random(N - 2)],
        "store_id": RNG.choice([7.0, 12.0, 30.0, np.nan], N),
        "town": RNG.choice(["Ayr", "ayr ", "Ely", "None", "Bath  Spa", "bath spa"], N),
        "paid": RNG.random(N) < 0.5,
        "day": DAYS,
        "ticket": [f"T-{n}" for n in range(N)],
        "country": "UK",
        "blank": None,
        "rooms": RNG.choice(["1", "2", "3", "4+"], N),
    }
)


def fitted(rows, **options):
    return Featurizer(embedding="tfidf", **options).fit(rows)


def read(cells, kind=None):
    """The values that a column of text is read as."""
    rows = pd.DataFrame({"a": cells})
    return fitted(rows, kinds=kind and {"a": kind}).typed(rows)["a"].tolist()


def test_each_column_gets_its_kind_and_its_place():
    columns = fitted(TABLE).columns_
    assert {column.name: column.kind for column in columns} == {
        **dict.fromkeys(["number", "ticket", "country", "blank"], "ignore"),
        **dict.fromkeys(["height", "income", "sparse", "ratio"], "number"),
        **dict.fromkeys(["store_id", "town", "paid", "rooms"], "category"),
        "day": "date",
    }
    assert columns[0].reason == "left out: every value differs, like an id"
    assert columns[6].reason.startswith("3 values")
    assert [c.start for c in columns[1:]] == [c.stop for c in columns[:-1]]


def test_typed_or_read_as_text_a_table_gives_the_same_features():
    saved = TABLE.to_csv(index=False).encode()
    expected = Featurizer().fit_transform(TABLE.set_axis(range(N, 0, -1)))
    assert expected.dtype == np.float32 and np.isfinite(expected).all()
    for rows in (
        read_table(io.BytesIO(saved)).frame,
        pd.read_csv(io.BytesIO(saved)),
        pd.read_csv(io.BytesIO(saved), dtype_backend="pyarrow", engine="pyarrow"),
        TABLE.convert_dtypes().astype({"town": "category"}),
        TABLE.astype(object),
    ):
        np.testing.assert_allclose(Featurizer().fit_transform(rows), expected, atol=1e-6)
        np.testing.assert_allclose(fitted(TABLE).transform(rows), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", " 7 ", "?"], [1234.5, 7, np.nan]),
        (["1.234,5", "1.234", "-"], [1234.5, 1234, np.nan]),
        (["0,699", "1,234"], [0.699, 1.234]),
        (["1,234", "12,34,567"], [1234, 1234567]),
        (["1\xa0234,5 €", "EUR 3"], [1234.5, 3]),
        (["($5.00)", "-$2", "−3", "4-", "1'000"], [-5, -2, -3, -4, 1000]),
        (["12%", "7.5 %", "１２", "1E3"], [12, 7.5, 12, 1000]),
        ([*map(str, range(0, 30, 3)), "unknown"], [*range(0, 30, 3), np.nan]),
        ([f"{n}.5 kg" for n in range(3)], [0.5, 1.5, 2.5]),
    ],
)
def test_numbers_as_people_write_them(cells, values):
    np.testing.assert_array_equal(read(cells), values)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%Y/%m/%d",
        "%Y%m%d",
        "%d-%b-%y",
        "%A, %B %d, %Y",
        "%Y-%m-%dT02:00:00+02:00",
        "%m/%d/%Y 12:00 AM",
    ],
)
def test_dates_as_people_write_them(spelling):
    assert read(DAYS.strftime(spelling)) == DAYS.tolist()


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.integers(-(10**11), 10**11), min_size=2, max_size=8, unique=True), st.booleans())
def test_grouped_amounts_are_read_back(cents, european):
    marks = str.maketrans(".,", ",.") if european else {}
    assert read([f"{n / 100:,.2f}".translate(marks) for n in cents]) == [n / 100 for n in cents]


def test_what_a_column_leaves_open_is_settled_by_its_neighbours_or_named():
    rows = pd.DataFrame({"day": ["01/02/2024", "03/04/2024"], "sum": ["1.234", "2.500"]})
    assert "give the kind date:dmy" in fitted(rows).columns_[0].reason
    assert read(rows["day"], "date:dmy")[0] == pd.Timestamp("2024-02-01")
    rows = rows.assign(sent=["13/02/2024", "14/04/2024"], rate=["0,5", "1,25"])
    first = fitted(rows).typed(rows).iloc[0]
    assert (first["day"], first["sum"]) == (pd.Timestamp("2024-02-01"), 1234)


@pytest.mark.parametrize(
    ("pool", "new", "value"),
    [
        (["900", "4000"], "1.234", 1234),
        (["1.5", "2.5"], "1,234", 1.234),
        (["900", "1,200"], "60,000", 60_000),
        (["1", "5"], "1.125", 1.125),
        (["1,5", "2,5"], "1.234", 1.234),
    ],
)
def test_new_rows_may_be_spelled_another_way(pool, new, value):
    assert fitted(pd.DataFrame({"a": pool})).typed(pd.DataFrame({"a": [new]}))["a"][0] == value


def test_new_rows_in_another_shape():
    featurizer = fitted(TABLE)
    expected = featurizer.transform(TABLE)[:3]
    moved = TABLE[:3].iloc[:, ::-1].drop(columns="ticket").assign(more=1).rename(columns=str.upper)
    np.testing.assert_array_equal(featurizer.transform(moved), expected)
    np.testing.assert_array_equal(featurizer.transform(TABLE[:3].to_numpy()), expected)
    assert featurizer.transform(TABLE[:3].assign(town="Oban")).shape == expected.shape
    assert featurizer.transform(TABLE[:0]).shape == (0, expected.shape[1])
    with pytest.raises(InputError, match=r"lack.*'height'"):
        featurizer.transform(TABLE.drop(columns="height"))
    with pytest.raises(InputError, match=r"'height'.*'tall'"):
        featurizer.transform(TABLE.assign(height="tall"))


def test_kinds_overrule():
    columns = fitted(TABLE, kinds={"number": "number", "height": "ignore", "town": "text"}).columns_
    assert [columns[at].kind for at in (0, 1, 6)] == ["number", "ignore", "text"]
    for kinds, message in [
        ({"x": "text"}, "column 'x'"),
        ({"day": "time"}, "'date'"),
        ({"town": "number"}, "no numbers"),
    ]:
        with pytest.raises(InputError, match=message):
            fitted(TABLE, kinds=kinds)


def test_the_only_text_is_kept():
    words = [a + b for a in "abcde" for b in ("ble", "nt", "rk")]
    rows = pd.DataFrame({"id": range(15), "word": words})
    assert [column.kind for column in fitted(rows).columns_] == ["ignore", "text"]
    rows = rows.assign(word=rows["word"] + " shoes", size=list("SML") * 5)
    assert [column.kind for column in fitted(rows).columns_] == ["ignore", "text", "category"]
    assert fitted(["yes", "no", "yes", None]).columns_[0].kind == "text"
    with pytest.raises(InputError, match="No column is left"):
        fitted(rows[["id"]])


def test_long_numbers_are_ids_unless_they_are_times():
    steps = RNG.choice(10**10, N, replace=False)
    rows = pd.DataFrame({"card": 4 * 10**15 + steps, "at": 17 * 10**11 + steps})
    assert [column.kind for column in fitted(rows).columns_] == ["ignore", "number"]


def test_many_categories_stay_narrow():
    rows = pd.DataFrame({"shop": [f"s{n % 3000}" for n in range(9000)]})
    assert Featurizer().fit_transform(rows).shape[1] <= 101


def test_arrays_and_sparse_matrices():
    array = np.where(RNG.random((50, 3)) < 0.1, np.nan, RNG.normal(size=(50, 3)))
    before = array.copy()
    np.testing.assert_array_equal(
        Featurizer().fit_transform(array), Featurizer().fit_transform(array.tolist())
    )
    np.testing.assert_array_equal(array, before)
    matrix = Featurizer().fit_transform(sparse.eye(5, format="coo") * 9)
    assert (matrix.format, matrix.dtype, matrix.nnz) == ("csr", np.float32, 5)


def test_the_fitted_state_is_saved_without_pickle():
    rows = TABLE.assign(note=[f"order {n} came late" for n in range(N)])
    featurizer = fitted(rows)
    saved = skops.io.dumps(featurizer)
    for restored in (
        Featurizer.from_json(featurizer.to_json()),
        skops.io.loads(saved, trusted=["fewlabels.features.featurizer.Featurizer"]),
    ):
        assert (restored.transform(rows) != featurizer.transform(rows)).nnz == 0


def test_reading_needs_neither_scikit_learn_nor_scipy():
    code = (
        "import sys, fewlabels.features.columns.kinds, fewlabels.project.batches;"
        "import fewlabels.io.reading;"
        "sys.exit('sklearn' in sys.modules or 'scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("gap", ["NA", "n/a", " NULL ", "?", "#DIV/0!"])
@pytest.mark.parametrize("at", [0, 150])
def test_a_word_for_a_gap_among_numbers_is_read_as_a_blank(gap, at):
    cells = [f"{n / 8}" for n in range(200)]
    found = read([*cells[:at], gap, *cells[at:]])
    assert np.array_equal(found, np.insert(np.arange(200) / 8, at, np.nan), equal_nan=True)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(
    cells=st.lists(
        st.from_regex(r"-?[0-9]{0,4}([,.][0-9]{0,4}){0,2}|NA", fullmatch=True), max_size=4
    ),
    kind=st.sampled_from([None, "number", "number:point", "number:comma"]),
)
def test_the_short_cut_for_decimal_commas_changes_nothing(cells, kind):
    def outcome(first):
        rows = pd.DataFrame({"a": [first, "7", *cells]})
        featurizer = fitted(rows, kinds=kind and {"a": kind})
        return featurizer.to_json(), featurizer.transform(rows).tolist()

    # A blank in front keeps the column from the short cut.
    assert outcome("1,25") == outcome(" 1,25")


@pytest.mark.parametrize("days", [RNG.integers(700, size=N), 700 * RNG.random(N), np.arange(N)])
def test_numbers_that_may_be_a_spreadsheets_days_name_that_reading(days):
    rows = pd.DataFrame({"opened": 45_000 + days, "height": TABLE["height"]})
    opened, height = Featurizer().fit(rows).columns_
    assert "give the kind date" in opened.reason and height.reason == "numbers"
    dated = rows.assign(opened=pd.Timestamp("2023-03-15") + pd.to_timedelta(days, "D"))
    as_told = Featurizer(kinds={"opened": "date"}).fit_transform(rows)
    np.testing.assert_allclose(
        as_told, Featurizer(kinds={"opened": "date"}).fit_transform(dated), atol=1e-4
    )


def test_a_stray_full_stop_is_pointed_out_in_the_pool_and_passed_over_in_new_rows():
    clean = pd.DataFrame({"state": ["paid", "late", "misc."] * 5})
    slipped = clean.assign(state=["Paid.", *clean["state"][1:]])
    fitted = Featurizer().fit(clean)
    assert fitted.columns_[0].reason == "3 values"
    np.testing.assert_array_equal(fitted.transform(slipped), fitted.transform(clean))
    assert "full stop alone sets 'paid.' apart" in Featurizer().fit(slipped).columns_[0].reason


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
@pytest.mark.parametrize(("wild", "count"), [(1e30, 1), (-99_999, 1), (999_999_999, 25)])
def test_wild_values_do_not_flatten_their_column(form, wild, count):
    X = np.random.default_rng(0).normal(size=(500, 2))
    X[:count, 0] = wild
    featurizer = Featurizer().fit(form(X))
    features = Featurizer.from_json(featurizer.to_json()).transform(form(X))
    assert np.corrcoef(features[count:, 0], X[count:, 0])[0, 1] > 0.9999
    assert features[count:, 0].std() > 0.1
    assert abs(features[0, 0]) > abs(features[count:, 0]).max()
