"""Sentence embeddings of texts, each computed once."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fewlabels._arrays import Floats, blocks
from fewlabels._progress import track
from fewlabels.errors import InputError
from fewlabels.features.columns.cells import Distinct
from fewlabels.features.columns.column import Column
from fewlabels.features.encoders.cache import Cache
from fewlabels.features.encoders.pieces import Piece, Settings
from fewlabels.features.encoders.sentence import Encoder

DEFAULT_EMBEDDING = "Xenova/all-MiniLM-L6-v2"
_TEXTS_A_STEP = 256
_TOKENS_A_RUN = 1_024
# No model reads this far, and the tokenizer would cut up the rest for nothing.
_MOST_CHARACTERS = 20_000

_encoder = lru_cache(maxsize=2)(Encoder)


def encode_texts(column: Column, distinct: Distinct, settings: Settings) -> Piece:
    """Give each text a vector of length one, and a gap zeros."""
    texts, model = distinct.values.to_pylist(), settings.embedding
    if counts_words(model):
        from scipy import sparse

        from fewlabels.features.encoders.words import fit_words, word_vectors

        if settings.fit:
            column.encoding, words = fit_words(texts, distinct.counts())
        else:
            words = word_vectors(texts, column.encoding)
        words = sparse.vstack([words, sparse.csr_matrix((1, words.shape[1]))], format="csr")
        return lambda block: words[distinct.codes[block]]
    vectors = embed(texts or [""], model)
    if not settings.fit and vectors.shape[1] != column.stop - column.start:
        raise InputError(f"The embedding model {model!r} is not the one that read the pool.")
    return lambda block: vectors[distinct.codes[block]] * (distinct.codes[block, None] >= 0)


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
