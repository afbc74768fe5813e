"""Keep embeddings on disk, so that no text is embedded twice."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from fewlabels._arrays import Floats


class Cache:
    """The vectors of one model, by a hash of the text; the texts themselves are not kept.

    It only saves time, so a cache that cannot be read or written is passed over.
    """

    def __init__(self, model: str) -> None:
        setting = os.environ.get("FEWLABELS_CACHE", "")
        self._folder = Path(setting).expanduser() if setting else user_cache_path("fewlabels")
        self._off = setting.lower() == "off"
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
