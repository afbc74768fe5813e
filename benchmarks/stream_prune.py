"""Models trained on a pruned share of the rows, on a random share of that size, and on all.

python benchmarks/stream_prune.py --data FOLDER
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from result_files import publish
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from stream_sets import load
from xgboost import XGBClassifier

from fewlabels import prune

SETS = ["adult", "electricity", "mammography", "mushrooms", "satimage", "spambase"]
MODELS = {
    "logistic": lambda: LogisticRegression(max_iter=500),
    "boosting": lambda: XGBClassifier(n_estimators=60, max_depth=4, learning_rate=0.15, max_bin=64),
}


def trial(X, y, share: float, seed: int):
    order = np.random.default_rng(seed).permutation(len(y))
    test, train = order[: len(y) // 4], order[len(y) // 4 :]
    kept = prune(X[train], y[train], share=share, seed=seed)
    hard = prune(X[train], y[train], share=share, seed=seed, rule="absolute-error")
    subsets = {
        "all": (train, None),
        "random": (train[: len(kept.rows)], None),
        "pruned": (train[kept.rows], None),
        "pruned, weighted": (train[kept.rows], kept.weights / kept.weights.mean()),
        "absolute error, weighted": (train[hard.rows], hard.weights / hard.weights.mean()),
    }
    for subset, (rows, weights) in subsets.items():
        for name, model in MODELS.items():
            fitted = model().fit(X[rows], y[rows], sample_weight=weights)
            probabilities = fitted.predict_proba(X[test])
            error = np.mean(probabilities.argmax(axis=1) != y[test])
            yield name, subset, 100 * error, log_loss(y[test], probabilities)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="holds streams/ and tables/")
    parser.add_argument("--share", type=float, default=0.1)
    parser.add_argument("--trials", type=int, default=5)
    options = parser.parse_args()
    lines = [
        (name, *line)
        for name in SETS
        for seed in range(options.trials)
        for line in trial(*load(options.data, name), options.share, seed)
    ]
    table = pd.DataFrame(lines, columns=["set", "model", "subset", "error %", "log loss"])
    table["case"] = table["model"] + ", " + table["set"]
    for figure, name in ("error %", "error"), ("log loss", "loss"):
        publish(f"streams-prune-{name}", table.pivot_table(figure, "case", "subset"))


if __name__ == "__main__":
    main()
