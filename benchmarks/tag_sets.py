"""The sets of the tags benchmark: one that people tagged, and three composed from classes."""

from pathlib import Path

import numpy as np
import pandas as pd
from datasets import load

DESIGN = ["go_emotions", "tickets"]
UNSEEN = ["digests", "digit_pairs"]
"""No choice in the model or in the picks was made by looking at these."""
_NO_TAG = 0.05


def load_tags(name: str, folder: str | Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows in a random order, and a 0/1 column for each tag."""
    rng = np.random.default_rng(0)
    if name == "go_emotions":
        frame = pd.read_csv(Path(folder) / "tags" / "go_emotions.csv.gz").sample(
            4000, random_state=0
        )
        rows, tags = frame[["text"]], frame["label"].str.split(";")
    elif name == "tickets":
        rows, tags = _joined(*load("banking77", folder), load("trec", folder)[0], 3000, rng)
    elif name == "digests":
        rows, tags = _joined(*load("trec", folder), load("banking77", folder)[0], 2000, rng)
    else:
        rows, tags = _side_by_side(*load("digits", folder), 3000, rng)
    marks = pd.Series([";".join(each) for each in tags]).str.get_dummies(";")
    return rows.reset_index(drop=True), marks.drop(columns="", errors="ignore")


def _joined(
    texts: pd.DataFrame, labels: np.ndarray, others: pd.DataFrame, count: int, rng
) -> tuple[pd.DataFrame, list[list[str]]]:
    """One to three texts in a row, tagged with their classes; a few rows are texts of `others`.

    No text is used twice, so a test row shares none with the pool.
    """
    sizes = rng.choice(4, count, p=[_NO_TAG, 0.45, 0.35, 0.2 - _NO_TAG])
    parts = np.split(rng.permutation(len(texts))[: sizes.sum()], np.cumsum(sizes)[:-1])
    own, strangers = texts["text"].to_numpy(), iter(rng.permutation(others["text"].to_numpy()))
    rows = [" ".join(own[part]) if len(part) else next(strangers) for part in parts]
    return pd.DataFrame({"text": rows}), [sorted(set(labels[part])) for part in parts]


def _side_by_side(
    table: pd.DataFrame, labels: np.ndarray, count: int, rng
) -> tuple[pd.DataFrame, list[list[str]]]:
    """Two rows of a table as one, tagged with their classes. Each class is rarer than the last."""
    chances = 0.7 ** np.unique(labels, return_inverse=True)[1]
    pairs = rng.choice(len(table), (count, 2), p=chances / chances.sum())
    rows = pd.DataFrame(table.to_numpy()[pairs].reshape(count, -1)).add_prefix("x")
    return rows, [sorted({f"d{label}" for label in labels[pair]}) for pair in pairs]


def as_lists(marks: pd.DataFrame) -> list[list[str]]:
    """Each row's tags."""
    tags = marks.columns.to_numpy()
    return [tags[line].tolist() for line in marks.to_numpy(bool)]


def scores(y: np.ndarray, given: np.ndarray) -> dict[str, float]:
    """From two 0/1 matrices. Macro-F1 is over the tags that some row has."""
    hits, sizes = 2 * (y * given).sum(axis=0), y.sum(axis=0) + given.sum(axis=0)
    return {
        "micro-F1": hits.sum() / sizes.sum(),
        "macro-F1": np.mean(hits[y.any(axis=0)] / sizes[y.any(axis=0)]),
        "whole rows right": np.mean((y == given).all(axis=1)),
    }
