"""A short cut through CSV lines that hold only plain numbers and a label.

It declines anything else, which is left to the general reader.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.io.byte_scanning import BLANK, NEWLINE, ONE, read_number, scanner

_RETURN, _QUOTE, _APOSTROPHE = b"\r\"'"
_MOST_SPELLINGS = 256


class PlainRows(NamedTuple):
    """The numbers, with NaN for an empty cell, and each row's label as a place in `spellings`."""

    numbers: Floats
    codes: Ints
    spellings: list[str]
    lines: int


@scanner
def _parse(text: Any, separator: int, label: int, numbers: Floats, codes: Ints, spans: Ints) -> Any:
    """Return the count of rows, which is -1 to decline, of the labels' spellings and of lines."""
    at, rows, spelled, lines = np.uint64(0), 0, 0, 0
    while at < np.uint64(len(text)):
        if rows == len(codes):
            return -1, 0, 0
        row, line = numbers[rows], at
        for column in range(len(row) + 1):
            first = at
            if column == label:
                while text[at] != separator and text[at] != NEWLINE and text[at] != _RETURN:
                    if not BLANK <= text[at] < 127 or text[at] == _QUOTE or text[at] == _APOSTROPHE:
                        return -1, 0, 0
                    at += ONE
                start, length, code = np.int64(first), np.int64(at - first), 0
                while code < spelled:
                    same = 0
                    while (
                        same < length == spans[code, 1]
                        and text[start + same] == text[spans[code, 0] + same]
                    ):
                        same += 1
                    if same == length == spans[code, 1]:
                        break
                    code += 1
                if code == spelled:
                    if spelled == len(spans):
                        return -1, 0, 0
                    spans[code, 0], spans[code, 1] = start, length
                    spelled += 1
                codes[rows] = code
            else:
                at, value = read_number(text, at)
                if not abs(value) < math.inf and at > first:
                    return -1, 0, 0
                row[np.uint64(column - (column > label))] = value
            if column == len(row):
                at += np.uint64(text[at] == _RETURN)
            if text[at] != (separator if column < len(row) else NEWLINE):
                return -1, 0, 0
            at += ONE
        lines += 1
        # A line of nothing but separators is no row.
        rows += np.int64(at - line) > len(row) + 1 + (text[at - ONE - ONE] == _RETURN)
    return rows, spelled, lines


def parse_plain(text: bytes, *, separator: str, width: int, label: int) -> PlainRows | None:
    r"""Parse whole lines of `width` cells with the label at position `label`, or return None.

    >>> rows = parse_plain(b"1.5,yes,2\n-3,no,\n", separator=",", width=3, label=1)
    >>> rows.numbers.tolist(), rows.codes.tolist(), rows.spellings
    ([[1.5, 2.0], [-3.0, nan]], [0, 1], ['yes', 'no'])
    >>> parse_plain(b"1.5,yes,two\n", separator=",", width=3, label=1)
    """
    most = len(text) // width + 1
    numbers, codes = np.empty((most, width - 1)), np.empty(most, np.int32)
    spans = np.empty((_MOST_SPELLINGS, 2), np.int64)
    rows, spelled, lines = _parse(
        np.frombuffer(text, np.uint8), ord(separator), label, numbers, codes, spans
    )
    if rows < 0:
        return None
    spellings = [
        text[start : start + length].decode() for start, length in spans[:spelled].tolist()
    ]
    return PlainRows(numbers[:rows], codes[:rows], spellings, lines)
