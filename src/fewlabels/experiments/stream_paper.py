"""The experiments of the stream paper (Haimovich, Karamshuk, Linder, Tax and Vojnovic).

Logistic regression with no intercept makes one pass over three quarters of a set. The arm that
samples by absolute error with a constant step sets the rate, and every other arm is matched to it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from fewlabels._arrays import Floats, Ints, Matrix, blocks
from fewlabels._parallel import in_parallel
from fewlabels.errors import InputError, unknown_name
from fewlabels.io.reading import read_table
from fewlabels.stream.engine import Engine
from fewlabels.stream.settings import Settings


class Constants(NamedTuple):
    """The authors' settings for one set: γ, β, ρ, the first ω, and the predictor's warm-up."""

    gamma: float
    beta: float
    cap: float
    omega: float
    warm_up: int


SETS = {
    "parkinsons": Constants(0.01, 0.05, 0.18, 1, 5),
    "tic_tac_toe": Constants(0.05, 0.075, 0.66, 1, 1),
    "splice": Constants(0.1, 1, 0.09, 1, 25),
    "credit_approval": Constants(0.1, 1, 0.099, 1.1, 50),
    "mnist_3_vs_5": Constants(0.1, 1, 0.099, 1.1, 50),
    "mushrooms": Constants(300, 10658, 0.0281, 0.559, 1),
}
NOISE_SHAPES = (1, 2.5, 100)
_MATCH_WITHIN, _MOST_MATCHES, _CURVE_POINTS = 0.001, 30, 200
_KERNEL_REACH = 3  # Rows that differ in more columns have a kernel value of about 1e-7 or less.


class Reproduction(NamedTuple):
    """`runs` has a line for each set, arm and trial; `curves` has points along each of those."""

    runs: pd.DataFrame
    curves: pd.DataFrame

    def means(self) -> pd.DataFrame:
        return self.runs.drop(columns="trial").groupby(["set", "arm"], sort=False).mean()


def _path(folder: Path, name: str) -> Path:
    if name not in SETS:
        raise unknown_name("set", name, SETS)
    for place in folder, folder / "streams":
        for ending in ".csv.gz", ".csv":
            if (path := place / f"{name}{ending}").exists():
                return path
    raise InputError(f"There is no {name}.csv or {name}.csv.gz in {folder}.")


def _load(path: Path, name: str) -> tuple[Matrix, Ints]:
    frame = read_table(path).frame
    if "label" not in frame:
        raise InputError(f"{path} has no column called 'label'.")
    if name == "splice":
        frame = frame[frame["label"] != "N"]
    y, classes = pd.factorize(frame.pop("label"), sort=True)
    if len(classes) != 2 or len(y) < 8 or frame.empty:
        raise InputError(f"{path} should hold two classes, at least 8 rows, and other columns.")
    parts = []
    for _, cells in frame.items():
        try:
            numbers = cells.mask(cells.isin(["?", ""])).astype(float)
            parts.append(numbers.fillna(numbers.median()).fillna(0).to_numpy())
        except ValueError:
            parts.append(pd.get_dummies(cells).to_numpy(float))
    X = np.column_stack(parts)
    if name == "mushrooms":
        return _radial(X, frame.shape[1]), y
    return (X / 255 if name == "mnist_3_vs_5" else X), y


def _radial(one_hot: Floats, columns: int) -> Matrix:
    """A Gaussian kernel of width 1/2 between all rows, with its negligible values left out."""
    one_hot, parts = one_hot.astype(np.float32), []
    for block in blocks(len(one_hot), 512):
        differing = columns - one_hot[block] @ one_hot.T
        parts.append(sparse.csr_matrix(np.exp(-4 * differing) * (differing <= _KERNEL_REACH)))
    return sparse.vstack(parts, format="csr", dtype=float)


def _engine(X: Matrix, options: dict[str, Any]) -> Engine:
    engine = Engine(Settings(simulate=True, **options), X.shape[1], sparse=sparse.issparse(X))
    engine.declare([0, 1])
    return engine


def _mean_chance(X: Matrix, y: Ints, options: dict[str, Any]) -> float:
    return float(_engine(X, options).run(X, y, trace=True).trace[:, 0].mean())


def _matched(X: Matrix, y: Ints, options: dict[str, Any], rate: float) -> dict[str, Any]:
    """Scale ω until the mean chance is `rate`, or return the nearest miss."""
    omega, tries = options["omega"], []
    for _ in range(_MOST_MATCHES):
        reached = _mean_chance(X, y, options | {"omega": omega})
        tries.append((abs(reached - rate), omega))
        if tries[-1][0] <= _MATCH_WITHIN:
            break
        omega *= rate / reached
    return options | {"omega": min(tries)[1]}


def _arms(X: Matrix, y: Ints, fixed: Constants, seed: int) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each arm's name and settings."""
    plain = {"rate": None, "fit_intercept": False, "seed": seed, "warm_up": fixed.warm_up}
    steps = {
        "constant": plain | {"step": "constant", "step_size": fixed.gamma},
        "Polyak": plain | {"step": "polyak", "step_size": fixed.beta, "cap": fixed.cap},
    }
    reference = steps["constant"] | {"rule": "absolute-error"}
    rate = _mean_chance(X, y, reference)
    adaptive = steps["Polyak"] | {"rule": "absolute-error", "omega": fixed.omega}
    for step, options in steps.items():
        yield f"uniform, {step}", options | {"rule": "uniform", "omega": rate}
    yield "true loss, constant", reference
    yield "true loss, Polyak", _matched(X, y, adaptive, rate)
    for step, options in steps.items():
        # Refitting a forest for each trial ω would take too long, so the rate is steered instead.
        yield f"predicted loss, {step}", options | {"rule": "predicted-loss", "rate": rate}
    for shape in NOISE_SHAPES:
        yield f"noise {shape}, Polyak", _matched(X, y, adaptive | {"noise": shape}, rate)
    yield "our default", {"rate": rate, "seed": seed}


def _tested(engine: Engine, X: Matrix, y: Ints) -> Floats:
    """The test loss and accuracy of the model as it stands."""
    margins = np.diff(engine.final_scores(X, flatten=True))[:, 0] * (2 * y - 1)
    return np.array([np.logaddexp(0, -margins).mean(), np.mean(margins > 0)])


def _trial(name: str, X: Matrix, y: Ints, seed: int, most: int) -> Reproduction:
    order = np.random.default_rng(seed).permutation(len(y))
    test, train = order[: len(y) // 4], order[len(y) // 4 :][:most]
    if name == "mushrooms":
        X = X[:, train]
    elif name != "mnist_3_vs_5":
        X = (X - X[train].mean(axis=0)) / np.where(
            np.ptp(X[train], axis=0), X[train].std(axis=0), 1
        )
    rows = np.unique(np.linspace(1, len(train), _CURVE_POINTS).round().astype(int))
    X_test, y_test, X, y, runs, curves = X[test], y[test], X[train], y[train], [], []
    for arm, options in _arms(X, y, SETS[name], seed):
        key, engine = {"set": name, "arm": arm, "trial": seed}, _engine(X, options)
        outcomes, tests = [], []
        for start, stop in pairwise([0, *rows]):
            outcomes.append(engine.run(X[start:stop], y[start:stop], trace=True))
            tests.append(_tested(engine, X_test, y_test))
        labels = np.cumsum([len(outcome.bought) for outcome in outcomes])
        trace = np.concatenate([outcome.trace for outcome in outcomes])
        figures = {
            "rate": labels[-1] / len(y),
            "progressive loss": trace[:, 2].mean(),
            "progressive error": np.mean(trace[:, 1] != y),
            "test loss": tests[-1][0],
            "test accuracy": tests[-1][1],
        }
        points = {"rows": rows, "labels": labels, "loss": trace[:, 2].cumsum()[rows - 1] / rows}
        means = np.cumsum(tests, axis=0).T / np.arange(1, len(rows) + 1)
        points |= {"running test loss": means[0], "running test accuracy": means[1]}
        runs.append(key | figures)
        curves.append(pd.DataFrame(key | points))
    return Reproduction(pd.DataFrame(runs), pd.concat(curves))


def reproduce(
    folder: Path,
    *,
    sets: Sequence[str] = (),
    trials: int = 5,
    rows: int = 20_000,
    jobs: int | None = None,
) -> Reproduction:
    """Run every arm on the sets in `folder`, over at most `rows` rows of each."""
    paths = {name: _path(folder, name) for name in sets or SETS}
    loaded = {name: _load(path, name) for name, path in paths.items()}
    runs = [(name, *loaded[name], seed, rows) for name in loaded for seed in range(trials)]
    done = dict(in_parallel(_trial, dict(enumerate(runs)), jobs=jobs, description="Streaming"))
    in_order = [done[place] for place in range(len(runs))]
    return Reproduction(
        pd.concat([trial.runs for trial in in_order], ignore_index=True),
        pd.concat([trial.curves for trial in in_order], ignore_index=True),
    )
