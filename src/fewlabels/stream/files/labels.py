"""A stream's label column. It is read as a pool's is, and its classes are always texts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from fewlabels._arrays import Ints
from fewlabels.labels.checking import MOST_CLASSES, checked_classes
from fewlabels.labels.column import LabelColumn
from fewlabels.labels.gaps import spelled
from fewlabels.labels.spelling import read_labels
from fewlabels.stream.labels import Labels


def chunk_labels(column: LabelColumn, codes: Ints, cells: Iterable[object]) -> Labels:
    """Read the next rows, each of which has the cell at its code, or with -1 none."""
    values = [*(spelled(column.value_of(cell)) for cell in cells), None]
    counts: Counter[str | None] = Counter()
    for value, count in zip(values, np.bincount(codes % len(values)).tolist(), strict=False):
        counts[value] += count
    column.add(+counts)
    if len(column.meaning) > MOST_CLASSES:  # A column of ids should not fill the memory.
        column.check_classes()
        checked_classes(column.class_counts(), [])
    names: Sequence[str | None] = [column.meaning.get(value) for value in values]
    places = np.array([-1 if name is None else place for place, name in enumerate(names)])
    return Labels(places[codes], names)


def check_labels(column: LabelColumn, *, is_libsvm: bool = False) -> None:
    """Judge the column once it has all gone by. In libsvm text, every number is a label."""
    if not is_libsvm:
        column.check_gaps()
    column.check_classes()
    if column.classes:
        read_labels(column.class_counts(), column.classes, closed=False, renamed={})
