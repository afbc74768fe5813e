"""What the growing audit costs in accuracy, in runs paired with those of `coverage_intervals.py`.

They are set against a fixed fifth or, with `--release`, against another release's defaults.
"""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
from coverage_runs import arguments, cut, label_until, results
from result_files import publish

from fewlabels import Learner

TOTALS = [50, 100, 200, 300]


def fifth(name: str, folder: str, seed: int) -> list[dict]:
    parts = cut(name, folder, seed)
    learner = Learner(parts.pool, audit=0.2, seed=seed, classes=np.unique(parts.pool_y))
    label_until(learner, parts.pool_y, TOTALS)
    return [{"truth": np.mean(learner.predict(parts.test) == parts.test_y)}]


def main() -> None:
    options = arguments(__doc__, runs=10, release="The src folder of an earlier release.")
    if options.release and os.environ.get("PYTHONPATH") == options.release:
        results("release", fifth, options)
        return
    from coverage_intervals import run

    ours = results("coverage", run, options).query("figure == 'accuracy' and labels == 300")
    if options.release:
        if not options.keep:
            raise SystemExit("--release needs --keep, through which its runs come back.")
        environment = os.environ | {"PYTHONPATH": options.release}
        subprocess.run([sys.executable, *sys.argv], env=environment, check=True)
    other = results("release" if options.release else "fifth", fifth, options)
    accuracy = 100 * ours.set_index(["set", "seed"])["truth"]
    gains = accuracy - 100 * other.set_index(["set", "seed"])["truth"]
    rows = {
        name: {"accuracy": accuracy[part.index].mean(), "gain": part.mean(), "error": part.sem()}
        for name, part in [*gains.groupby("set"), ("all", gains)]
    }
    against = "release" if options.release else "fifth"
    publish(f"estimates-against-{against}", pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
