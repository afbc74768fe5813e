"""A class's name as its first example: "card arrival" lies among the texts that are about that."""

import re
from collections.abc import Sequence

import numpy as np

from fewlabels._arrays import Floats, Ints, Label
from fewlabels.features.pool import Pool

_TYPICAL_ROWS = 256


def named_rows(pool: Pool, classes: Sequence[Label], wanted: Ints) -> tuple[Floats, Ints] | None:
    """For the `wanted` classes that have a name: typical rows whose texts are the names, and the
    classes. None if the pool has no embedded text, or no class has a name."""
    texts = pool.featurizer.embedded_columns
    names = {code: name for code in wanted.tolist() if (name := _as_words(classes[code]))}
    if not texts or not names:
        return None
    vectors = pool.embedded(list(names.values()))
    some = pool.features[np.arange(min(len(pool), _TYPICAL_ROWS))]
    rows = np.tile(some.mean(axis=0), (len(names), 1))
    for column in texts:
        rows[:, column.start : column.stop] = vectors
    return rows, np.array(list(names))


def _as_words(label: Label) -> str:
    """The words of a name. A number or a single letter has none.

    >>> [_as_words(label) for label in ["card_arrival", "LostCard", "B", "12", 3]]
    ['card arrival', 'Lost Card', '', '', '']
    """
    if not isinstance(label, str) or not re.search(r"[^\W\d_]{2}", label):
        return ""
    return re.sub(r"_+|(?<=[a-z])(?=[A-Z])", " ", label).strip()
