"""Confidence, wrong labels, screening, size and speed. `label_ratio.py` runs these."""

import time
from functools import partial

import numpy as np
import pandas as pd
from curves import PEER_MODELS, SEEDS, Protocol, answer, cached, cut, peer_features, peer_model
from datasets import RARE, TABLES, TEXTS, Split, load, split
from sklearn.ensemble import RandomForestClassifier
from timing import clusters

from fewlabels import Learner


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
            gaps = np.bincount(np.minimum(10 * sure, 9).astype(int), sure - right)
            runs.append([name, sure.mean(), right.mean(), np.abs(gaps).sum() / len(left)])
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


def _certainty_sampling(parts: Split, features: str, model: str, seed: int) -> list[int]:
    """Rows found after each batch, picking at random until both classes have been met."""
    pool, y = peer_features(parts, features)[0], parts.pool_y
    rng, taken, found = np.random.default_rng(seed), np.zeros(len(y), bool), []
    for _ in range(30):
        scores = rng.random(len(y))
        if len(set(y[taken])) == 2:
            scores = peer_model(model, seed).fit(pool[taken], y[taken]).predict_proba(pool)[:, 1]
        taken[np.argsort(np.where(taken, np.inf, -scores))[:10]] = True
        found.append(int(y[taken].sum()))
    return found


def _finding(parts: Split, seed: int) -> list[int]:
    learner, found = Learner(parts.pool, audit=0, seed=seed), []
    for _ in range(30):
        rows = learner.ask(10, find=1)
        learner.tell(rows, parts.pool_y[rows])
        found.append(parts.pool_y[rows].sum())
    return np.cumsum(found).tolist()


def screening(folder: str) -> pd.DataFrame:
    """Rows of the rare class found by `ask(10, find=...)`, and by the best certainty sampling."""
    table = {}
    for name, features in zip(RARE, ["columns", "embeddings"], strict=True):
        splits = dict(enumerate(cut(name, folder, seed, Protocol()) for seed in range(SEEDS)))
        found = {"ours": [_finding(parts, seed) for seed, parts in splits.items()]}
        for model in PEER_MODELS:
            found[model] = [
                cached(
                    (name, model, "certainty", seed),
                    partial(_certainty_sampling, parts, features, model, seed),
                )
                for seed, parts in splits.items()
            ]
        means = pd.DataFrame({model: np.mean(runs, axis=0) for model, runs in found.items()})
        for labels in (100, 200, 300):
            row = means.loc[labels // 10 - 1]
            table[f"{name}, {labels} labels"] = {
                "in the pool": f"{np.mean([parts.pool_y.sum() for parts in splits.values()]):.1f}",
                "best peer model": row[PEER_MODELS].idxmax(),
                "peer": f"{row[PEER_MODELS].max():.1f}",
                "ours": f"{row['ours']:.1f}",
            }
    return pd.DataFrame(table).T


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
