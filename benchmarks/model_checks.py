"""Confidence, wrong labels, size and speed. `label_ratio.py` runs these."""

import time
from functools import partial

import numpy as np
import pandas as pd
from curves import Protocol, answer, cut
from datasets import TABLES, TEXTS, Split, load, split
from sklearn.ensemble import RandomForestClassifier
from timing import clusters

from fewlabels import Learner
from fewlabels.experiments.metrics import calibration_error


def _labelled(parts: Split, seed: int, budget: int = 300) -> Learner:
    """A learner with the default audit, after `budget` labels or two thirds of a small pool."""
    learner = Learner(parts.pool, seed=seed)
    list(answer(learner, parts.pool_y, Protocol(budget=min(budget, 2 * len(parts.pool) // 3))))
    return learner


def confidence(folder: str) -> pd.DataFrame:
    """Expected calibration error on the unlabelled pool at 300 labels: ten bins, two seeds."""
    runs = []
    for name in TABLES + TEXTS:
        for seed in range(2):
            parts = cut(name, folder, seed, Protocol())
            learner = _labelled(parts, seed)
            left = np.setdiff1d(np.arange(len(parts.pool)), list(learner.state.history.labels))
            chances = learner.predict_proba(parts.pool.iloc[left])
            sure, right = chances.max(1), learner.classes_[chances.argmax(1)] == parts.pool_y[left]
            runs.append([name, sure.mean(), right.mean(), calibration_error(sure, right)])
    table = pd.DataFrame(runs, columns=["set", "confidence", "accuracy", "calibration error"])
    table = table.groupby("set", sort=False).mean()
    return pd.concat([table, table.mean().to_frame("all").T])


def mistakes(folder: str) -> pd.DataFrame:
    """The labels that `status` lists as likely mistakes, when 10% of 300 are wrong; one seed."""
    table = {}
    for name in TABLES + TEXTS:
        parts = cut(name, folder, 0, Protocol(wrong=0.1))
        wrong = parts.pool_y != cut(name, folder, 0, Protocol()).pool_y
        learner = _labelled(parts, 0)
        listed = [suspect.row for suspect in learner.suspects()]
        table[name] = {
            "wrong labels": wrong[list(learner.state.history.labels)].sum(),
            "listed": len(listed),
            "listed and wrong": wrong[listed].sum(),
        }
    table = pd.DataFrame(table).T
    return pd.concat([table, table.sum().to_frame("all").T])


def _timed(work):
    began = time.process_time()
    return work(), time.process_time() - began


def many_labels(folder: str) -> pd.DataFrame:
    """Accuracy, and CPU time to fit and predict, with every row of a large pool labelled."""
    cases = {name: split(*load(name, folder), 0, most_pool=50_000) for name in ["letter", "adult"]}
    X, y = clusters(51_500)
    cases["clusters"] = split(pd.DataFrame(X), y, 0, most_pool=50_000)
    table = {}
    for name, parts in cases.items():
        table[name] = {"labels": str(len(parts.pool))}
        for title, model in {"forest": RandomForestClassifier(), "ours": None}.items():
            learner = Learner(parts.pool, model, audit=0)
            learner.tell(np.arange(len(parts.pool)), parts.pool_y)
            predicted, seconds = _timed(partial(learner.predict, parts.test))
            table[name][title] = np.mean(predicted == parts.test_y)
            table[name][f"{title}, seconds"] = f"{seconds:.0f}"
    return pd.DataFrame(table).T


def speed(folder: str) -> pd.DataFrame:
    """CPU seconds of a round at 300 labels, 50 columns and 10 classes: the median of five."""
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import UncertaintySampling

    table = {}
    for count in (3_000, 10_000):
        X, y = clusters(count)
        learner, known = Learner(X, audit=0), np.full(count, np.nan)
        list(answer(learner, y, Protocol(budget=280, batch=70)))
        rows = list(learner.state.history.labels)
        forest = SklearnClassifier(RandomForestClassifier(), classes=np.unique(y))
        query = partial(UncertaintySampling("margin_sampling").query, X, known, forest)
        times = []
        for _ in range(5):
            known[rows] = y[rows]
            rows, seconds = _timed(partial(learner.ask, 10))
            learner.tell(rows, y[rows])
            times.append([_timed(partial(query, batch_size=10))[1], seconds])
        peer, own = np.median(times, axis=0)
        table[f"{count:,} rows"] = {"peer with a forest": peer, "ours": own, "ratio": peer / own}
    return pd.DataFrame(table).T
