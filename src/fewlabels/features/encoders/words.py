"""TF-IDF vectors of texts: the choice that needs no model and no network."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from fewlabels._arrays import Matrix

_MOST_TERMS = 20_000
_STEM = 5
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# The Indic scripts' vowel signs are no letters to `\w`.
_WORD = re.compile(rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])[\w\u0900-\u0963\u0966-\u0dff])+|[^\w\s.,]")


def _terms(text: str) -> list[str]:
    """List the words, and their first letters as a stem that serves in any language."""
    words = _WORD.findall(text.casefold())
    return words + [word[:_STEM] + "-" for word in words if len(word) >= _STEM]


def _weighted(counts: Matrix, idf: Sequence[float]) -> Matrix:
    counts = sparse.csr_matrix(counts)
    counts.data = (1 + np.log(counts.data)) * np.asarray(idf, np.float32)[counts.indices]
    return normalize(counts, copy=False)


def fit_words(texts: Sequence[str]) -> tuple[dict[str, Any], Matrix]:
    """Learn the terms and their weights; return them and the texts' vectors, of length one."""
    counter = CountVectorizer(analyzer=_terms, max_features=_MOST_TERMS, dtype=np.float32)
    # The last text keeps the vocabulary from being empty.
    counts = counter.fit_transform([*texts, "?"])[:-1]
    frequency = np.bincount(counts.indices, minlength=counts.shape[1])
    idf = (np.log((1 + len(texts)) / (1 + frequency)) + 1).round(4).tolist()
    learnt = {"terms": counter.get_feature_names_out().tolist(), "idf": idf}
    return learnt, _weighted(counts, idf) if texts else counts


def word_vectors(texts: Sequence[str], learnt: dict[str, Any]) -> Matrix:
    """Give the vectors of new texts."""
    counter = CountVectorizer(analyzer=_terms, vocabulary=learnt["terms"], dtype=np.float32)
    counts = counter.transform(texts)
    return _weighted(counts, learnt["idf"]) if texts else counts
