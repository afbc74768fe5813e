"""Features of prose: a pretrained model's embedding, or TF-IDF."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from fewlabels._arrays import Floats
from fewlabels.errors import EmbeddingError
from fewlabels.features.columns.cells import Distinct
from fewlabels.features.columns.cells import texts as distinct_texts
from fewlabels.features.columns.column import Column
from fewlabels.features.columns.inputs import Columns
from fewlabels.features.encoders.pieces import Piece, Settings
from fewlabels.features.encoders.pretrained import hub
from fewlabels.features.encoders.pretrained.cache import cached_vectors
from fewlabels.features.encoders.pretrained.language import other_language
from fewlabels.features.encoders.pretrained.layout import (
    Layout,
    UnsupportedError,
    default_layout,
    find_layout,
    layout_of_0_2,
)
from fewlabels.features.encoders.pretrained.probe import check_probe
from fewlabels.features.encoders.pretrained.reference import ReferenceModel
from fewlabels.features.encoders.pretrained.sentence import SentenceModel
from fewlabels.features.encoders.pretrained.three_views import VIEWS, ThreeViews
from fewlabels.features.encoders.pretrained.two_views import TwoViews, two_views_layout

DEFAULT_EMBEDDING = "auto"
_TEXTS_A_STEP = 256
_LAYOUTS = {
    "default": default_layout,
    "reference": find_layout,
    "two views": two_views_layout,
    "0.2": layout_of_0_2,
}
_RUNNERS = {"default": ThreeViews, "two views": TwoViews}
_SAMPLE = 400
_PROBE = "Is this the model that read the pool? Ist es dasselbe? 是同一个吗?"
_OFFLINE = 'To work with no model and no network, use embedding="tfidf" or --embedding tfidf.'


class TextModel(NamedTuple):
    """A model's name or folder, and the key of `_LAYOUTS` that says how it is run."""

    name: str
    reading: str = "reference"


def encode_texts(column: Column, distinct: Distinct, settings: Settings) -> Piece:
    """Give each text a vector of length one in each block, and a gap zeros."""
    texts = distinct.values.to_pylist()
    if counts_words(settings.embedding):
        return _word_piece(column, distinct, fit=settings.fit)
    if not column.stop:  # A column keeps its model when the pool grows.
        _choose_model(column, settings)
    vectors = column_vectors(column, texts or [""], settings.embedding)
    return lambda block: vectors[distinct.codes[block]] * (distinct.codes[block, None] >= 0)


def counts_words(embedding: str) -> bool:
    """Whether the setting asks for TF-IDF in place of an embedding model."""
    return embedding.lower() == "tfidf"


def column_model(column: Column, embedding: str) -> TextModel:
    """The model of a fitted column. A named one is found by the setting, so its folder can move."""
    name = column.encoding.get("chosen", embedding) if embedding == DEFAULT_EMBEDDING else embedding
    if column.encoding.get("blocks") == 2:
        return TextModel(name, "two views")
    return TextModel(name, column.encoding.get("reading", "0.2"))


def column_vectors(column: Column, texts: Sequence[str], embedding: str) -> Floats:
    """Embed texts as the column's were, or refuse if the model is no longer the same."""
    model = column_model(column, embedding)
    check_probe(column, embed([_PROBE], model)[0], model.name, rounded=model.reading == "default")
    return embed(texts, model)


def model_identity(model: str | TextModel) -> str:
    """Changes with anything that the model's vectors depend on."""
    model = TextModel(model) if isinstance(model, str) else model
    if model.name.lower() in ("tfidf", DEFAULT_EMBEDDING):
        return ""
    with _explained(model.name):
        return _load(model).identity


def embed(texts: Sequence[str], model: str | TextModel = hub.ENGLISH_ONNX) -> Floats:
    """Give each of one or more texts its float32 vector, computing each only once."""
    model = TextModel(model) if isinstance(model, str) else model
    with _explained(model.name):
        run = _load(model)

        def compute(rows: list[int]) -> Floats:
            return run([texts[row] for row in rows])

        return cached_vectors(run.identity, texts, compute, "texts", _TEXTS_A_STEP)


def language_notes(columns: Sequence[Column], table: Columns, start: int = 0) -> list[str]:
    """Name each column whose model was chosen for English, if its rows from `start` on are not."""
    english = [column.name for column in columns if column.encoding.get("chosen") == hub.ENGLISH]
    new = {name: _some_texts(distinct_texts(table[name][start:])) for name in english}
    return [
        f"In column {name!r} of the new rows, {_not_english(*other)}, and the model was chosen "
        f"for English. A project made with --embedding {hub.MULTILINGUAL} reads them better."
        for name, texts in new.items()
        if (other := other_language(texts))
    ]


def _not_english(language: str, share: float) -> str:
    return f"{share:.0%} of the texts are not English (most: {language})"


def _choose_model(column: Column, settings: Settings) -> None:
    """All text columns get the same model, so that class names are embedded once."""
    column.encoding = {"reading": "reference"}
    if settings.embedding != DEFAULT_EMBEDDING:
        return
    columns = [values for each, values in settings.pool if each.kind == column.kind]
    others = (other_language(_some_texts(distinct)) for distinct in columns)
    name, why = hub.ENGLISH, "the texts are English"
    if other := next(filter(None, others), None):
        name, why = hub.MULTILINGUAL, _not_english(*other)
    column.encoding = {"chosen": name, "reading": "default", "blocks": VIEWS}
    column.reason += f"; read by {name.partition('/')[2]}, as {why}"


def _some_texts(distinct: Distinct) -> list[str]:
    """Of rows from all over, so that a text counts as often as it occurs."""
    codes = distinct.codes[distinct.codes >= 0]
    return distinct.values.take(np.random.default_rng(0).permutation(codes)[:_SAMPLE]).to_pylist()


def _word_piece(column: Column, distinct: Distinct, *, fit: bool) -> Piece:
    from scipy import sparse

    from fewlabels.features.encoders.words import fit_words, word_vectors

    if fit:
        column.encoding, words = fit_words(distinct.values.to_pylist(), distinct.counts())
    else:
        words = word_vectors(distinct.values.to_pylist(), column.encoding)
    words = sparse.vstack([words, sparse.csr_matrix((1, words.shape[1]))], format="csr")
    return lambda block: words[distinct.codes[block]]


def _load(model: TextModel) -> SentenceModel | ReferenceModel:
    try:
        layout = _LAYOUTS[model.reading](model.name)
    except UnsupportedError:
        if find_spec("sentence_transformers"):
            return _reference_model(model.name)
        raise
    stamps = tuple((file.stat().st_size, file.stat().st_mtime_ns) for file in layout.files())
    return _sentence_model(model.reading, layout, stamps)


_reference_model = lru_cache(maxsize=1)(ReferenceModel)


@lru_cache(maxsize=2)
def _sentence_model(reading: str, layout: Layout, stamps: Any) -> SentenceModel:
    """Loaded once, and again if the `stamps` of its files change."""
    return _RUNNERS.get(reading, SentenceModel)(layout)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's client and the runtimes raise bare exceptions.
        advice = _OFFLINE
        if isinstance(error, UnsupportedError):
            advice = f"With `pip install sentence-transformers`, that library runs it. {advice}"
        raise EmbeddingError(
            f"Cannot load the embedding model {name!r}: {hub.first_line(error)}. {advice}"
        ) from error
