"""Our defaults against careful practice: margin sampling beside a random hold-out.

The peer is scikit-activeml, and spends a fifth of the budget on measuring. Of its models, the one
that is most accurate on each set counts.
"""

import warnings

import numpy as np
import pandas as pd
from coverage_runs import arguments, cut, label_until, results
from curves import peer_features, peer_model
from datasets import TEXTS
from result_files import publish

from fewlabels import Learner
from fewlabels.estimates.proportions import wilson

BUDGETS, BATCH, HELD_OUT = (100, 300), 25, 0.2
PEER_MODELS = "logistic", "SVM", "forest"


def ours(name: str, folder: str, seed: int) -> list[dict]:
    parts = cut(name, folder, seed)
    learner, records = Learner(parts.pool, seed=seed), []
    for labels in range(BATCH, max(BUDGETS) + 1, BATCH):
        label_until(learner, parts.pool_y, [labels])
        if labels in BUDGETS:
            estimate, right = learner.accuracy(), learner.predict(parts.test) == parts.test_y
            records.append(record("ours", labels, right, estimate.low, estimate.high))
    return records


def peers(name: str, folder: str, seed: int) -> list[dict]:
    parts = cut(name, folder, seed)
    features = peer_features(parts, "embeddings" if name in TEXTS else "columns")
    with warnings.catch_warnings(action="ignore"):
        return [r for model in PEER_MODELS for r in careful(model, parts, features, seed)]


def careful(model: str, parts, features, seed: int) -> list[dict]:
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import UncertaintySampling

    # The pool is in random order, so its first rows are a random sample.
    reserved = round(HELD_OUT * max(BUDGETS))
    (pool, test), classes = features, np.unique(parts.pool_y)
    rows, truth = pool[reserved:], parts.pool_y[reserved:]
    classifier = SklearnClassifier(peer_model(model, seed), classes=classes, random_state=seed)
    strategy = UncertaintySampling(method="margin_sampling", random_state=seed)
    y, records = np.full(len(rows), np.nan), []
    classifier.fit(rows, y)
    for labels in range(BATCH, max(BUDGETS) + 1, BATCH):
        picked = strategy.query(
            rows, y, classifier, fit_clf=False, batch_size=round((1 - HELD_OUT) * BATCH)
        )
        y[picked] = truth[picked]
        classifier.fit(rows, y)
        if labels in BUDGETS:
            n = round(HELD_OUT * labels)
            low, high = wilson(np.sum(classifier.predict(pool[:n]) == parts.pool_y[:n]), n)
            records.append(
                record(model, labels, classifier.predict(test) == parts.test_y, low, high)
            )
    return records


def record(who: str, labels: int, right: np.ndarray, low: float, high: float) -> dict:
    return {
        "who": who,
        "labels": labels,
        "accuracy": 100 * right.mean(),
        "width": 100 * float(high - low),
    }


def main() -> None:
    options = arguments(__doc__, runs=10)
    found = pd.concat([results("peers", peers, options), results("ours", ours, options)])
    means = found.groupby(["labels", "set", "who"])[["accuracy", "width"]].mean().reset_index("who")
    best = means[means["who"] != "ours"].sort_values("accuracy").groupby(["labels", "set"]).last()
    table = means[means["who"] == "ours"].drop(columns="who").join(best.add_prefix("peer's "))
    table = table.rename(columns={"peer's who": "peer's model"})
    for labels in BUDGETS:
        table.loc[(labels, "mean"), :] = table.loc[labels].mean(numeric_only=True)
    table = table.sort_index(level="labels", sort_remaining=False)
    publish("estimates-holdout", table.set_axis([f"{name} at {n}" for n, name in table.index]))


if __name__ == "__main__":
    main()
