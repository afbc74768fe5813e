"""Which way a distance is worked out must never show in a result."""

import numpy as np
import pytest

from fewlabels.models import distances


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("seed", range(4))
def test_compiled_loops_give_the_same_bits_as_numpy(monkeypatch, dtype, seed):
    rng = np.random.default_rng(seed)
    count, others, width = rng.integers(1, 70, 3)
    X, Z = (rng.lognormal(0, 3, (rows, width)).astype(dtype) for rows in (count, others))
    pairs = rng.normal(size=(count, count)).astype(dtype)
    tied, found = rng.integers(3, size=(300, 4)).astype(dtype), []
    for work in (np.inf, 0):
        monkeypatch.setattr(distances, "_WORK_THAT_REPAYS_NUMBA", work)
        sums = distances.weighted_differences(X.T.copy(), pairs + pairs.T)
        near = distances.nearest(tied[:40], tied[40:], 15)
        found.append((distances.manhattan(X, Z), sums, *near))
    assert all(map(np.array_equal, *found))
    assert np.allclose(found[0][0], abs(X[:, None] - Z).sum(axis=2))
    expected = np.einsum("ij,ijk->k", pairs + pairs.T, abs(X[:, None] - X).astype(float))
    assert np.allclose(found[0][1], expected, atol=1e-4 * X.max())
