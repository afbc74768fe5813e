"""Measuring a command as a user meets it, and the made-up rows that the speed benchmarks share."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def command(*words: Any) -> Cost:
    """Run `fewlabels` in a new process; give its times, peak memory and what it printed."""
    line = [sys.executable, "-m", "fewlabels", *map(str, words)]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(line, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, status
        output.seek(0)
        if status:
            errors.seek(0)
            raise RuntimeError(errors.read())
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read())


def use_source(checkout: Path) -> None:
    """Let new processes import the package from this checkout, compiled as pip would leave it."""
    source = checkout.resolve() / "src"
    if not (source / "fewlabels").is_dir():
        raise SystemExit(f"{checkout} is no checkout of fewlabels.")
    compileall.compile_dir(source / "fewlabels", quiet=1)
    os.environ["PYTHONPATH"] = str(source)
    sys.path.insert(0, str(source))  # Which multiprocessing hands on.


def checkouts(other: Path | None) -> dict[str, Path]:
    """This checkout and the one to compare it with, by the names of their lines in a table."""
    return {"now": Path(__file__).parents[1]} | ({"before": other} if other else {})


def clusters(
    count: int, width: int = 50, classes: int = 10, *, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Overlapping Gaussian classes in float32. The classes are the same for every seed."""
    centres = np.random.default_rng(0).normal(size=(classes, width)).astype(np.float32)
    centres *= np.float32(3.2 / np.sqrt(min(width, 50)))
    centres[:, 50:] = 0
    rng = np.random.default_rng([1, seed])
    y, X = rng.integers(classes, size=count), rng.standard_normal((count, width), dtype=np.float32)
    for start in range(0, count, 10_000):
        X[start : start + 10_000] += centres[y[start : start + 10_000]]
    return X, y
