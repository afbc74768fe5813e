import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

from fewlabels import Learner


class AsGiven(BaseEstimator):
    """In place of the featurizer, so that a slow computation can start from the same numbers."""

    columns_ = embedded_columns = ()

    def pool_features(self, X):
        return X


@pytest.fixture
def rows_and_labels():
    def make(count=60, classes=2, width=4, seed=0):
        return make_classification(
            count,
            width,
            n_informative=3,
            n_redundant=0,
            n_classes=classes,
            n_clusters_per_class=1,
            flip_y=0.1,
            random_state=seed,
        )

    return make


@pytest.fixture
def started():
    """A learner whose first rows have labels, and whose features are the rows as given."""

    def make(X, y, labeled=20, *, model=LogisticRegression(tol=1e-8), **settings):  # noqa: B008
        learner = Learner(X, model, audit=0, featurizer=AsGiven(), **settings)
        learner.tell(np.arange(labeled), y[:labeled])
        return learner

    return make


@pytest.fixture
def round_of():
    def make(learner):
        state = learner.state
        return state.round(state.split.candidates(state.seen))

    return make
