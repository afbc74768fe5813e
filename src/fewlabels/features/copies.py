"""Finding rows that are exact copies of one another."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewlabels._arrays import Bools, Data, Ints, blocks

Fingerprints = NDArray[np.uint64]


def find_originals(X: Data) -> Ints:
    """`originals` of the rows. Most differ in their first columns, so the rest are not read.

    >>> find_originals(np.array([[1, 2], [3, 4], [1, 2]]))
    array([0, 1, 0])
    """
    if hasattr(X, "indptr") or X.ndim != 2:
        return originals(fingerprints(X))
    cells = X.iloc if isinstance(X, pd.DataFrame) else X
    found = np.arange(X.shape[0])
    rows, prints, start = found, np.zeros(len(found), np.uint64), 0
    while start < X.shape[1] and len(rows):
        columns = slice(start, 3 * start + 3)
        whole = len(rows) > len(found) / 2  # Copying so many rows would cost more than it saves.
        more = (
            fingerprints(cells[:, columns])[rows] if whole else fingerprints(cells[rows, columns])
        )
        prints = _scramble(prints, more)
        alike = _repeated(prints)
        rows, prints, start = rows[alike], prints[alike], columns.stop
    found[rows] = rows[originals(prints)]
    return found


def fingerprints(X: Data) -> Fingerprints:
    """A 64-bit hash of each row of a frame, a two-dimensional array or a CSR matrix."""
    if hasattr(X, "indptr"):
        salts = _salts(X.shape[1])
        return np.concatenate([_of_sparse(X[part], salts) for part in blocks(X.shape[0], 4_096)])
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        flat = X.reshape(len(X), -1)
        salts = _salts(flat.shape[1])
        rows_in_cache = max(1, 32_768 // flat.shape[1])
        parts = blocks(len(flat), rows_in_cache)
        return np.concatenate([_scramble(flat[part], salts).sum(axis=1) for part in parts])
    frame = pd.DataFrame(X).copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        # Cells may be lists or other things that cannot be hashed.
        if dtype.type in (np.object_, list, dict):
            frame.isetitem(position, frame.iloc[:, position].astype(object).map(_spelled))
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()


def originals(prints: Fingerprints) -> Ints:
    """For each row, the position of the first row with the same fingerprint.

    >>> originals(fingerprints(np.array([[1, 2], [3, 4], [1, 2]])))
    array([0, 1, 0])
    """
    groups, distinct = pd.factorize(prints)
    first = np.empty(len(distinct), dtype=np.intp)
    first[groups[::-1]] = np.arange(len(prints))[::-1]
    return first[groups]


def _spelled(cell: Any) -> str | None:
    if isinstance(cell, np.ndarray):  # Its own spelling is slow, and leaves numbers out.
        return str(cell.tolist()) if cell.dtype == object else cell.tobytes().hex()
    return None if cell is None or cell is pd.NA or cell != cell else str(cell)


def _repeated(prints: Fingerprints) -> Bools:
    ordered = np.sort(prints)
    return pd.Index(prints).isin(ordered[1:][ordered[1:] == ordered[:-1]])


def _of_sparse(X: Data, salts: Fingerprints) -> Fingerprints:
    terms = _scramble(X.data, salts[X.indices]) * (X.data != 0)
    totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(terms)])
    return totals[X.indptr[1:]] - totals[X.indptr[:-1]]


def _salts(width: int) -> Fingerprints:
    return np.random.default_rng(0).integers(2**64, size=width, dtype=np.uint64)


def _scramble(values: NDArray[Any], salts: Fingerprints) -> Fingerprints:
    """Hash each number together with its column's salt, by SplitMix64's finishing steps."""
    if values.dtype.kind == "f":
        bits = np.add(values, 0.0, dtype=np.float64).view(np.uint64)  # Adding turns -0 into 0.
    else:
        bits = values.astype(np.uint64)
    bits += salts
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))
