"""Time the main job through the commands and the library, on inputs of several shapes.

    python benchmarks/interfaces.py --data FOLDER [--only NAME ...]

Labels are hidden, and filled in by this script. `next` and `add` are timed on the last batch;
the earlier ones go through the library, except for adult and banking77. `status` runs twice,
and `report` after it, so both `again` and `report` use the results that the project has kept.
"""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from result_files import publish
from timing import clusters, command

from fewlabels import Project
from fewlabels.io.writing import write_table

COMMANDS = ("init", "next", "add", "status", "again", "export", "predict", "report")
ALL_BY_COMMAND = ("adult", "banking77")
Input = tuple[pd.DataFrame, np.ndarray]


def made_up(*shape: int) -> Callable[[Path], Input]:
    def make(_: Path) -> Input:
        X, y = clusters(*shape)
        return pd.DataFrame(X.round(3)).add_prefix("x"), y.astype(str)

    return make


def mixed(_: Path) -> Input:
    """Numbers, amounts, dates, times, and categories with few and with many values; 5% gaps."""
    (X, y), rng = clusters(22_000, 300), np.random.default_rng(0)
    start = pd.Timestamp("2020-01-01")
    spellings = [
        lambda x: x.round(3).astype(str),
        lambda x: x.round(5).astype(str),
        lambda x: np.exp(7 + x).map("${:,.2f}".format),
        lambda x: (start + pd.to_timedelta(300 * x, "D")).dt.strftime("%d/%m/%Y"),
        lambda x: (start + pd.to_timedelta((1e7 * x).round(), "s")).astype(str),
        lambda x: x.round().map("group{:.0f}".format),
        lambda x: np.exp(3 * x).map("shop{:.0f}".format),
    ]
    columns = {
        f"x{n}": spellings[n % len(spellings)](x).mask(rng.random(len(x)) < 0.05, "NA")
        for n, x in pd.DataFrame(X, dtype=float).items()
    }
    return pd.DataFrame(columns), y.astype(str)


def public(name: str) -> Callable[[Path], Input]:
    def load(data: Path) -> Input:
        frame = pd.read_csv(data / f"{name}.csv.gz", dtype=str, keep_default_na=False)
        frame = frame.sample(frac=1, random_state=0, ignore_index=True)
        return frame.drop(columns="label"), frame["label"].to_numpy()

    return load


# Each input: its rows, the labels to reach, the size of a batch, and options for `init`.
INPUTS = {
    "small": (made_up(1_000, 10, 3), 300, 20, []),
    "adult": (public("tables/adult"), 300, 20, []),
    "banking77": (public("text/banking77"), 300, 20, []),
    "long texts": (public("text/review_screening"), 300, 20, []),
    "sparse": (public("text/ag_news"), 300, 20, ["--embedding", "tfidf"]),
    "wide": (made_up(5_000, 2_000), 300, 20, []),
    "mixed": (mixed, 300, 100, []),
    "150 classes": (made_up(20_000, 50, 150), 1_000, 100, []),
    "10,000 labels": (made_up(100_000), 10_000, 2_000, []),
    "million": (made_up(1_002_000), 300, 100, []),
}


def measure(name: str, data: Path, folder: Path) -> dict[str, float]:
    load, labels, batch, options = INPUTS[name]
    frame, y = load(data)
    count = len(frame) - min(2_000, len(frame) // 5)
    path, pool, new, answers = (folder / n for n in ("p.fl", "pool.csv", "new.csv", "batch.csv"))
    write_table(frame[:count], pool)
    write_table(frame[count:], new)
    cost = {"init": command("init", path, pool, *options)}
    by_command = labels if name in ALL_BY_COMMAND else 20
    with Project(path) as project:
        while (left := labels - by_command - len(project.labels)) > 0:
            rows = project.ask(min(batch, left))
            project.tell(rows, y[rows])
    for _ in range(by_command // 20):
        cost["next"] = command("next", path, "-n", 20, "-o", answers, "--force")
        rows = pd.read_csv(answers, dtype=str, keep_default_na=False)
        rows.assign(label=y[rows["row_id"].astype(int)]).to_csv(answers, index=False)
        cost["add"] = command("add", path, answers)
    cost["status"] = command("status", path, "--json")
    cost["again"] = command("status", path, "--json")
    cost["export"] = command("export", path, "-o", folder / "all.csv")
    cost["predict"] = command("predict", path, new, "-o", folder / "predicted.csv")
    cost["report"] = command("report", path, "-o", folder / "report.html")
    with Project(path) as project:
        for _ in range(2):  # The first round loads the features and the compiled code.
            began = time.perf_counter()
            rows = project.ask(10)
            project.tell(rows, y[rows])
        library = time.perf_counter() - began
    estimate = json.loads(cost["status"].output)["accuracy"]
    truth = np.mean(pd.read_csv(folder / "predicted.csv", dtype=str)["label"] == y[count:])
    return {
        "rows": count,
        "columns": frame.shape[1],
        **{each: cost[each].seconds for each in COMMANDS},
        "round in Python": library,
        **{end: estimate[end] for end in ("value", "low", "high")},
        "truth": truth,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=INPUTS, default=list(INPUTS))
    given = parser.parse_args()
    print(f"--help: {min(command('--help').seconds for _ in range(5)):.2f} s")
    print(f"demo: {command('demo').seconds:.1f} s\n")
    table = {}
    for name in given.only:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["FEWLABELS_CACHE"] = folder  # So that every text is really embedded.
            table[name] = measure(name, given.data, Path(folder))
    publish("interfaces", pd.DataFrame.from_dict(table, orient="index"))


if __name__ == "__main__":
    main()
