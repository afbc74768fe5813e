"""The commands on a folder of Parquet files far larger than the workers' memory.

python benchmarks/on_dask.py --rows 20000000
"""

import argparse
import resource
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from timing import clusters, command

from fewlabels._arrays import blocks

FILE_ROWS = 250_000


def write_folder(folder: Path, count: int) -> np.ndarray:
    folder.mkdir()
    labels = []
    for number, block in enumerate(blocks(count, FILE_ROWS)):
        X, y = clusters(block.stop - block.start, seed=number)
        frame = pd.DataFrame(X).add_prefix("x").assign(label=y)
        options = {"row_group_size": FILE_ROWS // 2, "use_dictionary": False}
        frame.to_parquet(folder / f"{number:04}.parquet", **options)
        labels.append(y)
    return np.concatenate(labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--memory", default="800MB", help="each worker's limit")
    given = parser.parse_args()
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
        print("| command | seconds | its own peak memory |\n|---|---|---|")
        workers = set(client.nthreads())

        def run(*words: object) -> None:
            cost = command(*words, "--dask", cluster.scheduler_address)
            print(f"| {words[0]} | {cost.seconds:.0f} | {cost.megabytes:,.0f} MB |", flush=True)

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
            run(name, *words, "-o", Path(scratch, "out.parquet"), "--force")
        peaks = client.run(lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
        restarts = len(set(peaks) - workers)
        print(f"\nWorkers' peak memory: {max(peaks.values()):,.0f} MB; restarts: {restarts}")


if __name__ == "__main__":
    main()
