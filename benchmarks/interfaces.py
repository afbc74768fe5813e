"""Time the main job through the commands and the library, on inputs of several shapes.

    python benchmarks/interfaces.py [--against CHECKOUT] [--only NAME ...] [--data FOLDER] [--cpu]

Labels are hidden, and filled in by this script. `next` and `add` are timed on the last batch;
the earlier ones go through the library. `status` runs twice, and `report` after it, so both `again`
and `report` use the results that the project has kept. With `--against`, a checkout of another
release does the same jobs on the same files, but for tags and numbers.
"""

import argparse
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from result_files import publish
from timing import checkouts, clusters, command, use_source

USUAL = ["small", "tags", "number", "mixed", "10,000 labels"]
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


def tags(_: Path) -> Input:
    """Five tags, each of which follows a noisy sum of the columns."""
    X, rng = clusters(1_000, 10, 3)[0], np.random.default_rng(0)
    has = (X - X.mean(axis=0)) @ rng.normal(size=(10, 5)) + rng.normal(size=(len(X), 5)) > 2
    y = [";".join(np.array(list("abcde"))[line]) or "(none)" for line in has]
    return pd.DataFrame(X.round(3)).add_prefix("x"), np.array(y)


def number(_: Path) -> Input:
    X, rng = clusters(1_000, 10, 3)[0], np.random.default_rng(0)
    y = X[:, 0] + np.sin(X[:, 1]) * X[:, 2] + rng.normal(size=len(X)) / 2
    return pd.DataFrame(X.round(3)).add_prefix("x"), y.round(3)


def public(name: str) -> Callable[[Path], Input]:
    def load(data: Path) -> Input:
        frame = pd.read_csv(data / f"{name}.csv.gz", dtype=str, keep_default_na=False)
        frame = frame.sample(frac=1, random_state=0, ignore_index=True)
        return frame.drop(columns="label"), frame["label"].to_numpy()

    return load


class Job(NamedTuple):
    """The rows, the labels to reach, the size of a batch, and options for `init`."""

    load: Callable[[Path], Input]
    labels: int = 300
    batch: int = 100
    options: tuple[str, ...] = ()


JOBS = {
    "small": Job(made_up(1_000, 10, 3), batch=20),
    "tags": Job(tags, options=("--target", "tags")),
    "number": Job(number, options=("--target", "number")),
    "adult": Job(public("tables/adult")),
    "banking77": Job(public("text/banking77")),
    "long texts": Job(public("text/review_screening")),
    "sparse": Job(public("text/ag_news"), options=("--embedding", "tfidf")),
    "wide": Job(made_up(5_000, 2_000)),
    "mixed": Job(mixed),
    "150 classes": Job(made_up(20_000, 50, 150), 1_000),
    "10,000 labels": Job(made_up(100_000), 10_000, 2_000),
    "million": Job(made_up(1_002_000)),
}


def measure(name: str, y: np.ndarray, inputs: Path, folder: Path, cpu: bool) -> dict[str, float]:
    """Run in a process of its own, which imports the release that is measured."""
    from fewlabels import Project

    job, clock = JOBS[name], time.process_time if cpu else time.perf_counter
    path, answers = folder / "p.fl", folder / "batch.csv"
    cost = {"init": command("init", path, inputs / "pool.csv", *job.options)}
    with Project(path) as project:
        while (left := job.labels - 20 - len(project.labels)) > 0:
            rows = project.ask(min(job.batch, left))
            project.tell(rows, y[rows])
    cost["next"] = command("next", path, "-n", 20, "-o", answers)
    asked = pd.read_csv(answers, dtype=str, keep_default_na=False)
    asked.assign(label=y[asked["row_id"].astype(int)]).to_csv(answers, index=False)
    cost["add"] = command("add", path, answers)
    cost["status"] = command("status", path, "--json")
    cost["again"] = command("status", path, "--json")
    cost["report"] = command("report", path, "-o", folder / "report.html")
    if few := job.labels <= 1_000:
        cost["export"] = command("export", path, "-o", folder / "all.csv")
        cost["predict"] = command("predict", path, inputs / "new.csv", "-o", folder / "new.csv")
    times = {each: spent.cpu_seconds if cpu else spent.seconds for each, spent in cost.items()}
    if not few:
        return times
    with Project(path) as project:
        for _ in range(2):  # The first round loads the features.
            began = clock()
            rows = project.ask(10)
            project.tell(rows, y[rows])
        return times | {"round in Python": clock() - began}


def write_inputs(job: Job, data: Path, folder: Path) -> np.ndarray:
    """Write the pool and some new rows, and give the pool's labels."""
    frame, y = job.load(data)
    count = len(frame) - min(2_000, len(frame) // 5)
    table = pa.Table.from_pandas(frame, preserve_index=False)
    csv.write_csv(table[:count], folder / "pool.csv")
    csv.write_csv(table[count:], folder / "new.csv")
    return y[:count]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="a checkout of another release")
    parser.add_argument("--only", nargs="+", choices=JOBS, default=USUAL)
    parser.add_argument("--data", type=Path, default=Path("data"), help="for the public sets")
    parser.add_argument("--cpu", action="store_true", help="give CPU time, as on a busy machine")
    given = parser.parse_args()
    releases, table = checkouts(given.against), {}
    for release, checkout in releases.items():
        use_source(checkout)
        print(f"{release}: --help takes {min(command('--help').seconds for _ in range(3)):.2f} s")
    for name in given.only:
        with tempfile.TemporaryDirectory() as scratch:
            y = write_inputs(JOBS[name], given.data, inputs := Path(scratch))
            for release in ["now"] if "--target" in JOBS[name].options else releases:
                (folder := inputs / release).mkdir()
                os.environ["FEWLABELS_CACHE"] = str(folder)  # So that every text is embedded.
                use_source(releases[release])
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                    times = process.submit(measure, name, y, inputs, folder, given.cpu).result()
                table[f"{name}, {release}"] = times
    publish("interfaces", pd.DataFrame.from_dict(table, orient="index"))


if __name__ == "__main__":
    main()
