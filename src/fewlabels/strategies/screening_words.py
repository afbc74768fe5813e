"""The words of a search's texts, however long they are, as a matrix."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from fewlabels._arrays import Matrix

# These scripts put no blanks between words, so each of their characters counts as one.
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}])"
_TITLE_WEIGHT = 0.1


def word_matrix(texts: pd.DataFrame, about: str = "") -> Matrix:
    """TF-IDF of words and word pairs: a row for each of `texts`, and a last one for `about`.

    All columns are read together. Each but the longest is also read apart, since a word says more
    in a title than in an abstract.

    >>> papers = pd.DataFrame({"text": ["Aspirin for pain", "Crop yields"]})
    >>> words = word_matrix(papers, "does aspirin work?")
    >>> (words @ words[-1].T).toarray().ravel() > 0
    array([ True, False,  True])
    """
    texts = texts.astype("str").fillna("")
    columns = [pa.array([*texts[name], about], pa.large_string()) for name in texts]
    whole = pc.binary_join_element_wise(*columns, pa.scalar(" ", pa.large_string()))
    shorter = sorted(columns, key=lambda column: column.nbytes)[:-1]
    apart = [np.sqrt(_TITLE_WEIGHT) * _tfidf(column) for column in shorter]
    return sparse.hstack([_tfidf(whole), *apart], format="csr")


def _tfidf(texts: pa.Array) -> Matrix:
    spaced = pc.replace_substring_regex(pc.utf8_lower(texts), _UNSPACED, r" \1 ")
    lists = pc.ascii_split_whitespace(pc.replace_substring_regex(spaced, r"[^\pL\pN\pM ]+", " "))
    words = pc.list_flatten(lists)
    real = pc.greater(pc.binary_length(words), 1)
    rows = pc.list_parent_indices(lists).filter(real).to_numpy()
    coded = words.filter(real).dictionary_encode()
    codes, count = coded.indices.to_numpy().astype(np.int64), len(coded.dictionary)
    same_text = rows[1:] == rows[:-1]
    pairs, distinct = pd.factorize((codes[:-1] * count + codes[1:])[same_text])
    at = np.concatenate([rows, rows[1:][same_text]]), np.concatenate([codes, count + pairs])
    shape = len(texts), max(1, count + len(distinct))
    counts = sparse.csr_matrix((np.ones(len(at[0])), at), shape)
    return TfidfTransformer(sublinear_tf=True).fit(counts).transform(counts, copy=False)
