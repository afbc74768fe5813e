"""The goal `width`: whether the intervals hold where it stops, its forecast, and a round's time."""

import time

import numpy as np
from coverage_runs import arguments, cut, label_until, results
from result_files import publish

from fewlabels import Learner

WIDTH, BATCH, TIMED_RUNS = 0.1, 20, 2
# The audit's design effect was chosen on the seeds before this one.
FIRST_SEED = 100


def run(name: str, folder: str, seed: int) -> list[dict]:
    timed, seed = seed < TIMED_RUNS, seed + FIRST_SEED
    parts, forecasts, rounds = cut(name, folder, seed), [], 0
    learner = started(parts, seed)
    learner.set_goal(width=WIDTH)
    start = time.process_time()
    while not (goal := learner.goal).met:
        if goal.labels_left:
            forecasts.append(len(learner.labels) + goal.labels_left)
        label_until(learner, parts.pool_y, [len(learner.labels) + BATCH])
        rounds += 1
    seconds, labels, accuracy = time.process_time() - start, len(learner.labels), learner.accuracy()
    truth = np.mean(learner.predict(parts.test) == parts.test_y)
    held = [e.low <= np.mean(parts.pool_y == k) <= e.high for k, e in learner.prevalence().items()]
    off = np.abs(np.log(np.divide(forecasts, labels)))
    found = {
        "labels": labels,
        "accuracy held": 100.0 * (accuracy.low <= truth <= accuracy.high),
        "bias": 100 * (accuracy.value - truth),
        "shares held": 100 * np.mean(held),
        "forecasts within 1.5 times": 100 * np.mean(off <= np.log(1.5)) if forecasts else None,
    }
    if timed:
        plain = started(parts, seed)
        start = time.process_time()
        label_until(plain, parts.pool_y, BATCH * np.arange(2, rounds + 2))
        found |= {"seconds": seconds, "plain seconds": time.process_time() - start}
    return [found]


def started(parts, seed: int) -> Learner:
    """A learner after one plain batch, so that its features are made before any timing."""
    learner = Learner(parts.pool, seed=seed)
    label_until(learner, parts.pool_y, [BATCH])
    learner.fitted()
    return learner


def main() -> None:
    found = results("width", run, arguments(__doc__, runs=5)).drop(columns="seed")
    table = found.groupby("set").mean()
    table.loc["all"] = table.mean()
    table["time over plain"] = table.pop("seconds") / table.pop("plain seconds")
    publish("estimates-width", table)


if __name__ == "__main__":
    main()
