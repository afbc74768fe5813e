"""Costly results, kept in the project file for as long as nothing that they follow from changes."""

import hashlib
import io
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from fewlabels.project.ledger import Ledger
from fewlabels.state.history import History

_LIBRARIES = ("numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy")
_MOST_BYTES = 2**26
_SEAL_BYTES = hashlib.sha256().digest_size


# Taken at import, so that a process that outlives an upgrade does not pass for the new code.
_VERSION = version("fewlabels")


class Results:
    """Each result is sealed with a hash of itself, the pool, every entry and the versions.

    Two processes may overwrite each other's results, but neither can take the other's for its own.
    """

    def __init__(self, ledger: Ledger, history: History, pool: Callable[[], str]) -> None:
        self._ledger, self._history, self._pool = ledger, history, pool
        self._entries, self._hashed = hashlib.sha256(), 0

    def __call__(self, name: str, compute: Callable[[], Sequence[Any]]) -> Sequence[Any]:
        """The arrays that are kept under `name`, if they still hold; else those of `compute`."""
        name, basis = f"result {name}", self._basis()
        found = self._ledger.cache(name) or b""
        if found[:_SEAL_BYTES] == self._seal(basis, found[_SEAL_BYTES:]):
            return from_bytes(found[_SEAL_BYTES:])
        arrays = compute()
        if len(data := to_bytes(*arrays)) <= _MOST_BYTES:
            self._ledger.offer_cache(name, self._seal(basis, data) + data)
        return arrays

    def _basis(self) -> bytes:
        for entry in self._history.entries[self._hashed :]:
            self._entries.update(repr(tuple(entry)).encode())
            self._hashed += 1
        return self._entries.digest() + str([_VERSION, *_versions()]).encode()

    def _seal(self, basis: bytes, data: bytes) -> bytes:
        # The pool is asked each time, since a fit may find that its embedding model is missing.
        return hashlib.sha256(basis + self._pool().encode() + data).digest()


def to_bytes(*arrays: Any) -> bytes:
    """Arrays of numbers in NumPy's format, one after another."""
    stream = io.BytesIO()
    for array in arrays:
        np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def from_bytes(data: bytes) -> list[np.ndarray]:
    """
    >>> from_bytes(to_bytes([1, 2], 0.5))
    [array([1, 2]), array(0.5)]
    """
    stream, arrays = io.BytesIO(data), []
    while stream.tell() < len(data):
        arrays.append(np.load(stream, allow_pickle=False))
    return arrays


@cache
def _versions() -> list[str]:
    return [version(name) for name in _LIBRARIES]
