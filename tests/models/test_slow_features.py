"""What the unlabelled rows say about an embedding."""

import numpy as np
import pandas as pd
import pytest

from fewlabels import Learner
from fewlabels.models.parts import pack, unpack
from fewlabels.models.pool_map import fit_map


def projection_of(X):
    return fit_map(X, [(0, X.shape[1])]).projections[0]


def test_directions_that_part_clusters_count_for_more_than_under_pca():
    rng = np.random.default_rng(0)
    y = rng.integers(8, size=600)
    X = (rng.normal(size=(8, 100))[y] + 2 * rng.normal(size=(600, 100))).astype(np.float32) / 20

    def share_between_clusters(points):
        return np.array([points[y == k].mean(axis=0) for k in y]).var(axis=0).sum() / (
            points.var(axis=0).sum()
        )

    plain = fit_map(X).projections[0].pca(X)
    assert share_between_clusters(projection_of(X).pca(X)) > 1.5 * share_between_clusters(plain)


@pytest.mark.parametrize("rows", [1, 2, 3, 15, 16, 70])
@pytest.mark.parametrize("distinct", [1, 2, 1_000])
def test_any_pool_gives_finite_points_that_do_not_depend_on_their_batch(rows, distinct):
    X = np.random.default_rng(0).normal(size=(distinct, 80)).astype(np.float32) / 9
    X = X[np.arange(rows) % distinct]
    projection = unpack(pack(projection_of(X)))
    points = projection.pca(X)
    assert np.linalg.norm(points, axis=1).max() < 0.71
    assert np.isfinite(projection.diffusion(points)).all()
    assert projection.pca(X[:1]) == pytest.approx(points[:1], abs=0.02)


def test_a_short_vector_keeps_its_length():
    places = np.random.default_rng(0).normal(size=(50, 2)).astype(np.float32)
    assert np.linalg.norm(projection_of(places).pca(places), axis=1).std() > 0.2


@pytest.mark.parametrize("length", [1, 30])
def test_a_gap_is_not_taken_for_any_class(length):
    rng = np.random.default_rng(0)
    y = rng.choice(3, 90, p=[0.5, 0.3, 0.2])
    X = rng.normal(size=(3, 96))[y] + rng.standard_t(3, size=(90, 96)) / 3 + rng.normal(size=96)
    X *= length / np.linalg.norm(X, axis=1, keepdims=True)
    learner = Learner(pd.DataFrame({"e": list(X)}), audit=0)
    learner.tell(range(15), y[:15])
    sure = learner.predict_proba(pd.DataFrame({"e": [X[20], None]})).max(axis=1)
    assert np.asarray(sure)[0] > 0.9 > np.asarray(sure)[1]
