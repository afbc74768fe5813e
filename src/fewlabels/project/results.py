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
        for entry in self._history.entries[self._hashed :]:
            self._entries.update(repr(tuple(entry)).encode())
            self._hashed += 1
        entries = self._entries.digest()
        data = sealed(
            self._ledger,
            f"result {name}",
            lambda: entries + self._pool().encode(),
            lambda: to_bytes(*compute()),
        )
        return from_bytes(data)


def sealed(
    ledger: Ledger, name: str, basis: Callable[[], bytes], compute: Callable[[], bytes]
) -> bytes:
    """The cache `name`, if it is whole and these versions made it on this basis; else `compute`."""

    def seal(data: bytes) -> bytes:
        # The basis is asked each time, since a fit may find that its embedding model is missing.
        return hashlib.sha256(str([_VERSION, *_versions()]).encode() + basis() + data).digest()

    found = ledger.cache(name) or b""
    if found[:_SEAL_BYTES] == seal(data := found[_SEAL_BYTES:]):
        return data
    if len(data := compute()) <= _MOST_BYTES:
        ledger.offer_cache(name, seal(data) + data)
    return data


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
