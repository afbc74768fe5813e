"""How often the intervals for tags hold the truth.

A run labels 60 rows of a pool of 400, half of them for the audit, and is judged on 1,000 other
rows. To make many runs quick, each set's features are cut to their 24 leading components.
"""

from functools import cache

import numpy as np
import pandas as pd
from coverage_runs import arguments, results
from result_files import publish
from sklearn.decomposition import PCA
from tag_sets import as_lists, load_tags, scores

from fewlabels import Featurizer, Learner

POOL, TEST, BATCHES = 400, 1_000, (20, 40)
TROUBLED_RUNS = 75
CASES = ["go_emotions", "tickets", "digit_pairs+trouble"]


@cache
def components(name: str, folder: str) -> tuple[np.ndarray, pd.DataFrame]:
    rows, marks = load_tags(name, folder)
    return PCA(24, random_state=0).fit_transform(Featurizer().fit_transform(rows)), marks


def run(case: str, folder: str, seed: int) -> list[dict]:
    """Runs with trouble have, in turn: skips of rows with several tags, copies, and a late tag."""
    name, _, trouble = case.partition("+")
    if trouble and seed >= TROUBLED_RUNS:
        return []
    trouble = trouble and ["skips", "copies", "late tag"][seed % 3]
    (X, marks), rng = components(name, folder), np.random.default_rng(seed)
    pool, test = np.split(rng.permutation(len(X))[: POOL + TEST], [POOL])
    if trouble == "copies":
        pool = rng.choice(pool[: POOL // 2], POOL)
    tags, truth = list(marks.columns), marks.iloc[pool].reset_index(drop=True)
    known = tags[1:] if trouble == "late tag" else tags
    learner = Learner(X[pool], target="tags", classes=known, audit=0.5, seed=seed)
    for size in BATCHES:
        rows = learner.ask(size)
        hard = (truth.iloc[rows].sum(axis=1) > 1).to_numpy() & (rng.random(size) < 0.15)
        skipped = hard & (trouble == "skips")
        learner.skip(rows[skipped])
        learner.tell(rows[~skipped], as_lists(truth.loc[rows[~skipped], known]))
        learner.add_classes(known := tags)
    if trouble == "late tag":
        rows = learner.ask(5, review=True, find=tags[0])
        learner.tell(rows, as_lists(truth.loc[rows]))

    found, y = learner.assess(), marks.iloc[test].to_numpy(bool)
    given = np.array([np.isin(tags, listed) for listed in learner.predict(X[test])])
    in_use = truth.loc[list(learner.labels)].any().to_numpy()
    actual = scores(y, given) | {"macro-F1": scores(y[:, in_use], given[:, in_use])["macro-F1"]}
    pairs = [(figure, estimate, actual[figure]) for figure, estimate in found.headline]
    for tag, has, got in zip(tags, y.T, given.T, strict=True):
        pairs.append(("share", found.prevalence[tag], truth[tag].mean()))
        pairs += [("precision", found.precision[tag], has[got].mean())] if got.any() else []
        pairs += [("recall", found.recall[tag], got[has].mean())] if has.any() else []
    return [
        {
            "figure": figure,
            "held": estimate.low - 1e-9 <= true <= estimate.high + 1e-9,
            "width": estimate.width,
            "bias": estimate.value - true,
        }
        for figure, estimate, true in pairs
        if estimate.n
    ]


if __name__ == "__main__":
    table = results("tags", run, arguments(__doc__, runs=200, sets=CASES))
    groups = table.groupby(table["set"] + ": " + table["figure"])
    publish(
        "tag_coverage",
        groups[["held", "width", "bias"]].mean().assign(runs=groups["seed"].nunique()),
    )
