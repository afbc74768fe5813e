"""Tags: the F1 at 200 labels against a logistic regression and small-text, and a round's time.

The peers get our features. Their penalty, class weights and threshold are those that do best on
the test rows, which no tuning on the labels could beat. small-text's strategies need its version 2.
"""

import time
from functools import cache

import numpy as np
import pandas as pd
from coverage_runs import arguments, results
from result_files import publish
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from tag_sets import DESIGN, UNSEEN, as_lists, load_tags, scores

from fewlabels import Featurizer, Learner

LABELS, BATCH, TEST = 200, 25, 1_000
SETTINGS = [(C, weight) for C in (0.3, 3, 30) for weight in (None, "balanced")]
STRATEGIES = [
    "AdaptiveActiveLearning",
    "CategoryVectorInconsistencyAndRanking",
    "LabelCardinalityInconsistency",
]


@cache
def featurized(name: str, folder: str) -> tuple[pd.DataFrame, np.ndarray, pd.DataFrame]:
    """The rows, their features and their tags. The first `TEST` rows are the test set."""
    rows, marks = load_tags(name, folder)
    return rows, Featurizer().fit(rows[TEST:]).transform(rows), marks


def ours(rows: pd.DataFrame, marks: pd.DataFrame, seed: int, *, declared: bool) -> dict:
    classes = list(marks.columns) if declared else None
    learner = Learner(rows[TEST:], target="tags", classes=classes, seed=seed)
    while len(learner.labels) < LABELS:
        asked = learner.ask(BATCH)
        learner.tell(asked, as_lists(marks.iloc[TEST + asked]))
    given = np.array([marks.columns.isin(tags) for tags in learner.predict(rows[:TEST])])
    return scores(marks[:TEST].to_numpy(), given)


class OneAgainstRest:
    """A logistic regression for each tag. Turning to the labelled rows' span only saves time."""

    multi_label = True

    def __init__(self, X: np.ndarray, y: np.ndarray, C: float, weight: str | None) -> None:
        self.num_classes, basis = y.shape[1], np.linalg.qr(X.T)[0]
        turned = X @ basis
        self.slopes, self.intercepts = (
            np.zeros((X.shape[1], y.shape[1])),
            np.full(y.shape[1], -30.0),
        )
        for tag in np.flatnonzero(y.any(axis=0)):
            model = LogisticRegression(C=C, class_weight=weight, max_iter=300).fit(
                turned, y[:, tag]
            )
            self.slopes[:, tag], self.intercepts[tag] = basis @ model.coef_[0], model.intercept_[0]

    def predict_proba(self, rows) -> np.ndarray:
        X = getattr(rows, "x", rows)  # small-text passes its own data sets.
        return 1 / (1 + np.exp(-X @ self.slopes - self.intercepts))


def with_hindsight(X: np.ndarray, y: np.ndarray, rows: np.ndarray) -> tuple[dict, tuple]:
    """The scores and the setting with the highest micro-F1 plus macro-F1 on the test rows."""
    tried = []
    for setting in SETTINGS:
        chances = OneAgainstRest(X[rows], y[rows], *setting).predict_proba(X[:TEST])
        cuts = np.quantile(chances, 1 - y.mean() * np.geomspace(0.5, 2.5, 15))
        tried += [(scores(y[:TEST], chances >= cut), setting) for cut in cuts]
    return max(tried, key=lambda pair: pair[0]["micro-F1"] + pair[0]["macro-F1"])


def small_text(X: np.ndarray, y: np.ndarray, name: str, rows: np.ndarray, C: float) -> np.ndarray:
    """The rows that a strategy labels. Weighted classes make its threshold of a half a fair one."""
    from small_text import SklearnDataset
    from small_text.query_strategies import multi_label

    strategy = getattr(multi_label, name)(**({"pbar": None} if "Vector" in name else {}))
    data = SklearnDataset(X, sparse.csr_matrix(y), target_labels=np.arange(y.shape[1]))
    while len(rows) < LABELS:
        model, told = OneAgainstRest(X[rows], y[rows], C, "balanced"), sparse.csr_matrix(y[rows])
        left = np.setdiff1d(np.arange(TEST, len(X)), rows)
        rows = np.append(rows, strategy.query(model, data, left, rows, told, n=BATCH))
    return rows


def quality(name: str, folder: str, seed: int) -> list[dict]:
    rows, X, marks = featurized(name, folder)
    y, order = marks.to_numpy(), TEST + np.random.default_rng(seed).permutation(len(X) - TEST)
    found = {"ours, tags declared": ours(rows, marks, seed, declared=True)}
    if "text" in rows:
        found["ours, not declared"] = ours(rows, marks, seed, declared=False)
        numbered = marks.set_axis(map(str, range(y.shape[1])), axis=1)
        found["ours, no names"] = ours(rows, numbered, seed, declared=True)
    found["regression, 400 random"], (C, _) = with_hindsight(X, y, order[: 2 * LABELS])
    for strategy in STRATEGIES:
        found[strategy] = with_hindsight(X, y, small_text(X, y, strategy, order[:BATCH], C))[0]
    return [{"method": method} | figures for method, figures in found.items()]


def round_times(folder: str) -> pd.DataFrame:
    """CPU seconds to learn from a batch and ask for the next, with 200 made-up tags or classes."""
    found = {}
    for name in ("tickets", "digit_pairs"):
        rows, X, _ = featurized(name, folder)
        affinity = (X - X.mean(axis=0)) @ np.random.default_rng(0).normal(size=(X.shape[1], 200))
        best = np.argsort(-affinity / affinity.std(axis=0), axis=1)[:, :2]
        names = np.array([f"topic {number}" for number in range(200)])
        answers = {
            "tags": names[best],
            "class": names[best[:, 0]],
            "two classes": names[best[:, 0] % 2],
        }
        for labels in (200, 1_000):
            times = {}
            for kind, answer in answers.items():
                target, spent = "tags" if kind == "tags" else "class", []
                learner = Learner(rows, target=target, classes=np.unique(answer).tolist())
                asked = np.arange(labels)
                for _ in range(4):
                    start = time.process_time()
                    learner.tell(asked, answer[asked].tolist())
                    asked = learner.ask(20)
                    spent.append(time.process_time() - start)
                times[kind] = np.median(spent[1:])
            found[f"{name}, {labels} labels"] = times | {"ratio": times["tags"] / times["class"]}
    return pd.DataFrame(found).T


if __name__ == "__main__":
    options = arguments(__doc__, runs=3, sets=DESIGN + UNSEEN, only='"quality" or "time".')
    if options.only != "quality":
        publish("tag_rounds", round_times(options.data))
    if options.only != "time":
        table = results("tags", quality, options)
        groups = table.groupby(table["set"] + ": " + table["method"], sort=False)
        publish("tags", groups[["micro-F1", "macro-F1", "whole rows right"]].mean())
