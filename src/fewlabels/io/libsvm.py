"""Reading libsvm text (`label index:value index:value ...`) in constant memory."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.errors import InputError
from fewlabels.io.byte_scanning import (
    BLANK,
    NEWLINE,
    ONE,
    ZERO,
    read_digits,
    read_number,
    scanner,
    whole_lines,
)

MOST_COLUMNS = 2**22
"""Larger indices wrap round to the start, as in feature hashing."""

_HASH, _COLON, _Q, _QUERY = b"#:q?"


class Block(NamedTuple):
    """Rows in CSR form, their labels (NaN for none), and where each row's line starts in `text`."""

    values: Floats
    columns: Ints
    starts: Ints
    labels: Floats
    text: bytes
    offsets: Ints

    def line(self, row: int) -> bytes:
        start = int(self.offsets[row])
        return self.text[start : self.text.index(b"\n", start) + 1]


@scanner
def _parse(
    text: Any, values: Floats, columns: Ints, starts: Ints, labels: Floats, offsets: Ints
) -> tuple[int, Any]:
    """Parse text that ends in a newline. Return the rows, and where a fault is or else -1."""
    at, rows, count = np.uint64(0), 0, np.uint64(0)
    starts[0] = 0
    while at < np.uint64(len(text)):
        offsets[rows], labels[rows], fields = at, math.nan, 0
        while text[at] != NEWLINE and text[at] != _HASH:
            if text[at] <= BLANK:
                at += ONE
                continue
            first = at
            at, index = read_digits(text, at, 0)
            if text[at] == _COLON and at > first:
                digit = np.uint8(text[at + ONE] - ZERO)
                # Most values in sparse text are small counts, which need no general parsing. The
                # blank is tested first, as a processor cannot foresee a value's sign.
                if text[at + ONE + np.uint64(digit < 10)] == BLANK and digit < 10:
                    values[count], columns[count] = digit, index & (MOST_COLUMNS - 1)
                    at, count, fields = at + np.uint64(3), count + ONE, fields + 1
                    continue
                at, value = read_number(text, at + ONE)
                values[count], columns[count] = value, index & (MOST_COLUMNS - 1)
                count += ONE
            elif text[first] == _Q and fields and text[first + ONE] > BLANK:
                at, value = first, 0.0  # qid:N, which is for ranking
                while text[at] > BLANK:
                    at += ONE
            elif fields:
                return rows, np.int64(first)
            elif text[first] == _QUERY:
                at, value = first + ONE, 0.0
            else:
                at, value = read_number(text, first)
                labels[rows] = value
            if not abs(value) < math.inf or (text[at] > BLANK and text[at] != _HASH):
                return rows, np.int64(first)
            fields += 1
            at += np.uint64(text[at] == BLANK)
        while text[at] != NEWLINE:
            at += ONE
        at += ONE
        if fields:
            rows += 1
            starts[rows] = count
    return rows, -1


def read_libsvm(file: IO[bytes]) -> Iterator[Block]:
    """Read blocks of rows. An index is its own column, so files may count from 0 or from 1.

    Blank lines, comments after `#` and `qid` fields are skipped. A row may lack its label, or have
    `?` in its place.

    >>> import io
    >>> block = next(read_libsvm(io.BytesIO(b"+1 1:0.5 3:2e1\\n-1 2:1\\n")))
    >>> block.labels, block.columns, block.values
    (array([ 1., -1.]), array([1, 3, 2], dtype=int32), array([ 0.5, 20. ,  1. ]))
    """
    lines = 0
    for number, text in enumerate(whole_lines(file)):
        text = text if number else text.removeprefix(b"\xef\xbb\xbf")
        data = np.frombuffer(text, np.uint8)
        breaks = int(np.count_nonzero(data == NEWLINE))
        # No field is shorter than "1:1 ", but for a faulty last one.
        values, columns = np.empty(len(data) // 4 + 1), np.empty(len(data) // 4 + 1, np.int32)
        starts, offsets = np.empty((2, breaks + 1), np.int64)
        labels = np.empty(breaks + 1)
        rows, fault = _parse(data, values, columns, starts, labels, offsets)
        if fault >= 0:
            field = (text[fault : fault + 40].split() or [b""])[0].decode(errors="replace")
            line = lines + text.count(b"\n", 0, fault) + 1
            if re.fullmatch(r"\d+(,\d+)+", field) and not text[:fault].rpartition(b"\n")[2].strip():
                from fewlabels.labels.no_classes import tags_refused

                raise InputError(f"Line {line}: {tags_refused([field])}")
            raise InputError(
                f"Line {line} has {field!r}. A line of libsvm text is a number for the label, then "
                "index:value pairs with finite values."
            )
        lines += breaks
        if rows:
            count = starts[rows]
            yield Block(
                values[:count], columns[:count], starts[: rows + 1], labels[:rows], text, offsets
            )
