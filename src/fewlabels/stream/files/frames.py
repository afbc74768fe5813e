"""Frames of a table on their way to the learner, and on their way out again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fewlabels._arrays import blocks
from fewlabels.errors import InputError
from fewlabels.features.growing import GrowingFeatures
from fewlabels.io.layout import headers_beside
from fewlabels.io.names import column_named, find_column, likely_answers
from fewlabels.io.records import cell_texts
from fewlabels.labels.column import LabelColumn
from fewlabels.stream.files.labels import chunk_labels
from fewlabels.stream.files.source import Chunk

if TYPE_CHECKING:
    from fewlabels.io.plain_csv import PlainRows

_MOST_ROWS = 8192  # One-hot columns make a matrix much larger than its text.


class FrameEncoder:
    """Splits frames into features and labels. Labels may be absent unless `required`."""

    def __init__(
        self,
        labels: LabelColumn,
        features: GrowingFeatures,
        *,
        required: bool = True,
        first: int = 0,
    ) -> None:
        self.labels, self.features, self._required, self._row = labels, features, required, first

    def chunks(self, frames: Iterable[pd.DataFrame]) -> Iterator[Chunk]:
        for frame in frames:
            for block in blocks(len(frame), _MOST_ROWS):
                yield self._chunk(frame.iloc[block])

    def _chunk(self, frame: pd.DataFrame) -> Chunk:
        features = self.features
        find = column_named if self._required else find_column
        label = find(str(self.labels.name), frame) if self.labels.name else None
        inputs = frame.drop(columns=label) if label else frame
        if not features.names:
            features.kinds = {column_named(n, inputs): kind for n, kind in features.kinds.items()}
            undecided = inputs.drop(columns=list(features.kinds))
            if not label and (answers := likely_answers(undecided, self.labels.classes)):
                raise InputError(
                    f"Column {answers[0]!r} looks like the answers. Name it with --label, leave it "
                    "out with --ignore, or give it a --kind to learn from it."
                )
        cells = frame[label] if label else pd.Series(np.nan, frame.index)
        # Lists cannot be compared, but their texts can.
        if cells.dtype.kind == "O" and not isinstance(cells.dtype, pd.StringDtype):
            cells = pd.Series(cell_texts(cells.astype(object)))
        codes, values = cells.factorize()
        labels = chunk_labels(self.labels, codes, values)
        X = features.transform(inputs, self._row)
        self._row += len(frame)
        return Chunk(X, labels, frame)

    def plain_chunk(self, rows: PlainRows, names: list[str]) -> Chunk:
        self._row += len(rows.codes)
        labels = chunk_labels(self.labels, rows.codes, rows.spellings)
        return Chunk(self.features.transform_numbers(rows.numbers, names), labels, None)


def beside(ours: Mapping[str, Any], theirs: pd.DataFrame | None) -> pd.DataFrame:
    """Our columns, then the user's."""
    if theirs is None:
        return pd.DataFrame(ours)
    theirs = theirs.rename(columns=headers_beside(theirs, ours)).reset_index(drop=True)
    return pd.concat([pd.DataFrame(ours), theirs], axis=1)
