"""The commands on a folder of Parquet files far larger than the workers' memory.

python benchmarks/on_dask.py --rows 20000000 [--checkout FOLDER] [--only export]
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from timing import checkouts, clusters, command, use_source

FILE_ROWS = 250_000
OUTPUTS = ["export", "predict", "prune"]


def write_folder(folder: Path, count: int) -> np.ndarray:
    folder.mkdir()
    labels = []
    for number, start in enumerate(range(0, count, FILE_ROWS)):
        X, y = clusters(min(FILE_ROWS, count - start), seed=number)
        frame = pd.DataFrame(X).add_prefix("x").assign(label=y)
        options = {"row_group_size": FILE_ROWS // 2, "use_dictionary": False}
        frame.to_parquet(folder / f"{number:04}.parquet", **options)
        labels.append(y)
    return np.concatenate(labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--memory", default="800MB", help="each worker's limit")
    parser.add_argument("--checkout", type=Path, default=checkouts(None)["now"], help="to measure")
    parser.add_argument("--only", nargs="+", choices=OUTPUTS, default=OUTPUTS)
    given = parser.parse_args()
    use_source(given.checkout)
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalCluster(n_workers=2, memory_limit=given.memory, **settings) as cluster,
        Client(cluster) as client,
    ):
        rows, path, batch = (Path(scratch, name) for name in ("rows", "p.fl", "batch.csv"))
        y = write_folder(rows, given.rows)
        size = sum(file.stat().st_size for file in rows.iterdir())
        print(f"{len(y):,} rows, {size / 1e9:.1f} GB; two workers of {given.memory}\n")
        print(
            "| command | seconds | its CPU time | the workers' | its peak memory |\n"
            + "|---" * 5
            + "|"
        )
        workers = set(client.nthreads())

        def run(*words: object) -> None:
            before = sum(client.run(time.process_time).values())
            cost = command(*words, "--dask", cluster.scheduler_address)
            theirs = sum(client.run(time.process_time).values()) - before
            times = " | ".join(f"{t:.1f}" for t in (cost.seconds, cost.cpu_seconds, theirs))
            print(f"| {words[0]} | {times} | {cost.megabytes:,.0f} MB |", flush=True)

        run("init", path, rows, "--ignore", "label")
        for size in (300, 10):
            run("next", path, "-n", size, "-o", batch, "--force")
            asked = pd.read_csv(batch)
            asked.assign(label=y[asked["row_id"]]).to_csv(batch, index=False)
            command("add", path, batch)
        run("status", path)
        for name, *words in [
            ("export", path),
            ("predict", path, rows),
            ("prune", rows, "--label", "label", "--share", 0.01),
        ]:
            if name in given.only:
                run(name, *words, "-o", Path(scratch, "out.parquet"), "--force")
        peaks = client.run(lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
        restarts = len(set(peaks) - workers)
        print(f"\nWorkers' peak memory: {max(peaks.values()):,.0f} MB; restarts: {restarts}")


if __name__ == "__main__":
    main()
