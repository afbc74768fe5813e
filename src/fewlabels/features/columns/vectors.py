"""Read a column in which each cell is a list of numbers, such as an embedding."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd

from fewlabels._arrays import Floats
from fewlabels.errors import InputError

_OPENING = re.compile(r"\s*\[\s*-?\d[^,]*,")
_LEAST_WHOLE = 16
"""A shorter list of whole numbers is likelier to hold codes than to be an embedding."""


def as_vectors(cells: pd.Series) -> Floats | None:
    """The column as a matrix, or None unless it holds lists of numbers that are equally long."""
    if cells.dtype.kind != "O" or not _is_list(next(iter(cells.dropna().iloc[:1]), 0)):
        return None
    try:
        vectors = read_vectors(cells)
    except InputError:
        return None
    codes = vectors.shape[1] < _LEAST_WHOLE and (vectors == vectors.round()).all()
    return None if codes or vectors.shape[1] < 2 else vectors


def read_vectors(cells: pd.Series, width: int | None = None) -> Floats:
    """Read lists, or their JSON texts. A gap, an empty list and a missing number give zeros."""
    vectors = np.zeros((len(cells), width or 0), np.float32)
    for row, cell in zip(np.flatnonzero(cells.notna()), cells.dropna(), strict=True):
        try:
            listed = json.loads(cell.strip() or "[]") if isinstance(cell, str) else cell
            vector = np.asarray(listed, np.float32)
            if vector.size and not vectors.shape[1]:
                vectors = np.zeros((len(cells), vector.size), np.float32)
            if vector.size:
                vectors[row] = vector.reshape(vectors.shape[1])
        except (ValueError, TypeError) as error:
            count = f"{vectors.shape[1]:,} " * bool(vectors.shape[1])
            raise InputError(
                f"Column {cells.name!r} should hold lists of {count}numbers, but row {row} has "
                f"{str(cell)[:40]!r}."
            ) from error
    if not vectors.shape[1]:
        raise InputError(f"Column {cells.name!r} holds no lists of numbers.")
    return np.nan_to_num(vectors, copy=False, posinf=0, neginf=0)


def _is_list(cell: Any) -> bool:
    if isinstance(cell, str):
        return not cell or bool(_OPENING.match(cell))
    return isinstance(cell, list | tuple | np.ndarray)
