"""How often the 95% intervals hold the truth, beside plain cross-validation's."""

from functools import partial

import numpy as np
import pandas as pd
from coverage_runs import arguments, cut, label_until, results
from result_files import publish
from scipy.stats import binom
from sklearn.metrics import precision_recall_fscore_support

from fewlabels import Learner
from fewlabels.estimates import confusion
from fewlabels.estimates.audit import Audit
from fewlabels.estimates.proportions import wilson
from fewlabels.evaluation.sample import audit_sample
from fewlabels.evaluation.scoring import latest_audit, trained_on

BATCHES = {100: [50, 100], 300: [200, 300]}
CROSS_VALIDATED_RUNS, FOLDS = 5, 5
REDRAWN_AUDITS = 100
LARGEST_FACTOR = 64


def run(name: str, folder: str, seed: int) -> list[dict]:
    parts, records = cut(name, folder, seed), []
    learner = Learner(parts.pool, seed=seed, classes=np.unique(parts.pool_y))
    for labels, totals in BATCHES.items():
        label_until(learner, parts.pool_y, totals)
        records += [record | {"labels": labels} for record in judge(learner, parts, seed)]
    return records


def judge(learner: Learner, parts, seed: int) -> list[dict]:
    figures, classes, guesses = learner.assess(), learner.classes_, learner.predict(parts.test)
    accuracy = np.mean(guesses == parts.test_y)
    precision, recall, f1, _ = precision_recall_fscore_support(
        parts.test_y, guesses, labels=classes, zero_division=np.nan
    )
    in_use = np.isin(classes, list(learner.labels.values()))
    size = len(audit_sample(learner.state).rows)
    records = [
        record("accuracy", figures.accuracy, accuracy) | {"size": size},
        redrawn(learner, parts, seed),
        record("macro-F1", figures.macro_f1, np.nanmean(f1[in_use])),
    ]
    for k, label in enumerate(classes):
        share = np.mean(parts.pool_y == label)
        records += [
            record("share", figures.prevalence[label], share)
            | {"class": label, "size": size, "pool": len(parts.pool)},
            record("precision", figures.precision[label], precision[k]) | {"class": label},
            record("recall", figures.recall[label], recall[k]) | {"class": label},
        ]
    truth = pd.crosstab(parts.test_y, guesses, normalize=True).stack()
    cells = [figures.confusion[true][guess] for true, guess in truth.index[truth > 0]]
    held = [c.low <= true <= c.high for c, true in zip(cells, truth[truth > 0], strict=True)]
    records.append({"figure": "confusion", "truth": 0.0, "held": np.mean(held)})
    if seed < CROSS_VALIDATED_RUNS:
        records.append(cross_validated(learner, accuracy))
    return records


def record(figure: str, estimate, truth: float) -> dict:
    return {
        "figure": figure,
        "truth": truth,
        "held": float(estimate.low <= truth <= estimate.high),
        "error": estimate.value - truth,
        "width": estimate.high - estimate.low,
    }


def redrawn(learner: Learner, parts, seed: int) -> dict:
    """The interval alone, for the run's model: more audits of its size, drawn from the test set."""
    chances, audit = learner.predict_proba(parts.test), latest_audit(learner.state)
    n, more, rng = len(audit.rows), len(audit.confidences), np.random.default_rng(seed)
    truth, held = np.mean(chances.argmax(axis=1) == parts.test_y), []
    for _ in range(REDRAWN_AUDITS):
        rows, ahead = np.split(rng.integers(len(chances), size=n + more), [n])
        scored, confidences = chances[rows], chances[ahead].max(axis=1)
        plain = np.ones(n, int), scored, scored, np.zeros(n)
        new = Audit(parts.test_y[rows], *plain, confidences, np.arange(n), audit.overlap)
        _, low, high = confusion.either_way(new, partial(confusion.accuracy, luck=new.luck))
        held.append(low <= truth <= high)
    _, low, high = confusion.either_way(audit, confusion.accuracy)
    return {"figure": "redrawn", "truth": truth, "held": np.mean(held), "width": high - low}


def cross_validated(learner: Learner, truth: float) -> dict:
    """What folds over all the labels say, with Wilson's interval."""
    state, right = learner.state, 0
    data = state.training
    folds = np.random.default_rng(0).permutation(len(data.rows)) % FOLDS
    for fold in range(FOLDS):
        model, held = trained_on(state, np.flatnonzero(folds != fold)).model, folds == fold
        guesses = state.trainer.probabilities(model, data.rows[held]).argmax(axis=1)
        right += np.sum(guesses == data.y[held])
    low, high = wilson(right, len(folds))
    error = right / len(folds) - truth
    return {"figure": "CV", "truth": truth, "held": float(low <= truth <= high), "error": error}


def worth(shares: pd.DataFrame) -> float:
    """How many times the audit's labels a plain random sample needs for the same mean width."""
    size, pool = shares["size"].mean(), shares["pool"].mean()
    rates = shares.groupby("class")["truth"].mean().to_numpy()
    sizes = np.geomspace(size / 2, min(LARGEST_FACTOR * size, pool - 1), 40).astype(int)
    widths = []
    for n in sizes:
        hits, finite = np.arange(n + 1), 1 / (1 - n / pool)
        low, high = wilson(hits * finite, n * finite)
        widths.append(np.mean(binom.pmf(hits, n, rates[:, None]) @ (high - low)))
    return float(np.interp(-shares["width"].mean(), -np.array(widths), sizes) / size)


def summary(found: pd.DataFrame) -> dict[str, dict[str, float]]:
    of = dict(list(found.dropna(subset="truth").groupby("figure")))
    by_class = {
        name: 100 * of[name].groupby(["set", "class"])["held"].mean().min()
        for name in ("share", "precision", "recall")
    }

    def mean(figure: str, column: str) -> float:
        return 100 * of[figure].groupby("set")[column].mean().mean()

    return {
        "accuracy": {
            "true": mean("accuracy", "truth"),
            "held": mean("accuracy", "held"),
            "bias": mean("accuracy", "error"),
            "width": mean("accuracy", "width"),
            "audit labels": mean("accuracy", "size") / 100,
            "held, redrawn": mean("redrawn", "held"),
            "width without confidence": mean("redrawn", "width"),
            "CV held": mean("CV", "held"),
            "CV bias": mean("CV", "error"),
        },
        "shares": {
            "held": mean("share", "held"),
            "worst class": by_class["share"],
            "largest bias": 100 * of["share"].groupby(["set", "class"])["error"].mean().abs().max(),
            "width": mean("share", "width"),
            "worth": worth(of["share"]) if found["set"].nunique() == 1 else np.nan,
        },
        "other-figures": {
            "precision": mean("precision", "held"),
            "precision, worst class": by_class["precision"],
            "recall": mean("recall", "held"),
            "recall, worst class": by_class["recall"],
            "confusion cells": mean("confusion", "held"),
            "macro-F1": mean("macro-F1", "held"),
            "macro-F1 bias": mean("macro-F1", "error"),
            "macro-F1 width": mean("macro-F1", "width"),
        },
    }


def main() -> None:
    found = results("coverage", run, arguments(__doc__, runs=10))
    groups = {}
    for labels, part in found.groupby("labels"):
        for name, rows in [*part.groupby("set"), ("all", part)]:
            groups[labels, name] = summary(rows)
        good = [
            tables["shares"]["worth"]
            for (size, name), tables in groups.items()
            if size == labels and name != "all" and tables["accuracy"]["true"] >= 90
        ]
        groups[labels, "all"]["shares"]["worth"] = np.exp(np.mean(np.log(good)))
    for title in next(iter(groups.values())):
        rows = {f"{name} at {size}": tables[title] for (size, name), tables in groups.items()}
        publish(f"estimates-{title}", pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
