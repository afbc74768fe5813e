"""Speed of the stream learner as ratios to Vowpal Wabbit, river and a matrix-vector product.

    python benchmarks/stream_speed.py

Times are CPU times, the least of a few repeats. Rows are synthetic: 50 dense columns, or 30 values
among 2**18 sparse ones. We and river buy about a tenth of the labels; Vowpal Wabbit runs plain SGD,
which is no slower than its active mode.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from result_files import publish
from scipy import sparse
from stream_peers import Run, as_dicts, tuned

from fewlabels import StreamClassifier

WIDTH, SPARSE_WIDTH, PER_ROW = 50, 2**18, 30
# Text files repeat this many rows, since formatting them takes longer than anything measured.
DISTINCT = 50_000
TABLE: dict[str, dict[str, object]] = {}


def clock() -> float:
    """The CPU time of this process, its threads and its children."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def cpu(work: Callable[[], object], repeats: int) -> float:
    """The least CPU time of `work`."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def make(rows: int, kind: str, classes: int = 2):
    rng = np.random.default_rng(0)
    if kind == "dense":
        X = rng.normal(size=(rows, WIDTH)).round(4)
    else:
        # Log-uniform columns: a few common, most rare, like words.
        columns = np.sort((SPARSE_WIDTH ** rng.random((rows, PER_ROW))).astype(np.int32), axis=1)
        starts = np.arange(0, columns.size + 1, PER_ROW)
        X = sparse.csr_matrix(
            (np.ones(columns.size), columns.ravel(), starts), (rows, SPARSE_WIDTH)
        )
        X.sum_duplicates()
    scores = X @ rng.normal(size=(X.shape[1], classes))
    return X, (scores - scores.mean(axis=0) + rng.gumbel(size=scores.shape)).argmax(axis=1)


def write(folder: Path, X, y, form: str, copies: int) -> Path:
    rows = sparse.csr_matrix(X[:DISTINCT])
    lines = []
    for i, label in enumerate((2 * y[:DISTINCT] - 1).tolist()):
        if form == "csv":
            lines.append(",".join(f"{value:g}" for value in [label, *X[i].tolist()]))
            continue
        part = slice(*rows.indptr[i : i + 2])
        pairs = zip(rows.indices[part].tolist(), rows.data[part].tolist(), strict=True)
        fields = " ".join(f"{j}:{value:g}" for j, value in pairs)
        lines.append(f"{label} | {fields}" if form == "vw" else f"{label} {fields}")
    path, body = folder / f"rows.{form}", "\n".join(lines) + "\n"
    with path.open("w") as file:
        if form == "csv":
            file.write(",".join(["label", *(f"x{j}" for j in range(WIDTH))]) + "\n")
        file.writelines([body] * copies)
    return path


def run(*arguments: object) -> str:
    command = [sys.executable, "-m", *map(str, arguments)]
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    return done.stdout + done.stderr


def peak(*arguments: object) -> int:
    """A command's peak megabytes. It would inherit this process's, so a small one starts it."""
    starter = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    )
    command = [sys.executable, "-c", starter, sys.executable, "-m", *map(str, arguments)]
    return int(subprocess.run(command, check=True, capture_output=True).stdout.split()[-1])


def show(task: str, rows: int, ours: float, peer: str, theirs: float) -> None:
    TABLE[task] = {"million rows a second": rows / ours / 1e6, "against": peer}
    TABLE[task]["times as fast"] = theirs / ours
    print(task, *TABLE[task].values(), flush=True)


def from_memory(kind: str, rows: int, _: Path) -> None:
    whole, y = make(rows, kind)
    for dtype in ["float64", "float32"] if kind == "dense" else ["float64"]:
        X, weights = whole.astype(dtype, copy=False), np.ones(whole.shape[1], dtype)
        works = partial(StreamClassifier().fit, X, y), partial(X.dot, weights)
        # Taking turns gives each the same share of a busy machine's quiet moments.
        ours, product = np.min([[cpu(work, 1) for work in works] for _ in range(6)], axis=0)
        show(f"fit, {kind} {dtype}", rows, ours, "a matrix-vector product", product)


def from_files(kind: str, rows: int, folder: Path) -> None:
    X, y = make(DISTINCT, kind)
    copies = max(rows // DISTINCT, 1)
    rows, times = DISTINCT * copies, {}
    for form in ["libsvm", "csv"] if kind == "dense" else ["libsvm"]:
        path = write(folder, X, y, form, copies)
        times[form] = cpu(partial(run, "fewlabels", "stream", path, "--label", "label"), 2)
        path.unlink()
    vowpal = "vowpalwabbit", "-d", write(folder, X, y, "vw", copies), "--loss_function", "logistic"
    plain = cpu(lambda: run(*vowpal, "--sgd", "--quiet"), 2)
    for form, ours in times.items():
        show(f"{form} file, {kind}", rows, ours, "Vowpal Wabbit from text", plain)


def row_by_row(classes: int, rows: int) -> None:
    from river import active, linear_model

    X, y = make(rows, "dense", classes)
    arrays, dicts, labels = list(X), as_dicts(X), y.tolist()

    def our_loop() -> None:
        stream = StreamClassifier()
        for row, label in zip(arrays, labels, strict=True):
            decision = stream.ask_one(row)
            if decision.wanted:
                stream.tell_one(decision.row, label)

    def river_loop(discount: float, count: int) -> Run:
        kind = linear_model.LogisticRegression if classes == 2 else linear_model.SoftmaxRegression
        sampler, bought = active.EntropySampler(kind(), discount_factor=discount, seed=0), 0
        for row, label in zip(dicts[:count], labels, strict=False):
            if sampler.query_one(row)[1] or bought < 50:
                sampler.learn_one(row, label)
                bought += 1
        return Run(bought, discount, 0)

    count = rows if classes == 2 else rows // 10
    _, discount, _ = tuned(lambda knob: river_loop(knob, count), count / 10, 1000, 0.1)
    ours = cpu(our_loop, 4)
    theirs = cpu(lambda: river_loop(discount, count), 3) * rows / count
    show(f"row by row, {classes} classes", rows, ours, "river's EntropySampler", theirs)


def growth(model: str, copies: tuple[int, int], folder: Path) -> dict[str, float]:
    """The command's peak memory on a short and a long CSV file, and its speed between the two."""
    X, y = make(DISTINCT if model == "linear" else 15_000, "dense")
    figures, times = {}, []
    for name, count in zip(["short", "long"], copies, strict=True):
        path, began = write(folder, X, y, "csv", count), clock()
        megabytes = peak("fewlabels", "stream", path, "--label", "label", "--model", model)
        times.append(clock() - began)
        figures |= {f"{name} rows": len(y) * count, f"{name} MB": megabytes}
    speed = (figures["long rows"] - figures["short rows"]) / (times[1] - times[0])
    return figures | {"rows a second between": round(speed, -2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parts = ["memory", "files", "rows", "growth"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rows", type=int, default=2_000_000)
    options = parser.parse_args()
    for part, measure in ("memory", from_memory), ("files", from_files):
        for kind in ["dense", "sparse"] if part in options.parts else []:
            with tempfile.TemporaryDirectory() as folder:
                measure(kind, options.rows, Path(folder))
    if "rows" in options.parts:
        for classes in 2, 10:
            row_by_row(classes, options.rows // 40)
    if TABLE:
        publish("streams-speed", pd.DataFrame(TABLE).T)
    if "growth" in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            sizes = {"linear": (4, 40), "refitted": (1, 4)}
            table = {name: growth(name, copies, Path(folder)) for name, copies in sizes.items()}
        publish("streams-growth", pd.DataFrame(table).T)


if __name__ == "__main__":
    main()
