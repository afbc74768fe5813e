"""TF-IDF vectors of texts: the choice that needs no model and no network.

scikit-learn does the counting. Its `TfidfVectorizer` cannot learn from distinct texts weighted by
their rows, and stored featurizers hold rounded weights.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from fewlabels._arrays import Ints, Matrix
from fewlabels.features.encoders.rare import LEAST_ROWS, as_kept

_MOST_TERMS = 20_000
_STEM = 5
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# The Indic scripts' vowel signs are no letters to `\w`.
_WORD = re.compile(rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])[\w\u0900-\u0963\u0966-\u0dff])+|[^\w\s.,]")
# Chinese, Japanese and Korean; then Thai, Lao, Tibetan, Burmese and Khmer, whose words are longer.
_SYLLABLES = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]+")
_LETTERS = re.compile("[\u0e00-\u109f\u1780-\u17ff]+")


def _words(text: str) -> list[str]:
    """List the words, and their first letters as a stem that serves in any language."""
    words = _WORD.findall(text.casefold())
    return words + [word[:_STEM] + "-" for word in words if len(word) >= _STEM]


def _words_and_ngrams(text: str) -> list[str]:
    """Where no blanks set words apart, character n-grams stand in for them.

    >>> _words_and_ngrams("卡丢了 ok")
    ['卡', '丢', '了', 'ok', '卡丢', '丢了']
    """
    terms = _words(text)
    if not text.isascii():
        for script, size in ((_SYLLABLES, 2), (_LETTERS, 2), (_LETTERS, 3)):
            for run in script.findall(text):
                terms += [run[at : at + size] for at in range(len(run) - size + 1)]
    return terms


def _weighted(counts: Matrix, idf: Sequence[float]) -> Matrix:
    from sklearn.preprocessing import normalize

    counts = sparse.csr_matrix(counts)
    counts.data = (1 + np.log(counts.data)) * np.asarray(idf, np.float32)[counts.indices]
    return normalize(counts, copy=False) if counts.shape[0] else counts


def fit_words(texts: Sequence[str], rows: Ints) -> tuple[dict[str, Any], Matrix]:
    """Learn the terms and their weights from distinct texts, which fill so many `rows` each.

    Return what was learnt, and the texts' vectors, of length one.
    """
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(analyzer=_words_and_ngrams, dtype=np.float32)
    # The last text keeps the vocabulary from being empty.
    counts = counter.fit_transform([*texts, "?"])
    in_rows = counts.sign().T @ np.append(rows, LEAST_ROWS)
    kept = np.argsort(-in_rows, kind="stable")[:_MOST_TERMS]
    kept = np.sort(kept[in_rows[kept] >= LEAST_ROWS])
    counts = counts[:-1][:, kept].sorted_indices()
    frequency = np.bincount(counts.indices, minlength=len(kept))
    idf = (np.log((1 + len(texts)) / (1 + frequency)) + 1).round(4).tolist()
    terms = counter.get_feature_names_out()[kept].tolist()
    learnt = {"terms": terms, "idf": idf, "ngrams": True, "least_rows": LEAST_ROWS}
    return learnt, _weighted(counts, idf)


def word_vectors(texts: Sequence[str], learnt: dict[str, Any]) -> Matrix:
    """Give the vectors of new texts."""
    from sklearn.feature_extraction.text import CountVectorizer

    terms = _words_and_ngrams if learnt.get("ngrams") else _words
    counter = CountVectorizer(
        analyzer=lambda text: as_kept(terms(text), learnt),
        vocabulary=learnt["terms"],
        dtype=np.float32,
    )
    return _weighted(counter.transform(texts), learnt["idf"])
