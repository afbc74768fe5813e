"""Tags that come as a column for each, with marks such as 1 and 0, x, or yes and no."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fewlabels._arrays import Ints, Label
from fewlabels.errors import InputError
from fewlabels.labels.gaps import GAP, GAPS_OR_CLASSES, SPREADSHEET_ERROR
from fewlabels.labels.keys import class_key

if TYPE_CHECKING:
    import pandas as pd

PREFIX = "label:"
"""Starts the header of a tag's column in the files that we write."""

_NO, _YES, _BLANK, _UNSURE, _OTHER = range(5)
_MARKS = {
    **dict.fromkeys(["1", "x", "×", "y", "yes", "true", "ja", "oui", "si", "sí"], _YES),
    **dict.fromkeys(["✓", "✔", "✔\ufe0f", "✅", "☑", "checked", "selected"], _YES),
    **dict.fromkeys(["0", "-", "n", "no", "false", "nein", "non", "☐"], _NO),
    **dict.fromkeys(["unchecked", "not selected"], _NO),
    "?": _UNSURE,
}


class Marked(NamedTuple):
    """The tags that a row has, those that it says nothing about, and those that it lacks."""

    tags: tuple[Label, ...]
    unknown: tuple[Label, ...]
    absent: tuple[Label, ...]


def tag_of(header: Any) -> Label:
    """
    >>> tag_of("Label: late"), tag_of("late")
    ('late', 'late')
    """
    if not isinstance(header, str):
        return header
    return re.sub(rf"^{PREFIX}", "", header.strip(), flags=re.IGNORECASE).strip()


def holds_marks(frame: pd.DataFrame, share: float = 0.9) -> bool:
    """Whether each column stands for a tag. Otherwise its cells name tags, as in `code 1`."""
    marks = _marks(frame)
    return bool(np.sum(marks == _OTHER) <= (1 - share) * np.sum(marks != _BLANK))


def read_marks(frame: pd.DataFrame, *, ticks: bool = False) -> list[Marked | None]:
    """What each row's cells say, or None where all are blank.

    In a table of `ticks`, a blank is an absent tag. In one that spells out its noes, it is unknown.

    >>> import pandas as pd
    >>> ticks = pd.DataFrame({"a": ["x", "", ""], "b": ["", "X", ""]})
    >>> [row and row[:2] for row in read_marks(ticks)]
    [(('a',), ()), (('b',), ()), None]
    >>> [row[:2] for row in read_marks(pd.DataFrame({"a": [1, 0], "b": [None, 0]}))]
    [(('a',), ('b',)), ((), ())]
    """
    marks = _marks(frame)
    for row, column in np.argwhere(marks == _OTHER)[:1]:
        raise InputError(
            f"Column {frame.columns[column]!r} stands for a tag, so it holds 1 or 0, x, or yes or "
            f"no; got {str(frame.iat[row, column])[:60]!r}."
        )
    answered = marks[(marks != _BLANK).any(axis=1)]
    noes, blanks = answered == _NO, answered == _BLANK
    spelled_out = noes.sum() > blanks.sum() or (noes.any(axis=0) & ~blanks.any(axis=0)).any()
    gaps = (marks == _BLANK) & (marks != _BLANK).any(axis=1, keepdims=True)
    marks[gaps] = _UNSURE if spelled_out and not ticks else _NO
    tags = np.array([tag_of(header) for header in frame.columns], object)
    lines, codes = np.unique(marks, axis=0, return_inverse=True)
    found = [
        Marked(*(tuple(tags[line == mark]) for mark in (_YES, _UNSURE, _NO)))
        if (line != _BLANK).any()
        else None
        for line in lines
    ]
    return [found[code] for code in codes.ravel()]


def _marks(frame: pd.DataFrame) -> Ints:
    marks = np.empty(frame.shape, np.int8)
    for position, (header, cells) in enumerate(frame.items()):
        codes, values = (cells.astype("str") if cells.dtype == object else cells).factorize()
        marks[:, position] = np.array([*(_mark(v, header) for v in values), _BLANK])[codes]
    return marks


def _mark(cell: Any, header: Any) -> int:
    key = class_key(cell)
    if key in _MARKS:
        return _MARKS[key]
    if key in GAPS_OR_CLASSES or (GAP.fullmatch(key) and not SPREADSHEET_ERROR.fullmatch(key)):
        return _BLANK
    # A survey's tick box holds its own name.
    return _YES if key == class_key(tag_of(header)) else _OTHER
