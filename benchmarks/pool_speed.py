"""The cost of one round of each pool strategy beside its peers', and how alike their picks are.

    python benchmarks/pool_speed.py [margin expected-error bmdr core-set badge memory curves]

A round is one fit and one batch, in a loop that is already running. Times are CPU seconds on one
thread. The peers are modAL-python, ALiPy (with cvxpy) and scikit-activeml. Each part writes
docs/benchmarks/results/pools-PART.csv.
"""

import argparse
import collections
import collections.abc
import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from types import SimpleNamespace

import numpy as np
import pandas as pd
from result_files import publish
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from fewlabels import FewLabelsClassifier, Learner, simulate
from fewlabels._arrays import blocks
from fewlabels.strategies import expected_error

LABELED, WIDTH = 200, 50


def data(count, classes):
    """Overlapping Gaussian classes in standardised columns, made without a second copy."""
    rng = np.random.default_rng(0)
    centres, y = rng.normal(0, 0.25, (classes, WIDTH)), rng.integers(classes, size=count)
    centres -= centres.mean(axis=0)
    X = rng.standard_normal((count, WIDTH))
    for block in blocks(count):
        X[block] = (X[block] + centres[y[block]]) / np.sqrt(1 + centres.var(axis=0))
    return X, y


def timed(function):
    start = time.process_time()
    result = function()
    return time.process_time() - start, result


def running(choose, rounds):
    """The least time of some rounds, and the first batch. `choose` gets the labelled rows."""
    labeled, times, batches = np.arange(LABELED), [], []
    for _ in range(rounds):
        seconds, batch = timed(lambda rows=labeled: np.asarray(choose(rows)))
        times.append(seconds)
        batches.append(batch)
        labeled = np.union1d(labeled, batch)
    return SimpleNamespace(seconds=min(times), first=times[0], batch=batches[0])


def learner_for(X, y, strategy, model):
    learner = Learner(X, LogisticRegression() if model == "logistic" else None, strategy, audit=0)
    learner.tell(np.arange(LABELED), y[:LABELED])
    return learner


def ours(X, y, strategy, n, *, model="logistic", rounds=5):
    learner_for(X[:300], y[:300], strategy, model).ask(2)  # Imports are not part of a round.
    learner = learner_for(X, y, strategy, model)

    def choose(labeled):
        learner.tell(learner.pending, y[learner.pending])
        return learner.ask(n)

    return running(choose, rounds)


def activeml(X, y, name, n, *, rounds=3, **options):
    from skactiveml import pool
    from skactiveml.classifier import SklearnClassifier

    strategy = getattr(pool, name)(random_state=0, **options)
    model = SklearnClassifier(LogisticRegression(), classes=np.unique(y))

    def choose(labeled):
        known = np.full(len(y), np.nan)
        known[labeled] = y[labeled]
        if name == "CoreSet":
            return strategy.query(X, known, batch_size=n)
        model.fit(X[labeled], known[labeled])
        return strategy.query(X, known, model, fit_clf=False, batch_size=n)

    return running(choose, rounds)


def alipy():
    collections.Iterable = collections.abc.Iterable  # ALiPy predates Python 3.10.
    from alipy.query_strategy import query_labels

    return query_labels


def report(what, mine, peer, theirs, note=""):
    return what, {
        "ours": mine.seconds,
        "our first": mine.first,
        "peer": peer,
        "its time": theirs.seconds,
        "ratio": theirs.seconds / mine.seconds,
        "picks": note,
    }


def shared(one, other):
    return f"{len(np.intersect1d(one.batch, other.batch))} of {len(one.batch)} picks shared"


def margin():
    from modAL.uncertainty import margin_sampling

    X, y = data(1_000_000, 10)
    mine = ours(X, y, "margin", 100)

    def choose(labeled):
        # modAL scores the labelled rows too here, which spares it a copy of the others.
        return margin_sampling(LogisticRegression().fit(X[labeled], y[labeled]), X, 100)[0]

    for peer, theirs in {
        "modAL": running(choose, 5),
        "scikit-activeml": activeml(X, y, "UncertaintySampling", 100, method="margin_sampling"),
    }.items():
        yield report(
            "`margin`, 1,000,000 rows, 10 classes", mine, peer, theirs, shared(mine, theirs)
        )


def modal_expected_error(X, y, model, loss, share=1.0):
    """modAL's exact refits. With a `share` of the rows tried, the time is scaled up to all."""
    vars(np)["float"] = float  # modAL predates NumPy 1.24.
    from modAL.expected_error import expected_error_reduction

    known = {"X_training": X[:LABELED], "y_training": y[:LABELED]}
    fitted = clone(model).fit(*known.values())
    # Its own learner class no longer runs on current scikit-learn; the strategy needs only this.
    learner = SimpleNamespace(estimator=fitted, predict_proba=fitted.predict_proba, **known)
    np.random.seed(0)  # noqa: NPY002
    seconds, (rows, values) = timed(
        lambda: expected_error_reduction(learner, X[LABELED:], loss, share, len(X) - LABELED)
    )
    errors = np.abs(values)[np.argsort(rows)]
    return SimpleNamespace(seconds=seconds / np.isfinite(errors).mean(), errors=errors)


def expected():
    for classes in (2, 10):
        X, y = data(1000 + LABELED, classes)
        what = f"`expected-error`, 1,000 rows, {classes} classes"
        mine = ours(X, y, "expected-error", 10, rounds=3)
        theirs = modal_expected_error(X, y, LogisticRegression(), "log")
        state = learner_for(X, y, "expected-error", "logistic").state
        rows = np.arange(LABELED, len(X))
        scores = expected_error.scores(
            state.round(rows), rows, tried=None, labels=None, judged=1000
        )
        errors = theirs.errors
        gain = (errors.mean() - errors[mine.batch - LABELED].mean()) / (
            errors.mean() - np.sort(errors)[:10].mean()
        )
        note = f"rank correlation {spearmanr(-scores, errors)[0]:.2f}; {gain:.0%} of its gain"
        yield report(what, mine, "modAL", theirs, note)
        mine = ours(X, y, "expected-error", 10, model="default", rounds=3)
        refits = modal_expected_error(X, y, FewLabelsClassifier(), "log", 0.02)
        yield report(f"{what}, our model", mine, "modAL", refits, "peer timed on 2% of the rows")


class Refitted(LogisticRegression):
    """The same model under another type, which expected error refits instead of updating."""


def curves():
    for load in (load_breast_cancer, load_wine, load_iris):
        X, y = load(return_X_y=True)
        result = simulate(
            scale(X),
            y,
            strategies={"name": "expected-error", "labels": 3},
            models={"updates": LogisticRegression(), "refits": Refitted()},
            batch_sizes=5,
            trials=10,
            budget=25,
            initial=10,
            test_size=len(y) - 100,
        )
        random, updates, _, refits = result.summary()["accuracy"]
        yield load.__name__[5:], {"updates": updates, "exact refits": refits, "random": random}


def bmdr():
    X, y = data(1000 + LABELED, 2)
    mine = ours(X, y, "bmdr", 10, rounds=3)
    kernel = rbf_kernel(X, gamma=1 / WIDTH)

    def mismatch(batch):
        taken = np.isin(np.arange(len(X)), [*range(LABELED), *batch])
        signs = np.where(taken, 1 / taken.sum(), -1 / (~taken).sum())
        return 1000 * signs @ kernel @ signs

    strategy = alipy().QueryInstanceBMDR(X, y, gamma_ker=1 / WIDTH)
    # OSQP is the quicker of its two solvers.
    theirs = running(
        lambda rows: strategy.select(rows, np.delete(range(len(X)), rows), 10, "OSQP"), 2
    )
    note = f"1000 MMD² {mismatch(mine.batch):.3f}, peer {mismatch(theirs.batch):.3f}"
    yield report("`bmdr`, 1,000 rows", mine, "ALiPy", theirs, note)


def core_set():
    X, y = data(100_000, 10)
    mine, everything = ours(X, y, "core-set", 100), np.arange(len(X))
    strategy = alipy().QueryInstanceCoresetGreedy(X, y, everything)

    def radius(batch):
        return pairwise_distances_argmin_min(X, X[[*range(LABELED), *batch]])[1].max()

    for peer, theirs in {
        "ALiPy": running(lambda rows: strategy.select(rows, everything, 100), 3),
        "scikit-activeml": activeml(X, y, "CoreSet", 100, rounds=1),
    }.items():
        note = f"covering radius {radius(mine.batch):.2f}, peer {radius(theirs.batch):.2f}"
        yield report("`core-set`, 100,000 rows", mine, peer, theirs, note)


def badge():
    X, y = data(100_000, 10)
    mine, theirs = ours(X, y, "badge", 100), activeml(X, y, "Badge", 100, rounds=1)
    chances = LogisticRegression().fit(X[:LABELED], y[:LABELED]).predict_proba(X)
    chances[np.arange(len(X)), chances.argmax(axis=1)] -= 1

    def cost(batch):
        rows = np.r_[batch, 0:20_000]
        gradients = (chances[rows, :, None] * X[rows, None, :]).reshape(len(rows), -1)
        return np.mean(pairwise_distances_argmin_min(gradients[100:], gradients[:100])[1] ** 2)

    note = f"k-means cost {cost(mine.batch):.1f}, peer {cost(theirs.batch):.1f}"
    yield report("`badge`, 100,000 rows", mine, "scikit-activeml", theirs, note)


def _peak(strategy, count):
    def megabytes():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3

    with threadpool_limits(1):
        ours(*data(400, 10), strategy, 2, rounds=1)
        before = megabytes()
        X, y = data(count, 10)
        found = ours(X, y, strategy, 100, rounds=2)
    size = X.nbytes / 1e6
    return f"`{strategy}`, {count:,} rows", {
        "seconds": found.seconds,
        "first": found.first,
        "data, MB": round(size),
        "process, MB": round(megabytes()),
        "peak over data": (megabytes() - before) / size,
    }


def memory():
    for case in (("bmdr", 100_000), ("core-set", 1_000_000), ("badge", 1_000_000)):
        with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
            yield fresh.submit(_peak, *case).result()


PARTS = {
    "margin": margin,
    "expected-error": expected,
    "bmdr": bmdr,
    "core-set": core_set,
    "badge": badge,
    "memory": memory,
    "curves": curves,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    names = parser.parse_args().parts or PARTS
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for name in names:
            cases, rows = zip(*PARTS[name](), strict=True)
            publish(f"pools-{name}", pd.DataFrame(rows, cases))
