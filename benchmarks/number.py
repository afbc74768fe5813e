"""Predicting a number: labels saved, the coverage of the intervals, and the time of a round.

    python benchmarks/number.py --data FOLDER [--only labels unseen estimates width time]

Each part writes docs/benchmarks/results/number-PART.csv. The peers' curves are cached in
benchmarks/.cache; ours are always computed.
"""

import argparse
import time

import numpy as np
import pandas as pd
from curves import geometric_mean, label_ratio
from datasets import NUMBERS, SKEWED_NUMBERS, UNSEEN_NUMBERS, Split, split_rows
from number_peers import BATCH, BUDGET, cut, finalists, forest_error, loaded
from result_files import publish

from fewlabels import Learner
from fewlabels.experiments.metrics import measure_number

SEEDS, RUNS = 5, 200


def our_curve(parts: Split, seed: int, audit: float | str, *, last_only=False) -> pd.DataFrame:
    """The defaults, scored after each batch. Audit labels count towards the budget."""
    learner = Learner(parts.pool, target="number", audit=audit, seed=seed)
    test, points = learner.state.trainer.new_inputs(parts.test), {}
    for done in range(BATCH, BUDGET + 1, BATCH):
        learner.tell(rows := learner.ask(BATCH), parts.pool_y[rows])
        if done == BUDGET or not last_only:
            points[done] = measure_number(learner.fitted().outputs(test), parts.test_y)
    return pd.DataFrame(points).T


def mean_curve(name: str, folder: str, audit: float | str, **options) -> pd.DataFrame:
    curves = (our_curve(cut(name, folder, seed), seed, audit, **options) for seed in range(SEEDS))
    return sum(curves) / SEEDS


def mean_forest_error(name: str, folder: str) -> float:
    return np.mean([forest_error(name, folder, seed) for seed in range(SEEDS)])


def labels(folder: str) -> pd.DataFrame:
    """Against a forest on 400 random rows, and against scikit-activeml's best few pairs."""
    table = {}
    for name in NUMBERS:
        peers, forest = finalists(name, folder, SEEDS), mean_forest_error(name, folder)
        best, peer = next(iter(peers.items()))
        row = {"forest on 400": forest, "best peer": best, "peer's error": peer.iloc[-1]}
        for audit in "auto", 0:
            curve = mean_curve(name, folder, audit)
            # As a share of the peer's last, errors get the tolerance that accuracies have.
            ratios = [
                label_ratio(-curve.error / p.iloc[-1], -p / p.iloc[-1]) for p in peers.values()
            ]
            figures = {
                "error": curve.error.iloc[-1],
                "ratio to forest": curve.error.iloc[-1] / forest,
            }
            figures |= {"label ratio": ratios[0], "least label ratio": min(ratios)}
            figures |= {f"coverage at {n}": curve.coverage[n] for n in (40, 100, BUDGET)}
            row |= {f"{figure}, audit={audit}": value for figure, value in figures.items()}
        table[name] = row
    return with_means(table)


def unseen(folder: str) -> pd.DataFrame:
    """The defaults at 200 labels against the forest, on tables that no choice was made on."""
    table = {}
    for name in UNSEEN_NUMBERS:
        last = mean_curve(name, folder, "auto", last_only=True).iloc[-1]
        ratio = last.error / mean_forest_error(name, folder)
        table[name] = {"ratio to forest": ratio, "coverage": last.coverage}
    return with_means(table)


def with_means(table: dict[str, dict]) -> pd.DataFrame:
    ratios = pd.DataFrame(table).T.filter(like="ratio").astype(float)
    return pd.DataFrame(table | {"all": ratios.apply(geometric_mean).to_dict()}).T


def held(name: str, folder: str, seed: int, label) -> dict[str, float]:
    """Whether each interval holds, once `label` has labelled some of a pool of 1,000."""
    rows, y = loaded(name, folder)
    pool, test = split_rows(len(y), seed, most_pool=1_000)
    learner = Learner(rows.iloc[pool], target="number", seed=seed)
    label(learner, y[pool])
    found, model = learner.assess(), learner.fitted()
    truths = measure_number(
        model.outputs(learner.state.trainer.new_inputs(rows.iloc[test])), y[test]
    )
    truths |= {"baseline": np.abs(y - np.median(y)).mean(), "mean": y[pool].mean()}
    result = {"labels": len(learner.labels), "audit labels": found.error.n}
    for figure in "error", "baseline", "mean", "coverage":
        estimate = getattr(found, figure)
        result[f"{figure} held"] = estimate.low <= truths[figure] <= estimate.high
    widths = {
        f"{f}'s width / error": getattr(found, f).width / truths["error"] for f in ("error", "mean")
    }
    return result | widths | {"prediction intervals held": truths["coverage"]}


def over_runs(names, folder: str, runs: int, label) -> pd.DataFrame:
    table = {
        name: pd.DataFrame(held(name, folder, s, label) for s in range(runs)) for name in names
    }
    return pd.DataFrame({name: found.mean() for name, found in table.items()}).T.assign(runs=runs)


def estimates(folder: str) -> pd.DataFrame:
    """After 100 labels in two batches."""

    def label(learner: Learner, y: np.ndarray) -> None:
        for size in 40, 60:
            learner.tell(rows := learner.ask(size), y[rows])

    return over_runs([*NUMBERS, *SKEWED_NUMBERS], folder, RUNS, label)


def width(folder: str) -> pd.DataFrame:
    """When the goal `width` is met. It is 0.4 times the pool's standard deviation."""

    def label(learner: Learner, y: np.ndarray) -> None:
        goal = learner.set_goal(width=0.4 * y.std())
        while not goal.met and goal.possible:
            learner.tell(rows := learner.ask(max(goal.next_look - goal.audit_labels, 1)), y[rows])
            goal = learner.goal

    return over_runs(SKEWED_NUMBERS, folder, RUNS // 2, label)


def round_seconds(rows: pd.DataFrame, y: np.ndarray, count: int, target: str) -> float:
    """The least CPU time of two rounds of 10, after `count` labels."""
    learner, seconds = Learner(rows, target=target), []
    learner.tell(range(count), y[:count])
    for _ in range(3):
        began = time.process_time()
        learner.tell(asked := learner.ask(10), y[asked])
        seconds.append(time.process_time() - began)
    return min(seconds[1:])


def times(folder: str) -> pd.DataFrame:
    """A round against a class project's, whose classes are the thirds of the same numbers."""
    table = {}
    for name, counts in ("cpu_act", (50, 200, 1_000)), ("cal_housing", (200, 450, 2_500, 20_000)):
        rows, y = loaded(name, folder)
        order = np.random.default_rng(0).permutation(len(y))
        rows, y = rows.iloc[order], y[order]
        for count in counts:
            ours = round_seconds(rows, y, count, "number")
            classes = round_seconds(rows, pd.qcut(y, 3, labels=False), count, "class")
            table[f"{name}, {count} labels"] = {
                "number": ours,
                "class": classes,
                "ratio": ours / classes,
            }
    return pd.DataFrame(table).T


PARTS = {"labels": labels, "unseen": unseen, "estimates": estimates, "width": width, "time": times}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", required=True, metavar="FOLDER")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    for part in options.only:
        publish(f"number-{part}", PARTS[part](options.data))
