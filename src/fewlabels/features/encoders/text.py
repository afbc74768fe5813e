"""Sentence embeddings of texts, each computed once."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fewlabels._arrays import Floats, blocks
from fewlabels._progress import track
from fewlabels.features.encoders.cache import Cache
from fewlabels.features.encoders.sentence import Encoder

DEFAULT_EMBEDDING = "Xenova/all-MiniLM-L6-v2"
_TEXTS_A_STEP = 256
_TOKENS_A_RUN = 1_024
# No model reads this far, and the tokenizer would cut up the rest for nothing.
_MOST_CHARACTERS = 20_000

_encoder = lru_cache(maxsize=2)(Encoder)


def counts_words(model: str) -> bool:
    """Whether the setting asks for TF-IDF in place of an embedding model."""
    return model.lower() == "tfidf"


def model_identity(model: str) -> str:
    """Changes when the model's weights do."""
    return "" if counts_words(model) else _encoder(model).identity


def embed(texts: Sequence[str], model: str = DEFAULT_EMBEDDING) -> Floats:
    """Give each of one or more texts a float32 vector of length one."""
    encoder = _encoder(model)
    cache = Cache(encoder.identity)
    vectors = np.empty((len(texts), 0), np.float32)
    missing = np.ones(len(texts), bool)

    def keep(rows: int | list[int], found: Floats) -> None:
        nonlocal vectors
        if not vectors.shape[1]:
            vectors = np.empty((len(texts), found.shape[-1]), np.float32)
        vectors[rows], missing[rows] = found, False

    for row, vector in cache.read(texts):
        keep(row, vector)
    order = sorted(np.flatnonzero(missing).tolist(), key=lambda row: len(texts[row]))
    steps = [order[step] for step in blocks(len(order), _TEXTS_A_STEP)]
    # Short and long texts take turns, so that the bar's forecast holds.
    np.random.default_rng(0).shuffle(steps)
    for rows in track(steps, f"Embedding {len(order):,} texts"):
        some = [texts[row] for row in rows]
        keep(rows, _run(encoder, some))
        cache.write(some, vectors[rows])
    return vectors


def _run(encoder: Encoder, texts: list[str]) -> Floats:
    """Run texts of equal length together: with no padding, a vector depends on its text alone."""
    tokens = encoder.tokens([text[:_MOST_CHARACTERS] for text in texts])
    by_length = defaultdict(list)
    for row, ids in enumerate(tokens):
        by_length[len(ids)].append(row)
    vectors: dict[int, Floats] = {}
    for length, rows in by_length.items():
        for block in blocks(len(rows), max(1, _TOKENS_A_RUN // max(length, 1))):
            found = encoder.vectors(np.stack([tokens[row] for row in rows[block]]))
            vectors.update(zip(rows[block], found, strict=True))
    return np.stack([vectors[row] for row in range(len(texts))])
