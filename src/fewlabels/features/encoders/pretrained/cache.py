"""Keep embeddings on disk, so that nothing is embedded twice and a stopped run resumes."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from fewlabels._arrays import Floats, blocks
from fewlabels._progress import track


def cached_vectors(
    model: str, keys: Sequence[str], compute: Callable[[list[int]], Floats], what: str, step: int
) -> Floats:
    """A vector for each of one or more keys. `compute` is given the unknown ones' positions."""
    cache = _Cache(model)
    vectors = np.empty((len(keys), 0), np.float32)
    missing = np.ones(len(keys), bool)

    def keep(rows: int | list[int], found: Floats) -> None:
        nonlocal vectors
        if not vectors.shape[1]:
            vectors = np.empty((len(keys), found.shape[-1]), np.float32)
        vectors[rows], missing[rows] = found, False

    for row, vector in cache.read(keys):
        keep(row, vector)
    order = sorted(np.flatnonzero(missing).tolist(), key=lambda row: len(keys[row]))
    steps = [order[block] for block in blocks(len(order), step)]
    # Short and long texts take turns, so that the bar's forecast holds.
    np.random.default_rng(0).shuffle(steps)
    for rows in track(steps, f"Embedding {len(order):,} {what}"):
        keep(rows, compute(rows))
        good = [row for row in rows if np.isfinite(vectors[row]).all()]
        cache.write([keys[row] for row in good], vectors[good])
    return vectors


def files_hash(paths: Iterable[Path]) -> str:
    """A hash of what the files hold."""
    digests = []
    for path in paths:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return " ".join(digests)


class _Cache:
    """The vectors of one model, by a hash of the text or file, which itself is not kept.

    It only saves time, so a cache that cannot be read or written is passed over.
    """

    def __init__(self, model: str) -> None:
        setting = os.environ.get("FEWLABELS_CACHE", "")
        self._folder = Path(setting).expanduser() if setting else user_cache_path("fewlabels")
        self._off = setting.lower() == "off"
        # With no home, the user's cache folder is a relative path that starts with a tilde.
        self._off |= not (setting or self._folder.is_absolute())
        self._name = f"embeddings-1-{_hash(model).hex()}.sqlite"

    def _connect(self) -> sqlite3.Connection:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = self._folder / self._name
        path.touch(mode=0o600)
        connection = sqlite3.connect(path, timeout=10)
        connection.execute(
            "CREATE TABLE IF NOT EXISTS vectors (text BLOB PRIMARY KEY, vector BLOB)"
        )
        return connection

    def read(self, texts: Sequence[str]) -> Iterator[tuple[int, Floats]]:
        """Yield the position and the vector of each text that is known."""
        if self._off:
            return
        with suppress(OSError, sqlite3.Error), closing(self._connect()) as connection:
            for position, text in enumerate(texts):
                query = "SELECT vector FROM vectors WHERE text = ?"
                if found := connection.execute(query, [_hash(text)]).fetchone():
                    yield position, np.frombuffer(found[0], "<f4")

    def write(self, texts: Sequence[str], vectors: Floats) -> None:
        """Keep the vectors of these texts."""
        if self._off:
            return
        rows = zip(map(_hash, texts), map(bytes, vectors.astype("<f4")), strict=True)
        with suppress(OSError, sqlite3.Error), closing(self._connect()) as connection, connection:
            connection.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)


def _hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest()
