"""Categories and words along a stream, where a value may first turn up at any time.

A pool's encoders know all their values from the start. These name the features of the rows in
hand, and `GrowingFeatures` finds each name its place. Hashing keeps the names few.
"""

import zlib
from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from fewlabels._arrays import Matrix
from fewlabels.features.columns.cells import Distinct
from fewlabels.features.columns.column import Column

_OWN_LEVELS, _SHARED_LEVELS, _WORD_COLUMNS = 200, 2**10, 2**18
# Saved streams go on with these, so they cannot change.
_WORD_BREAK = r"[^\pL\pM\pN]+"
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])"


def named_levels(
    column: Column, distinct: Distinct, is_known: Callable[[str], bool]
) -> tuple[list[str], Matrix]:
    """One-hot features. The first values have one each, and later ones share by hash."""
    names = []
    for value in distinct.values.to_pylist():
        if not is_known(name := f"={value}"):
            if column.encoding.setdefault("levels", 0) < _OWN_LEVELS:
                column.encoding["levels"] += 1
            else:
                name = f"#{zlib.crc32(value.encode()) % _SHARED_LEVELS}"
        names.append(name)
    return [*names, "gap"], sparse.identity(len(names) + 1, format="csr")[distinct.codes]


def named_words(distinct: Distinct) -> tuple[list[str], Matrix]:
    """Whether a text has each word."""
    spaced = pc.replace_substring_regex(pc.utf8_lower(distinct.values), _UNSPACED, r" \1 ")
    lists = pc.split_pattern_regex(spaced, _WORD_BREAK)
    words = lists.flatten().dictionary_encode()
    hashes = [zlib.crc32(word.encode()) % _WORD_COLUMNS for word in words.dictionary.to_pylist()]
    used, places = np.unique(np.array(hashes, int), return_inverse=True)
    where = pc.list_parent_indices(lists).to_numpy(), places[words.indices.to_numpy()]
    # The last line, which is empty, is for the gaps.
    counts = sparse.csr_matrix((np.ones(len(words)), where), (len(lists) + 1, len(used)))
    return [f"#{each}" for each in used.tolist()], counts.sign()[distinct.codes]
