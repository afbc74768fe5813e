"""A default round on large pools: time beside scikit-activeml, growth, and peak memory.

python benchmarks/large_pools.py
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable

import numpy as np
from scipy import sparse
from timing import clusters

from fewlabels import Learner

LABELS = 300


def median_round(one_round: Callable[[], None]) -> float:
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        one_round()
        seconds.append(time.perf_counter() - began)
    return float(np.median(seconds))


def ours(X: np.ndarray, y: np.ndarray) -> Callable[[], None]:
    learner = Learner(X)
    learner.tell(range(LABELS), y[:LABELS])

    def one_round() -> None:
        rows = learner.ask(10)
        learner.tell(rows, y[rows])

    return one_round


def peer(X: np.ndarray, y: np.ndarray) -> Callable[[], None]:
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import UncertaintySampling
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(n_jobs=-1, random_state=0)
    model = SklearnClassifier(forest, classes=np.unique(y), random_state=0)
    strategy = UncertaintySampling("margin_sampling", random_state=0)
    known = np.where(np.arange(len(y)) < LABELS, y, np.nan)

    def one_round() -> None:
        rows = strategy.query(X, known, model, batch_size=10)
        known[rows] = y[rows]

    return one_round


def peak_ratio(X: np.ndarray, y: np.ndarray) -> float:
    """The most memory allocated beside `X`, from the start through a round and the estimates."""
    tracemalloc.start()
    learner = Learner(X)
    learner.tell(range(LABELS), y[:LABELS])
    rows = learner.ask(10)
    learner.tell(rows, y[rows])
    learner.prevalence()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    features = learner.state.pool.features
    assert features.dtype == np.float32 and sparse.issparse(features) == sparse.issparse(X)
    return peak / (X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    sizes = parser.parse_args().rows
    ours(*clusters(2_000))()  # Compiles.
    print("| rows | first round, with features | round | scikit-activeml | ratio | memory / X |")
    print("|---|---|---|---|---|---|")
    for count in sizes:
        X, y = clusters(count)
        began = time.perf_counter()
        (one_round := ours(X, y))()
        first, later = time.perf_counter() - began, median_round(one_round)
        del one_round
        theirs = median_round(peer(X, y)) if count == sizes[0] else None
        beside = f"{theirs:.2f} s | {theirs / later:.1f}" if theirs else " | "
        print(f"| {count:,} | {first:.2f} s | {later:.2f} s | {beside} | {peak_ratio(X, y):.2f} |")
    X = sparse.random(
        sizes[0], 20_000, 50 / 20_000, "csr", np.float32, random_state=np.random.default_rng(0)
    )
    y = np.asarray(X[:, :10_000].sum(axis=1) > X[:, 10_000:].sum(axis=1)).ravel()
    (one_round := ours(X, y))()
    later = median_round(one_round)
    print(f"| {sizes[0]:,}, sparse | | {later:.2f} s | | | {peak_ratio(X, y):.2f} |")


if __name__ == "__main__":
    main()
