"""Frames of a table on their way to the learner, and on their way out again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fewlabels._arrays import Ints, blocks
from fewlabels.errors import InputError
from fewlabels.features.growing import GrowingFeatures
from fewlabels.io.names import column_named, find_column, likely_answers
from fewlabels.labels.gaps import Gaps
from fewlabels.labels.keys import class_key
from fewlabels.labels.no_classes import as_list, unseen_marks
from fewlabels.stream.files.chunk import Chunk
from fewlabels.stream.files.labels import coded
from fewlabels.stream.rows import Labels

if TYPE_CHECKING:
    from fewlabels.io.plain_csv import PlainRows

_MOST_ROWS = 8192  # One-hot columns make a matrix much larger than its text.
_MOST_NAMES, _JUDGED_LABELS = 5000, 20_000


def labels_in(cells: pd.Series, gaps: Gaps) -> Labels:
    codes, values = cells.factorize()
    return _labels(codes, values, gaps)


def _labels(codes: Ints, cells: Iterable[Any], gaps: Gaps) -> Labels:
    """As in a pool, a list of one label is that label, and "todo" is none beside listed classes."""
    lists = ((cell, as_list(cell)) for cell in cells)
    names = gaps.names(
        cell if items is None or len(items) > 1 or cell in gaps.declared else [*items, None][0]
        for cell, items in lists
    )
    if gaps.declared:
        listed = set(map(class_key, gaps.declared))
        others = (name for name in names if class_key(name) not in listed)
        marks = {name for name in others if name in unseen_marks([*gaps.declared, name])}
        names = [None if name in marks else name for name in names]
    return coded(codes, names)


class FrameEncoder:
    """Splits frames into features and labels. `label` may be absent from them unless `required`."""

    def __init__(
        self,
        label: str | None,
        features: GrowingFeatures,
        gaps: Gaps,
        *,
        required: bool = True,
        first: int = 0,
    ) -> None:
        self.label, self.features, self._required, self._row = label, features, required, first
        self._gaps = gaps
        self._counts: Counter[str] = Counter()

    def chunks(self, frames: Iterable[pd.DataFrame]) -> Iterator[Chunk]:
        for frame in frames:
            for block in blocks(len(frame), _MOST_ROWS):
                yield self._chunk(frame.iloc[block])

    def _chunk(self, frame: pd.DataFrame) -> Chunk:
        features = self.features
        label = self.label and (column_named if self._required else find_column)(self.label, frame)
        inputs = frame.drop(columns=label) if label else frame
        if not features.names:
            features.kinds = {column_named(n, inputs): kind for n, kind in features.kinds.items()}
            undecided = inputs.drop(columns=list(features.kinds))
            if not label and (answers := likely_answers(undecided, self._gaps.declared)):
                raise InputError(
                    f"Column {answers[0]!r} looks like the answers. Name it with --label, leave it "
                    "out with --ignore, or give it a --kind to learn from it."
                )
        labels = (
            labels_in(frame[label], self._gaps) if label else coded(np.full(len(frame), -1), [])
        )
        X = features.transform(inputs, self._row)
        self._row += len(frame)
        return Chunk(X, self._counted(labels), frame)

    def plain_chunk(self, rows: PlainRows, names: list[str]) -> Chunk:
        self._row += len(rows.codes)
        labels = _labels(rows.codes, rows.spellings, self._gaps)
        return Chunk(
            self.features.transform_numbers(rows.numbers, names), self._counted(labels), None
        )

    def _counted(self, labels: Labels) -> Labels:
        if len(self._counts) < _MOST_NAMES:
            counts = np.bincount(labels.keys + 1)[1:].tolist()
            for name, count in zip(labels.values, counts, strict=False):
                self._counts[name] += count
        return labels

    def check_labels(self, classes: list[str]) -> None:
        """Hold the column so far to a pool's rules on slips, measurements and "not seen" marks."""
        from fewlabels.labels.spelling import column_labels, read_labels

        if not (counts := +self._counts):
            return
        shrunk = np.ceil(np.array([*counts.values()]) * min(_JUDGED_LABELS / counts.total(), 1))
        column = pd.Series(
            np.repeat(np.array([*counts], object), shrunk.astype(int)), name=self.label
        )
        labels = column_labels(column, classes)
        if classes:
            read_labels(labels.values(), classes, closed=False, renamed={})


def beside(ours: Mapping[str, Any], theirs: pd.DataFrame | None) -> pd.DataFrame:
    """Our columns, then the user's. One of theirs that has a name of ours gains `_original`."""
    if theirs is None:
        return pd.DataFrame(ours)
    taken, names = {str(name).casefold() for name in [*ours, *theirs]}, []
    for name in theirs:
        if str(name).casefold() in ours:
            while name.casefold() in taken:
                name += "_original"
            taken.add(name.casefold())
        names.append(name)
    theirs = theirs.set_axis(names, axis=1).reset_index(drop=True)
    return pd.concat([pd.DataFrame(ours), theirs], axis=1)
