"""A class's name and description as its first examples.

"card arrival" lies among the texts that are about that.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from fewlabels._arrays import Floats, Ints, Label
from fewlabels.features.pool import Pool

_TYPICAL_ROWS = 256


def named_rows(
    pool: Pool, classes: Sequence[Label], wanted: Ints, descriptions: Mapping[Label, str] = {}
) -> tuple[Floats, Ints] | None:
    """Typical rows whose texts are the `wanted` classes' names and descriptions, and each one's
    class. None if the pool has no embedded text, or no class has either."""
    texts = pool.featurizer.embedded_columns
    examples = [
        (code, words)
        for code in wanted.tolist()
        for words in (_as_words(classes[code]), descriptions.get(classes[code]))
        if words
    ]
    if not texts or not examples:
        return None
    vectors = pool.embedded([words for _, words in examples])
    some = pool.features[np.arange(min(len(pool), _TYPICAL_ROWS))]
    rows = np.tile(some.mean(axis=0), (len(examples), 1))
    for column in texts:
        rows[:, column.start : column.stop] = vectors
    return rows, np.array([code for code, _ in examples])


def _as_words(label: Label) -> str:
    """The words of a name. A number or a single letter has none.

    >>> [_as_words(label) for label in ["card_arrival", "LostCard", "B", "12", 3]]
    ['card arrival', 'Lost Card', '', '', '']
    """
    if not isinstance(label, str) or not re.search(r"[^\W\d_]{2}", label):
        return ""
    return re.sub(r"_+|(?<=[a-z])(?=[A-Z])", " ", label).strip()
