"""What stopping when advised gives up, against labelling twice as many."""

import numpy as np
import pandas as pd
from coverage_runs import SETS, arguments, cut, label_until, results
from result_files import publish

from fewlabels import Learner
from fewlabels.evaluation.advice import progress

BATCH, LAST_ADVICE = 50, 800
MORE_SETS = ["attrition", "electricity", "mushrooms", "streams/splice"]
# The rule's constants were chosen without these sets, and without the seeds from this one on.
UNSEEN, FIRST_SEED = ["review_screening", "trec"], 100


def run(name: str, folder: str, seed: int) -> list[dict]:
    seed += FIRST_SEED
    parts = cut(name, folder, seed)
    learner, accuracy, forecasts, stop = Learner(parts.pool, seed=seed), {}, {}, None
    for labels in range(BATCH, 2 * LAST_ADVICE + 1, BATCH):
        if labels > (2 * stop if stop else LAST_ADVICE) or learner.finished:
            break
        label_until(learner, parts.pool_y, [labels])
        if stop and stop + 100 < labels < 2 * stop and not learner.finished:
            continue
        accuracy[labels] = np.mean(learner.predict(parts.test) == parts.test_y)
        if stop is None:
            now = progress(learner.state)
            forecasts[labels] = now.gain_from_100
            stop = labels if now.stage == "levelled off" else None
    records = [
        {"forecast": gain, "gain": accuracy[labels + 100] - accuracy[labels]}
        for labels, gain in forecasts.items()
        if gain is not None and labels + 100 in accuracy
    ]
    lost = accuracy[max(accuracy)] - accuracy[stop] if stop else None
    return [*records, {"advised": float(stop is not None), "labels": stop, "lost": lost}]


def summary(found: pd.DataFrame) -> dict:
    stopped = found[found["advised"] == 1]
    return {
        "runs": str(found["advised"].count()),
        "advised to stop": str(len(stopped)),
        "lost at most 1 point": str((stopped["lost"] <= 0.01 + 1e-9).sum()),
        "median labels": stopped["labels"].median(),
        "mean loss": 100 * stopped["lost"].mean(),
        "forecast for 100": 100 * found["forecast"].mean(),
        "gain from 100": 100 * found["gain"].mean(),
    }


def main() -> None:
    found = results("stopping", run, arguments(__doc__, runs=2, sets=SETS + MORE_SETS + UNSEEN))
    groups = [*found.groupby("set", sort=False), ("all", found)]
    publish("estimates-stopping", pd.DataFrame({name: summary(part) for name, part in groups}).T)


if __name__ == "__main__":
    main()
