"""Where random draws and importance weights pay, and what they cost.

    python benchmarks/pool_weights.py --data FOLDER [--model default]

One model picks 300 labels in batches of 10, after 20 random ones. At 100, 200 and 300 labels it is
tested, and so are other models trained on the same labels and weights. Figures are differences from
random picks on the same splits, times 100, with a standard error over the splits.
"""

import argparse
import warnings

import datasets
import joblib
import numpy as np
import pandas as pd
from result_files import publish
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from fewlabels import Featurizer, Learner
from fewlabels._progress import track
from fewlabels.experiments.metrics import measure

# The tempered scheme's defaults were chosen on the first list, and never on the second.
SEEN = ["ex8a", "gcloudub", "tictactoe", "vehicle", "adult", "satimage", "spambase", "mammography"]
UNSEEN = ["letter", "electricity", "credit_approval", "raisin", "digits", "attrition"]

SCHEMES = {
    "random": ("random", None),
    "ranked, no weights": ("auto", None),
    "zhan": ("auto", "zhan"),
    "zhan, mean1": ("auto", {"scale": "mean1"}),
    "zhan, mean1, strength 0.5": ("auto", {"scale": "mean1", "strength": 0.5}),
    "tempered, strength 0": ("auto", {"name": "tempered", "strength": 0}),
    "tempered": ("auto", "tempered"),
    "tempered, strength 1 (LURE)": ("auto", {"name": "tempered", "strength": 1}),
    "upal, mean1": ({"name": "upal", "scale": "mean1"}, None),
    "swal-prop, mean1": ({"name": "swal-prop", "scale": "mean1"}, None),
}
WITH_DEFAULT_MODEL = ["random", "ranked, no weights", "zhan", "tempered"]
OTHERS = [
    RandomForestClassifier(20, min_samples_leaf=2, random_state=0),
    DecisionTreeClassifier(max_depth=4, random_state=0),
    GaussianNB(var_smoothing=0.01),
]


def tested(model, X, y, classes):
    probabilities = np.zeros((len(y), classes))
    probabilities[:, model.classes_] = model.predict_proba(X)
    return measure(probabilities, y)


def trial(name, folder, seed, model):
    warnings.simplefilter("ignore")
    parts = datasets.split(*datasets.load(name, folder), seed)
    coder, y, truth = Featurizer(), parts.pool_y, parts.test_y
    X, test = coder.fit_transform(parts.pool), coder.transform(parts.test)
    X, test = (rows.toarray() if sparse.issparse(rows) else rows for rows in (X, test))
    classes, lines = max(y.max(), truth.max()) + 1, []
    linear = LogisticRegression(tol=1e-3)
    forest, line = (
        tested(clone(one).fit(X, y), test, truth, classes)["accuracy"]
        for one in (OTHERS[0], linear)
    )
    for scheme in SCHEMES if model == "logistic" else WITH_DEFAULT_MODEL:
        strategy, debias = SCHEMES[scheme]
        if model == "logistic":
            strategy = "margin" if strategy == "auto" else strategy
            learner, new = Learner(X, linear, strategy, debias, audit=0, seed=seed), test
        else:
            learner, new = (
                Learner(parts.pool, None, strategy, debias, audit=0, seed=seed),
                parts.test,
            )
        learner.tell(np.arange(20), y[:20])
        for labels in range(30, 301, 10):
            rows = learner.ask(10)
            learner.tell(rows, y[rows])
            if labels % 100:
                continue
            rows, weights = map(list, zip(*learner.training_weights.items(), strict=True))
            others = [clone(other).fit(X[rows], y[rows], weights) for other in OTHERS]
            reused = pd.DataFrame(tested(other, test, truth, classes) for other in others).mean()
            own = tested(learner, new, truth, classes)
            lines.append({"set": name, "seed": seed, "scheme": scheme, "gap": forest - line} | own)
            lines[-1] |= reused.add_prefix("reused_").to_dict()
    return lines


def table(results):
    columns = {"accuracy": "accuracy", "log_loss": "log loss", "calibration_error": "calibration"}
    columns |= {f"reused_{metric}": f"reused: {title}" for metric, title in columns.items()}
    means = results.groupby(["scheme", "seed"], sort=False)[list(columns)].mean()
    gains = (100 * means.sub(means.loc["random"], level="seed")).groupby("scheme", sort=False)
    cells = gains.mean().map("{:+.1f}".format) + gains.sem().map(" ± {:.1f}".format)
    return cells.drop("random").rename(columns=columns)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--model", choices=["logistic", "default"], default="logistic")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    tasks = [(name, seed) for name in SEEN + UNSEEN for seed in range(10, 10 + given.seeds)]
    done = joblib.Parallel(given.jobs, return_as="generator")(
        joblib.delayed(trial)(name, given.data, seed, given.model) for name, seed in tasks
    )
    results = pd.DataFrame(
        line for lines in track(done, "Trials", total=len(tasks)) for line in lines
    )
    gaps = results.groupby("set", sort=False)["gap"].mean()
    groups = {"all": SEEN + UNSEEN, "unseen": UNSEEN}
    if given.model == "logistic":
        # A forest beats the linear model by 3 points on the whole pool.
        groups["misfit"] = [*gaps.index[gaps > 0.03]]
    for title, names in groups.items():
        print(", ".join(names))
        publish(f"pools-weights-{given.model}-{title}", table(results[results["set"].isin(names)]))
