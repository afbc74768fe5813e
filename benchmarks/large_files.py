"""Time and memory of reading a large CSV file and making its features, beside pandas.

    python benchmarks/large_files.py --rows 1000000

Each job runs in a process of its own. Memory is the growth of its peak during the job.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from sklearn.preprocessing import StandardScaler

from fewlabels import Featurizer
from fewlabels.io.reading import read_table

COLUMNS = 50
# Each job's name, what it starts from, and what is timed.
JOBS = {
    "pandas.read_csv": (Path, pd.read_csv),
    "read_table": (Path, read_table),
    "StandardScaler on an array": (
        lambda path: np.load(path.with_suffix(".npy")),
        lambda array: StandardScaler().fit_transform(array),
    ),
    "Featurizer on an array": (
        lambda path: np.load(path.with_suffix(".npy")),
        lambda array: Featurizer().fit_transform(array),
    ),
    "pandas.read_csv, then StandardScaler": (
        Path,
        lambda path: StandardScaler().fit_transform(pd.read_csv(path)),
    ),
    "read_table, then Featurizer": (
        Path,
        lambda path: Featurizer().fit_transform(read_table(path).frame),
    ),
}


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def write_files(path, rows):
    array = np.random.default_rng(0).normal(size=(rows, COLUMNS)).round(4)
    np.save(path.with_suffix(".npy"), array)
    table = pa.table({f"x{n}": array[:, n] for n in range(COLUMNS)})
    csv.write_csv(table, path, csv.WriteOptions(quoting_header="none"))


def measure(name, path):
    prepare, job = JOBS[name]
    given = prepare(path)
    memory, start = peak_megabytes(), time.process_time()
    job(given)
    seconds = time.process_time() - start
    print(f"| {name} | {seconds:.1f} s | {peak_megabytes() - memory:,.0f} MB |", flush=True)


def apart(function, *arguments):
    process = multiprocessing.Process(target=function, args=arguments)
    process.start()
    process.join()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        apart(write_files, path, rows)
        print(f"{rows:,} rows of {COLUMNS} numbers: {path.stat().st_size / 2**20:,.0f} MB of CSV\n")
        print("| job | CPU time | memory |\n|---|---|---|", flush=True)
        for name in JOBS:
            apart(measure, name, path)


if __name__ == "__main__":
    main()
