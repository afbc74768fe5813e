"""With many labels: the estimates from one fit tuned without the audit, and from plain folds.

    python benchmarks/many_labels.py --data FOLDER [--labels 1000] [--seeds 2]

Both judge the same model by the same audit. The truth is its accuracy on rows outside the pool.
"""

import argparse
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from result_files import publish

from fewlabels import Learner
from fewlabels._progress import quiet
from fewlabels.evaluation import scoring, targets

SETS = ["adult", "letter", "satimage", "spambase"]
WAYS = {"blind": 0, "folds": np.inf}


def measure(frame: pd.DataFrame, labels: int, seed: int) -> dict[str, float]:
    frame = frame.sample(frac=1, random_state=seed)[:12_000]
    X, y, count = frame.drop(columns="label"), frame["label"].to_numpy(), 2 * len(frame) // 3
    learner = Learner(X[:count], seed=seed)
    for _ in range(4):
        rows = learner.ask(labels // 4)
        learner.tell(rows, y[rows])
    state, truth = learner.state, np.mean(learner.predict(X[count:]) == y[count:])
    found = {}
    for way, least in WAYS.items():
        began = time.process_time()
        with patch.object(scoring, "_LEAST_LABELS_FOR_BLIND", least):
            estimate = targets.of(state).score_of(state, scoring.latest(state))
        found[f"{way}: points too high"] = 100 * (estimate.value - truth)
        found[f"{way}: held"] = estimate.low <= truth <= estimate.high
        found[f"{way}: CPU seconds"] = time.process_time() - began
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--labels", type=int, default=1_000)
    parser.add_argument("--seeds", type=int, default=2)
    given = parser.parse_args()
    runs = {}
    for name in SETS:
        frame = pd.read_csv(given.data / "tables" / f"{name}.csv.gz")
        for seed in range(given.seeds):
            with quiet():
                runs[f"{name}, seed {seed}"] = measure(frame, given.labels, seed)
    table = pd.DataFrame.from_dict(runs, orient="index").astype(float)
    table.loc["mean"] = table.mean()
    publish("many-labels", table)


if __name__ == "__main__":
    main()
