"""Tags in the files that go out and come back: as lists, as texts, and as a column for each."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from fewlabels._arrays import Label
from fewlabels.io.layout import Layout
from fewlabels.labels.keys import class_key
from fewlabels.labels.tag_columns import PREFIX


def is_from_doccano(columns: Sequence[str]) -> bool:
    """Whether a table starts as doccano's exports do, and is none of ours.

    >>> is_from_doccano(["id", "text", "label", "Comments"]), is_from_doccano(["text", "label"])
    (True, False)
    """
    starts = list(columns[:2]) in (["id", "text"], ["id", "data"], ["id", "filename"])
    return starts and "label" in columns and not {"source", "confidence"} <= set(columns)


def prefixed(headers: Iterable[str]) -> list[str]:
    """The headers that we give to tags' columns."""
    return [h for h in headers if h.lower().startswith(PREFIX) and not h.endswith("_original")]


def mark_headers(headers: Sequence[str], layout: Layout, tags: Collection[Label]) -> list[str]:
    """The columns of a filled file that each stand for a tag: ours, and those named after one."""
    ours, keys = prefixed(headers), set(map(class_key, tags))
    taken = {"label", *layout.columns} if ours or "source" in headers else {"label", *layout.shown}
    taken |= {"row_id", "source", "confidence"}
    return ours + [h for h in headers if h not in taken and class_key(h) in keys]


def as_lists(labels: Sequence[Label], tags: Sequence[Label]) -> pd.arrays.ArrowExtensionArray:
    """Labels as a column of lists, whose type is the same even where all are empty."""
    return pd.arrays.ArrowExtensionArray(pa.array(labels, pa.list_(pa.array(tags or [""]).type)))


def as_marks(
    labels: Sequence[Label], tags: Sequence[Label], unknown: Mapping[int, Collection[Label]]
) -> dict[str, pd.arrays.IntegerArray]:
    """A column of 1 and 0 for each tag, with a gap where it is `unknown`, by the label's place."""
    line = {tag: position for position, tag in enumerate(tags)}
    marks, gaps = (
        np.zeros((len(tags), len(labels)), np.int8),
        np.zeros((len(tags), len(labels)), bool),
    )
    for at, label in enumerate(labels):
        marks[[line[tag] for tag in label or () if tag in line], at] = 1
        gaps[:, at] = label is None
    for at, some in unknown.items():
        gaps[[line[tag] for tag in some if tag in line], at] = True
    return {f"{PREFIX}{tag}": pd.arrays.IntegerArray(marks[n], gaps[n]) for tag, n in line.items()}
