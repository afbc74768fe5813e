"""The goal `find` against ASReview and buscarpy: rows read to find 95%, and to be able to stop.

    python benchmarks/screening.py DATA peer.json [reviews] [table] [speed] [thresholds]

`screening_peer.py` writes `peer.json`. Each of its starts is run with three seeds of ours.
"""

import itertools
import json
import math
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import load, split
from screening_peer import BATCH, RECALL, REVIEWS, SEEDS, UNSEEN, known_rows, review

from fewlabels import Learner
from fewlabels.errors import NoLabelsError

RESULTS = Path(__file__).parents[1] / "docs" / "benchmarks" / "results"
REPEATS = 3


def search(X: pd.DataFrame, y: np.ndarray, start: int, seed: int) -> dict[str, float]:
    """Read until the goal is met, and on to the target should the proof have been wrong."""
    learner, wanted = Learner(X, seed=seed), int(y.sum())
    target = math.ceil(RECALL * wanted)
    learner.set_goal(find=1, recall=RECALL)
    rows, run, held = known_rows(y, start), {}, []
    while True:
        learner.tell(rows, y[rows])
        goal = learner.goal
        for rule, stops in {"estimate": goal.likely_met, "proof": goal.met}.items():
            if stops and rule not in run:
                run |= {rule: goal.read, f"{rule} reached": goal.found >= target}
        if goal.unfound and not goal.met:
            held.append(goal.unfound[1] <= wanted - goal.found <= goal.unfound[2])
        if goal.met and goal.found >= target:
            finds = next(read for read, found in goal.curve if found == target)
            return {"finds 95%": finds, **run, "interval held": np.mean(held or [np.nan])}
        rows = learner.ask(BATCH)


def reviews(folder: str, peer: dict, names: list[str] = REVIEWS + UNSEEN) -> pd.DataFrame:
    """Means for each review."""
    table = {}
    for name in names:
        X, y = review(name, folder)
        target = math.ceil(RECALL * y.sum())
        runs = [search(X, y, seed % SEEDS, seed) for seed in range(SEEDS * REPEATS)]
        table[name] = {
            "rows": len(y),
            "wanted": y.sum(),
            "peer finds 95%": np.mean([run["finds"][target - 1] for run in peer[name]]),
            "peer stops": np.mean([run["stop"] for run in peer[name]]),
            "peer reached": np.mean([r["finds"][target - 1] <= r["stop"] for r in peer[name]]),
            **pd.DataFrame(runs).mean(),
        }
    means = pd.DataFrame(table).T
    peers = {"finds 95%": "peer finds 95%", "proof": "peer stops", "estimate": "peer stops"}
    for ours, theirs in peers.items():
        means[f"{ours} / peer"] = means[ours] / means[theirs]
    shares = [name for name in means if name.endswith(("reached", "held"))]
    for group, members in {"all": names, "unseen": [n for n in names if n in UNSEEN]}.items():
        ratios = np.exp(np.log(means.loc[members].filter(like="/ peer")).mean())
        means.loc[group] = pd.concat([ratios, means.loc[members, shares].mean()])
    return means


def table(folder: str, peer: dict) -> pd.DataFrame:
    """Wanted rows found in mammography, against a forest and ASReview's SVM on its columns."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.svm import LinearSVC

    X, labels = load("mammography", folder)
    y, found = (labels == 1).astype(int), []
    for seed in range(5):
        learner, start = Learner(X, seed=seed), known_rows(y, seed)
        learner.set_goal(find=1)
        learner.tell(start, y[start])
        for _ in range(20):
            rows = learner.ask(2 * BATCH)
            learner.tell(rows, y[rows])
        found.append({"ours": learner.goal.found})
        models = {
            "forest": RandomForestClassifier(class_weight="balanced", random_state=seed),
            "SVM": LinearSVC(C=0.11, random_state=seed),
        }
        for name, model in models.items():
            read = list(start)
            for _ in range(20):
                known = y[read]
                weights = np.where(known, 1, known.sum() / (9.8 * (1 - known).sum()))
                model.fit(X.iloc[read], known, weights / weights.mean() if name == "SVM" else None)
                svm = name == "SVM"
                scores = model.decision_function(X) if svm else model.predict_proba(X)[:, 1]
                scores[read] = -np.inf
                read += np.argsort(-scores)[: 2 * BATCH].tolist()
            found[-1][name] = y[read].sum()
    return pd.DataFrame(found).mean().to_frame("found in 402 rows").T


def speed(folder: str, peer: dict) -> pd.DataFrame:
    """CPU seconds for a batch of 20,000 abstracts, each the halves of two real ones."""
    papers, y = map(list, zip(*(review(n, folder) for n in ["kitchenham", "ppi"]), strict=True))
    papers, y = pd.concat(papers, ignore_index=True).fillna(""), np.concatenate(y)
    one, other = np.random.default_rng(0).integers(len(y), size=(2, 20_000))
    texts = papers["abstract"].tolist()
    joined = [texts[a][:700] + texts[b][700:] for a, b in zip(one, other, strict=True)]
    X = pd.DataFrame({"title": papers["title"].to_numpy()[one], "abstract": joined})
    learner, y, seconds = Learner(X), y[one], {}
    learner.set_goal(find=1)
    for name, rows in [("first", known_rows(y, 0)), ("100", range(100)), ("5,000", range(5000))]:
        learner.tell(rows := [*rows, *learner.pending], y[rows])
        began = time.process_time()
        learner.ask(20)
        assert learner.goal
        seconds[name if name == "first" else f"after {name} labels"] = time.process_time() - began
    return pd.DataFrame(seconds, index=["CPU seconds"])


def thresholds(folder: str, peer: dict) -> pd.DataFrame:
    """After 300 labels: how often a threshold for the rarest class does on new rows as it says."""
    runs = []
    for name, seed in itertools.product(["mammography", "spambase", "satimage"], range(10)):
        parts = split(*load(name, folder), seed, most_pool=4000)
        learner, rare = Learner(parts.pool, seed=seed), int(np.bincount(parts.pool_y).argmin())
        for _ in range(6):
            learner.tell(rows := learner.ask(50), parts.pool_y[rows])
        members = parts.test_y == rare
        for measure in ("precision", "recall"):
            run = {"set": name, "wanted": f"{measure} 0.8", "refused": 1.0}
            with suppress(NoLabelsError):
                cut = learner.threshold(rare, **{measure: 0.8})
                given = learner.predict(parts.test, threshold=cut) == rare
                true = {"precision": members[given].mean(), "recall": given[members].mean()}
                held = [getattr(cut, m).low <= true[m] <= getattr(cut, m).high for m in true]
                run |= {"refused": 0.0, "reached": float(true[measure] >= 0.8), **true}
                run["intervals held"] = np.mean(held)
            runs.append(run)
    return pd.DataFrame(runs).groupby(["set", "wanted"]).mean()


def main(folder: str, peer: str, *names: str) -> None:
    for part in [
        part for part in (reviews, table, speed, thresholds) if part.__name__ in names or not names
    ]:
        result = part(folder, json.loads(Path(peer).read_text())).round(3)
        RESULTS.mkdir(exist_ok=True)
        result.to_csv(RESULTS / f"screening_{part.__name__}.csv")
        print(result.to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
