"""Accuracy from a machine's guesses and a few labels; and what useless guesses cost.

python benchmarks/guesses.py --data FOLDER [--only gain harm cost] [--sets NAME ...]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import load, split_rows
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

from fewlabels import Featurizer, Learner
from fewlabels._progress import quiet

RESULTS = Path(__file__).parents[1] / "docs" / "benchmarks" / "results"
GUESSED = ["misinfo", "stance", "tweet_sentiment", "imagenet_v2"]
HARMED = ["guessed/misinfo", "guessed/stance", "spambase", "satimage", "letter"]
STOPS, BATCH = (0, 100, 300), 25
SEEDS = {"gain": 3, "harm": 20}


def label(learner: Learner, truth: np.ndarray, labels: int) -> Learner:
    """Label what is asked, up to so many labels."""
    while (missing := labels - len(learner.labels)) > 0:
        rows = learner.ask(min(BATCH, missing))
        learner.tell(rows, truth[rows])
    return learner


def imitations(features, guesses: np.ndarray, pool, test, truth: np.ndarray) -> float:
    """Logistic regression trained on the guesses, with the penalty that does best on the test."""
    fits = (LogisticRegression(C=C, max_iter=300) for C in (0.3, 1, 3, 10, 30))
    return max(
        f.fit(features[pool], guesses[pool]).score(features[test], truth[test]) for f in fits
    )


def gain(folder: str, seeds: int, sets: list[str]) -> pd.DataFrame:
    """Accuracy on held-out rows, which have guesses too."""
    lines = []
    for name in sets or GUESSED:
        rows, truth = load(f"guessed/{name}", folder)
        given = {"guesses": rows.pop("guess").to_numpy()}
        if "guess_confidence" in rows:
            given["guess_confidence"] = rows.pop("guess_confidence").to_numpy()
        features = Featurizer().fit_transform(rows) if rows.shape[1] else None
        for seed in range(seeds):
            pool, test = split_rows(len(truth), seed, most_pool=len(truth))
            X, new, y = rows.iloc[pool], rows.iloc[test], truth[pool]
            ours = Learner(X, seed=seed, **{key: values[pool] for key, values in given.items()})
            plain = None if features is None else Learner(X, seed=seed)
            for labels in STOPS:
                label(ours, y, labels)
                made = {"guesses alone": given["guesses"][test]}
                made["ours"] = ours.predict(new, **{key: v[test] for key, v in given.items()})
                line = {"set": name, "labels": labels, "seed": seed}
                if plain is not None:
                    made["ours, new rows without guesses"] = ours.predict(new)
                    if labels:
                        made["ours without guesses"] = label(plain, y, labels).predict(new)
                    mended, told = given["guesses"].copy(), pool[list(ours.labels)]
                    mended[told] = truth[told]
                    line["trained on guesses"] = imitations(features, mended, pool, test, truth)
                lines.append(line | {key: np.mean(v == truth[test]) for key, v in made.items()})
    return pd.DataFrame(lines)


def harm(folder: str, seeds: int, sets: list[str]) -> pd.DataFrame:
    """At 100 labels, with guesses that are drawn at random, or that are always another class."""
    lines = []
    for name in sets or HARMED:
        rows, labels = load(name, folder)
        rows = rows.drop(columns=["guess", "guess_confidence"], errors="ignore")
        classes, truth = np.unique(labels, return_inverse=True)
        for seed in range(seeds):
            rng, size = np.random.default_rng([seed, 1]), len(classes)
            pool, test = split_rows(len(truth), seed)
            sure = rng.uniform(0.8, 1, len(truth))
            kinds = {
                "random": rng.integers(size, size=len(truth)),
                "wrong": (truth + rng.integers(1, size, len(truth))) % size,
            }
            line = {"set": name.split("/")[-1], "labels": 100, "seed": seed}
            for kind, guesses in {"none": None, **kinds}.items():
                given = {} if guesses is None else {"guesses": guesses, "guess_confidence": sure}
                known, new = ({key: v[at] for key, v in given.items()} for at in (pool, test))
                learner = label(Learner(rows.iloc[pool], seed=seed, **known), truth[pool], 100)
                line[kind] = np.mean(learner.predict(rows.iloc[test], **new) == truth[test])
            lines.append(line)
    return pd.DataFrame(lines)


def cost() -> pd.DataFrame:
    """CPU seconds on a million rows at 300 labels, without guesses and with."""
    X, y = make_classification(1_000_000, 20, n_informative=10, n_classes=4, random_state=0)
    rng = np.random.default_rng(0)
    guesses = np.where(rng.random(len(y)) < 0.25, rng.integers(4, size=len(y)), y)
    given, seconds = {"guesses": guesses, "guess_confidence": rng.uniform(0.5, 1, len(y))}, {}
    label(Learner(X[:500]), y, 50)  # Imports and compiling are not timed.
    for kind, options in {"without": {}, "with": given}.items():
        marks = [time.process_time()]
        learner = Learner(X, **options)
        learner.tell(range(200), y[:200])
        learner.ask(BATCH)
        marks.append(time.process_time())
        label(learner, y, 200 + 4 * BATCH)
        marks.append(time.process_time())
        learner.machine_labels()
        steps = np.diff([*marks, time.process_time()]) / [1, 4, 1]
        seconds[kind] = pd.Series(steps, ["first batch", "a later round", "labelling every row"])
    return pd.DataFrame(seconds).assign(ratio=lambda table: table["with"] / table["without"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--only", nargs="+", default=["gain", "harm", "cost"])
    parser.add_argument("--sets", nargs="+", default=[])
    parser.add_argument("--seeds", type=int)
    options = parser.parse_args()
    for part in (part for part in (gain, harm) if part.__name__ in options.only):
        runs = part(options.data, options.seeds or SEEDS[part.__name__], options.sets)
        if not options.sets:
            RESULTS.mkdir(exist_ok=True)
            runs.round(4).to_csv(RESULTS / f"guesses-{part.__name__}.csv", index=False)
        means = 100 * runs.drop(columns="seed").groupby(["set", "labels"], sort=False).mean()
        if part is harm:
            loss = 100 * (runs["none"] - runs["random"])
            by_set = loss.groupby([runs["set"], runs["labels"]]).agg(["mean", "sem"])
            means = means.join(by_set.add_prefix("loss to random: "))
        print(means.round(1).to_string(), flush=True)
    if "cost" in options.only:
        print(cost().round(2))


if __name__ == "__main__":
    with quiet():
        main()
