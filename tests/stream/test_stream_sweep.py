import numpy as np
import pytest
from scipy import sparse

from fewlabels.errors import InputError
from fewlabels.stream.engine import Engine
from fewlabels.stream.labels import Labels
from fewlabels.stream.settings import Settings


@pytest.mark.parametrize("width", [5, 300])
def test_the_quick_loop_for_two_classes_decides_as_the_general_one(width):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(9000, width)) * (rng.random((9000, width)) < 5 / width)
    codes = (X.sum(axis=1) + rng.logistic(size=len(X)) > 0).astype(int)
    codes[8500:] *= 2  # A third class ends its use.
    X = sparse.csr_matrix(X) if width > 256 else X
    runs = []
    for trace in False, True:
        engine = Engine(Settings(rate=0.3), width, sparse=width > 256)
        for rows in slice(6000), slice(6000, None):
            outcome = engine.run(X[rows], Labels(codes[rows], "abc"), trace=trace)
        guessed = engine.model.per_class["guessed"]
        runs.append([outcome.bought, outcome.chances, engine.model.weights, guessed])
    for quick, general in zip(*runs, strict=True):
        np.testing.assert_allclose(quick, general, rtol=1e-6, atol=1e-9)


def test_the_quick_loop_notices_a_row_that_is_not_finite():
    X = np.random.default_rng(0).normal(size=(5000, 3))
    X[4900, 1] = np.nan
    with pytest.raises(InputError, match="Row 4900"):
        Engine(Settings(rate=0.5), 3).run(X, X[:, 0] > 0, checked=True)
