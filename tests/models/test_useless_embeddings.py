"""Beside plain columns, an embedding is left out while the labels speak against it."""

import numpy as np

from fewlabels.models.pool_map import fit_map
from fewlabels.models.views import fit_viewer

RNG = np.random.default_rng(0)
TOPIC = RNG.integers(3, size=400)
VECTORS = RNG.normal(size=(3, 80))[TOPIC] + 2 * RNG.normal(size=(400, 80))
X = np.hstack([VECTORS / 20, RNG.normal(size=(400, 3))]).astype(np.float32)
MAP = fit_map(X, [(0, 80)])


def is_used(rows, y, pool_map=MAP):
    return any(group.is_vector for group in fit_viewer(rows, y, pool_map).projections)


def test_a_telling_embedding_is_kept_and_a_useless_one_is_not():
    samples = [np.random.default_rng(seed).permutation(400)[:100] for seed in range(20)]
    assert all(is_used(X[rows], TOPIC[rows]) for rows in samples)
    assert sum(is_used(X[rows], TOPIC[rows[::-1]]) for rows in samples) <= 6


def test_classes_of_one_row_such_as_names_are_no_evidence_against_it():
    assert is_used(X[:77], np.arange(77))
    assert is_used(X[:77], np.arange(77).clip(max=1))


def test_with_no_other_column_it_is_always_kept():
    alone = fit_map(X[:, :80], [(0, 80)])
    assert is_used(X[:100, :80], TOPIC[100:200], alone)
