import threading

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from fewlabels import Project
from fewlabels._parallel import one_thread, threaded
from fewlabels.features.pool import Pool
from fewlabels.io import delimited


@pytest.fixture(autouse=True)
def three_threads():
    before = pa.cpu_count()
    pa.set_cpu_count(3)
    yield
    pa.set_cpu_count(before)


def test_results_come_in_order_and_few_items_are_read_ahead():
    read = []
    results = threaded(
        lambda n: (n, threading.get_ident()), (read.append(n) or n for n in range(50))
    )
    first = next(results)
    assert len(read) <= 4 and first[1] != threading.get_ident()
    assert [n for n, _ in [first, *results]] == list(range(50))


def test_the_first_failure_is_raised_and_no_thread_is_left():
    before = threading.active_count()
    with pytest.raises(ValueError, match="'x'"):
        list(threaded(int, "12x4y6"))
    assert threading.active_count() == before


def test_a_scan_on_threads_leaves_the_blas_limits_as_they_were():
    X, rows = np.arange(200_000.0).reshape(-1, 2), np.arange(100_000)[::-1]
    first_column = one_thread()(lambda block: np.sort(block, axis=1)[:, 0])
    first_column(X[:1])
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        found = Pool(X).scan(first_column, rows, features=False, threads=True)
        assert threadpool_info() == before
    assert np.array_equal(found, X[rows, 0])


def test_threads_change_no_feature_and_no_byte_of_an_export(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_ARROW_BLOCK", 2**14)
    rng, count = np.random.default_rng(0), 40_000
    frame = pd.DataFrame(
        {
            "amount": np.where(rng.random(count) < 0.1, np.nan, rng.normal(size=count).round(2)),
            "note": rng.choice(["a\nb", 'say "c"', "=1+1", ""], count),
            "day": rng.choice(pd.date_range("2020", "2022").astype(str), count),
        }
    )
    frame.to_csv(tmp_path / "rows.csv", index=False)
    made = []
    for threads in (3, 1):
        pa.set_cpu_count(threads)
        with Project.create(tmp_path / f"{threads}.fl", tmp_path / "rows.csv") as project:
            project.tell(range(30), frame["amount"][:30] > 0)
            project.export(tmp_path / "all.csv", force=True)
            made.append((project.pool.features.tobytes(), (tmp_path / "all.csv").read_bytes()))
    assert made[0] == made[1]
