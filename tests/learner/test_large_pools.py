import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from fewlabels import Featurizer, Learner, Project
from fewlabels.features import table
from fewlabels.strategies.strategies import NAMES

X = np.random.default_rng(0).normal(3, 2, (200, 4)).astype(np.float32)
X[:, 2], X[7, 3] = 1, np.inf
Y = X[:, 0] > X[:, 1]


def batches(learner):
    asked = []
    for _ in range(3):
        rows = learner.ask(10)
        learner.tell(rows, Y[rows])
        asked.append(rows.tolist())
    return asked


def test_an_array_scaled_in_one_step_equals_a_frame_scaled_by_column():
    fitted, new = Featurizer().fit(X), np.where(X > 6, np.nan, X)
    assert np.array_equal(fitted.transform(new), fitted.transform(pd.DataFrame(new)))


@pytest.mark.parametrize("strategy", NAMES)
def test_features_on_demand_change_no_batch(strategy, monkeypatch, tmp_path):
    expected = batches(Learner(X, strategy=strategy))
    monkeypatch.setattr(table, "_COPIED_BYTES", 0)
    learner = Learner(X, strategy=strategy)
    assert batches(learner) == expected
    assert not isinstance(learner.state.pool.features, np.ndarray)
    pd.DataFrame(X).add_prefix("x").to_parquet(tmp_path / "rows.parquet")
    with Project.create(tmp_path / "p.fl", tmp_path, strategy=strategy) as folder:
        assert batches(folder) == expected


def test_a_sparse_pool_stays_sparse_and_the_users_matrix_is_untouched():
    rows = sparse.csr_matrix(X[:, :2])
    before, learner = rows.copy(), Learner(rows)
    batches(learner)
    features = learner.state.pool.features
    assert sparse.issparse(features) and features.dtype == np.float32
    assert (rows != before).nnz == 0
