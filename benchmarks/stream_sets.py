"""The data sets of the stream benchmarks, prepared once for every learner alike."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

PAPER = ["parkinsons", "credit_approval", "tic_tac_toe", "splice", "mushrooms", "mnist_3_vs_5"]
DRIFTING = ["electricity"]
OTHERS = ["adult", "spambase", "mammography", "satimage", "letter"]


class Split(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


@cache
def load(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Numbers standardised, pixels over 255 and categories as 0 or 1, which suits the peers."""
    place = "tables" if name in OTHERS else "streams"
    frame = pd.read_csv(folder / place / f"{name}.csv.gz", na_values="?")
    if name == "splice":
        frame = frame[frame["label"] != "N"]
    y = pd.factorize(frame.pop("label"), sort=True)[0]
    if name.startswith("mnist"):
        return np.ascontiguousarray(frame.to_numpy(float) / 255), y
    numbers = frame.select_dtypes("number").columns
    frame[numbers] = ((frame[numbers] - frame[numbers].mean()) / frame[numbers].std()).fillna(0)
    return np.ascontiguousarray(pd.get_dummies(frame).to_numpy(float)), y


def split(folder: Path, name: str, seed: int, most: int = 4000) -> Split:
    """A shuffled stream and a held-out quarter; or, where order matters, one stretch of time."""
    X, y = load(folder, name)
    if name in DRIFTING:
        stretch = slice(seed * 2 * most, (seed + 1) * 2 * most)
        return Split(X[stretch], y[stretch], X[:0], y[:0])
    order = np.random.default_rng(seed).permutation(len(y))
    test, stream = order[: len(y) // 4][:most], order[len(y) // 4 :][:most]
    return Split(X[stream], y[stream], X[test], y[test])
