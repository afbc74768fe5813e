"""Features come back from the project file exactly, however they were packed."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from fewlabels import Project
from fewlabels.models import pool_map
from fewlabels.project import feature_cache


def column(rng, count):
    values = rng.normal(size=count)
    choices = [
        values > 1,
        values > 1,
        values.astype(np.float16),
        values,
        1e6 * (values > 0),
        np.append(values[1:] > 0, 0.5),
        np.append(values[1:] > 0, 0.1),
    ]
    return choices[rng.integers(len(choices))].astype(np.float32)


def round_trip(features):
    entries = dict(feature_cache.entries(features))
    return feature_cache.loaded(entries.__getitem__), sum(map(len, entries.values()))


@pytest.mark.parametrize("seed", range(4))
def test_a_wide_matrix_is_smaller_and_the_same(seed):
    rng = np.random.default_rng(seed)
    count, width = rng.integers(2_000, 4_000), rng.integers(256, 600)
    features = np.column_stack([column(rng, count) for _ in range(width)])
    found, size = round_trip(features)
    assert size < 0.75 * features.nbytes
    assert (found.shape, found.dtype) == (features.shape, features.dtype)
    for rows in (slice(None), slice(5, 9), slice(0, 0), rng.integers(count, size=700)):
        assert found[rows].dtype == np.float32
        assert np.array_equal(found[rows], features[rows])


@pytest.mark.parametrize("width", [3, 300])
@pytest.mark.parametrize("precision", [bool, np.float16, np.float32])
def test_columns_of_one_type(width, precision):
    features = np.random.default_rng(0).normal(size=(50, width)).clip(0)
    features = features.astype(precision).astype(np.float32)
    assert np.array_equal(round_trip(features)[0][:], features)
    assert np.array_equal(round_trip(sparse.csr_matrix(features))[0].toarray(), features)


def test_the_pools_map_is_kept_until_rows_are_appended(tmp_path, monkeypatch):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 3)), columns=["a", "b", "c"])
    path, made = tmp_path / "p.fl", []
    mapped = pool_map._mapped
    monkeypatch.setattr(pool_map, "_mapped", lambda *given: made.append(1) or mapped(*given))
    Project.create(path, X[:100]).close()
    maps = []
    for _ in range(2):
        with Project(path) as project:
            maps.append(pool_map.map_of(project.pool))
    assert len(made) == 1
    assert np.array_equal(*(found.projections[0].embedding for found in maps))
    with Project(path) as project:
        project.append(X[100:])
        assert len(pool_map.map_of(project.pool).projections[0].landmarks) == 120
