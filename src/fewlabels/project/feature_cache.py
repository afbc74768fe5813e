"""A pool's features as cache entries: one that lists the runs of rows, and one for each run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from fewlabels._arrays import Floats, Ints, Matrix, blocks, stacked
from fewlabels.project.results import from_bytes, to_bytes

NAME = "features"
_RUN_BYTES = 2**22
_LEAST_COMPACT_WIDTH = 256
_CELLS_A_BLOCK = 2**18
_BIT, _HALF, _SINGLE = range(3)


def entries(features: Matrix) -> Iterator[tuple[str, bytes]]:
    """Each entry's name and data."""
    count = features.shape[0]
    runs = list(blocks(count, max(1, _RUN_BYTES * count // max(1, 4 * features.size))))
    types = _least_types(features)
    compact = [] if types is None else [types]
    yield NAME, to_bytes([*(run.start for run in runs), count], *compact)
    for run in runs:
        piece = features[run]
        if types is not None:
            arrays = _parted(piece, types)
        elif hasattr(piece, "indptr"):
            arrays = [piece.data, piece.indices, piece.indptr, piece.shape]
        else:
            arrays = [piece]
        yield f"{NAME} {run.start}", to_bytes(*arrays)


def loaded(entry: Callable[[str], bytes]) -> Matrix:
    """The features, from the data of `entries` by name."""
    starts, *types = from_bytes(entry(NAME))
    runs = (from_bytes(entry(f"{NAME} {start}")) for start in starts[:-1])
    if types:
        return _Compact(types[0], *map(np.concatenate, zip(*runs, strict=True)))
    return stacked(map(_matrix, runs), starts[-1])


@dataclass(frozen=True)
class _Compact:
    """Stands in for a wide matrix. Categories are held as bits, and texts in half precision."""

    types: Ints
    bits: np.ndarray
    halves: Floats
    singles: Floats
    dtype = np.dtype(np.float32)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.bits), len(self.types)

    def __getitem__(self, rows: Ints | slice) -> Floats:
        bits, halves, singles = self.bits[rows], self.halves[rows], self.singles[rows]
        if halves.shape[1] == len(self.types):
            return halves.astype(np.float32)
        places = np.argsort(np.argsort(self.types, kind="stable"))
        flags = np.count_nonzero(self.types == _BIT)
        matrix = np.empty((len(bits), len(places)), np.float32)
        for block in blocks(len(matrix), 1 + _CELLS_A_BLOCK // len(places)):
            parts = np.unpackbits(bits[block], axis=1, count=flags), halves[block], singles[block]
            np.hstack(parts).take(places, axis=1, out=matrix[block], mode="clip")
        return matrix


def _least_types(features: Matrix) -> Ints | None:
    """The least type that holds each column exactly; None if little would be saved."""
    if not isinstance(features, np.ndarray) or features.shape[1] < _LEAST_COMPACT_WIDTH:
        return None
    types = np.full(features.shape[1], _BIT, np.uint8)
    for block in blocks(len(features), 1 + _CELLS_A_BLOCK // len(types)):
        piece = features[block]
        types[(types == _BIT) & ~((piece == 0) | (piece == 1)).all(axis=0)] = _HALF
        some = np.flatnonzero(types == _HALF)
        piece = piece.take(some, axis=1)
        with np.errstate(over="ignore"):
            types[some[(piece.astype(np.float16) != piece).any(axis=0)]] = _SINGLE
    return types if np.mean(types == _SINGLE) < 0.75 else None


def _parted(piece: Floats, types: Ints) -> list[np.ndarray]:
    bits, halves, singles = (piece.compress(types == t, axis=1) for t in (_BIT, _HALF, _SINGLE))
    return [np.packbits(bits != 0, axis=1), halves.astype(np.float16), singles]


def _matrix(arrays: list[np.ndarray]) -> Matrix:
    if len(arrays) == 1:
        return arrays[0]
    from scipy.sparse import csr_matrix

    return csr_matrix(tuple(arrays[:-1]), shape=tuple(arrays[-1]))
