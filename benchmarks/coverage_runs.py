"""What the benchmarks of estimates share: their sets, a simulated person, and saved results."""

import argparse
import json
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import Split, load, split

from fewlabels import Learner

SETS = ["adult", "ag_news", "d31", "digits", "letter", "mammography", "satimage", "spambase"]
loaded = cache(load)


def arguments(
    description: str, *, runs: int, sets: list[str] = SETS, **more: str
) -> argparse.Namespace:
    """The usual options, and `more` of them, each with its help."""
    parser = argparse.ArgumentParser(description=description)
    for name, text in more.items():
        parser.add_argument(f"--{name}", help=text)
    parser.add_argument("--data", required=True, metavar="FOLDER")
    parser.add_argument("--runs", type=int, default=runs)
    parser.add_argument("--sets", nargs="+", default=sets)
    parser.add_argument("--keep", type=Path, help="A folder in which runs are saved and found.")
    return parser.parse_args()


def cut(name: str, folder: str, seed: int, **options) -> Split:
    return split(*loaded(name, folder), seed, **options)


def label_until(learner: Learner, truth: np.ndarray, totals: Iterable[int]) -> None:
    """Answer one batch for each of `totals`, which brings the labels to that number."""
    for total in totals:
        rows = learner.ask(total - len(learner.labels))
        learner.tell(rows, truth[rows])


def results(task: str, run: Callable[..., list[dict]], options: argparse.Namespace) -> pd.DataFrame:
    """The records that `run(name, folder, seed)` gives for every set and seed."""
    records = []
    for seed in range(options.runs):
        for name in options.sets:
            path = options.keep and options.keep / f"{task}-{Path(name).name}-{seed}.json"
            if path and path.exists():
                found = json.loads(path.read_text())
            else:
                found = run(name, options.data, seed)
                if path:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_text(json.dumps(found, default=np.generic.item))
            records += [record | {"set": name, "seed": seed} for record in found]
    return pd.DataFrame(records)


def show(title: str, table: pd.DataFrame, digits: int = 1) -> None:
    """Print a table as Markdown."""
    table = table.reset_index()
    print(f"\n{title}\n\n| {' | '.join(map(str, table.columns))} |\n{'|---' * table.shape[1]}|")
    for row in table.itertuples(index=False):
        cells = (
            "" if pd.isna(cell) else f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell)
            for cell in row
        )
        print(f"| {' | '.join(cells)} |")
