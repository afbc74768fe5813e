"""How well the order of `assess().weakest` agrees with the classes' true scores, at 300 labels."""

import numpy as np
from coverage_runs import arguments, cut, label_until, results
from result_files import publish
from scipy.stats import spearmanr
from sklearn.metrics import precision_recall_fscore_support

from fewlabels import Learner


def run(name: str, folder: str, seed: int) -> list[dict]:
    parts = cut(name, folder, seed)
    learner = Learner(parts.pool, seed=seed, classes=np.unique(parts.pool_y))
    label_until(learner, parts.pool_y, [50, 100, 200, 300])
    figures, rest = learner.assess(), np.delete(np.arange(len(parts.pool)), list(learner.labels))
    order = [score.label for score in figures.weakest]
    # The test set alone has too few rows of each class, so the pool's unlabelled rows join it.
    truth = np.append(parts.test_y, parts.pool_y[rest])
    predicted = np.append(learner.predict(parts.test), learner.predict(parts.pool.iloc[rest]))
    _, recall, f1, _ = precision_recall_fscore_support(
        truth, predicted, labels=order, zero_division=0
    )
    audited, places = [figures.recall[label].value for label in order], np.arange(len(order))
    return [
        {
            "with F1": spearmanr(places, f1).statistic,
            "with recall": spearmanr(places, recall).statistic,
            "audit alone, with recall": spearmanr(audited, recall).statistic,
        }
    ]


def main() -> None:
    found = results("weak", run, arguments(__doc__, runs=5, sets=["banking77", "letter"]))
    publish("estimates-weak-classes", found.drop(columns="seed").groupby("set").mean())


if __name__ == "__main__":
    main()
