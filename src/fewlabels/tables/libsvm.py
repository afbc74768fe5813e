"""Reading libsvm text (`label index:value index:value ...`) in constant memory."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable

from fewlabels.arrays import Floats, Ints
from fewlabels.errors import InputError

MOST_COLUMNS = 2**22
"""Larger indices wrap round to the start, as in feature hashing."""

_BLOCK_BYTES, _LONGEST_LINE = 2**20, 2**26
_NEWLINE, _BLANK, _HASH, _PLUS, _MINUS, _POINT, _ZERO, _COLON, _E, _Q, _QUERY = b"\n #+-.0:eq?"
_TENS = 10.0 ** np.arange(309)
# Unsigned positions spare Numba a test for negative indices at every byte.
_ONE = np.uint64(1)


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


@register_jitable(forceinline=True, _nrt=False)
def _digits(text: Any, at: Any, number: int) -> tuple[Any, int]:
    """Append the digits at `at` to `number`, which wraps round after 18 of them."""
    while np.uint8(text[at] - _ZERO) < 10:
        number = number * 10 + (text[at] - _ZERO)
        at += _ONE
    return at, number


@register_jitable(forceinline=True, _nrt=False, error_model="numpy")
def _number(text: Any, at: Any) -> tuple[Any, float]:
    """The end and the value of the number at `at`: NaN if there is none."""
    sign = 1.0 - 2.0 * (text[at] == _MINUS)
    first = at + np.uint64((text[at] == _MINUS) | (text[at] == _PLUS))
    at, whole = _digits(text, first, 0)
    count, power = np.int64(at - first), 0
    if text[at] == _POINT:
        point = at + _ONE
        at, whole = _digits(text, point, whole)
        power = np.int64(point - at)
        count -= power
    value = float(whole) if count else math.nan
    if count > 18:
        value = 0.0
        for i in range(first, at):
            if text[i] != _POINT:
                value = value * 10.0 + (text[i] - _ZERO)
    if text[at] | 32 == _E:
        down = text[at + _ONE] == _MINUS
        first = at + _ONE + np.uint64(down | (text[at + _ONE] == _PLUS))
        at, exponent = _digits(text, first, 0)
        if not 0 < np.int64(at - first) < 6:
            return at, math.nan
        power += -exponent if down else exponent
    if power <= 0:
        return at, sign * value / _TENS[-power] if power > -309 else 0.0
    return at, sign * value * _TENS[power] if power < 309 else math.inf


@njit(cache=True, nogil=True, _nrt=False, no_cfunc_wrapper=True)
def _parse(
    text: Any, values: Floats, columns: Ints, starts: Ints, labels: Floats, offsets: Ints
) -> tuple[int, int]:
    """Parse text that ends in a newline. Return the rows, and where a fault is or else -1."""
    at, rows, count = np.uint64(0), 0, np.uint64(0)
    starts[0] = 0
    while at < np.uint64(len(text)):
        offsets[rows], labels[rows], fields = at, math.nan, 0
        while text[at] != _NEWLINE and text[at] != _HASH:
            if text[at] <= _BLANK:
                at += _ONE
                continue
            first = at
            at, index = _digits(text, at, 0)
            if text[at] == _COLON and at > first:
                at, value = _number(text, at + _ONE)
                values[count], columns[count] = value, index & (MOST_COLUMNS - 1)
                count += _ONE
            elif text[first] == _Q and fields and text[first + _ONE] > _BLANK:
                at, value = first, 0.0  # qid:N, which is for ranking
                while text[at] > _BLANK:
                    at += _ONE
            elif fields:
                return rows, np.int64(first)
            elif text[first] == _QUERY:
                at, value = first + _ONE, 0.0
            else:
                at, value = _number(text, first)
                labels[rows] = value
            if not abs(value) < math.inf or (text[at] > _BLANK and text[at] != _HASH):
                return rows, np.int64(first)
            fields += 1
            at += np.uint64(text[at] == _BLANK)
        while text[at] != _NEWLINE:
            at += _ONE
        at += _ONE
        if fields:
            rows += 1
            starts[rows] = count
    return rows, -1


def _whole_lines(file: IO[bytes]) -> Iterator[bytes]:
    while text := file.read(_BLOCK_BYTES):
        rest = file.readline(_LONGEST_LINE)
        if len(rest) == _LONGEST_LINE:
            raise InputError(f"A line is longer than {_LONGEST_LINE:,} bytes. Is this libsvm text?")
        yield b"".join([text, rest, b"" if rest.endswith(b"\n") else b"\n"])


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
    for number, text in enumerate(_whole_lines(file)):
        text = text if number else text.removeprefix(b"\xef\xbb\xbf")
        data = np.frombuffer(text, np.uint8)
        breaks = int(np.count_nonzero(data == _NEWLINE))
        # No field is shorter than "1:1 ", but for a faulty last one.
        values, columns = np.empty(len(data) // 4 + 1), np.empty(len(data) // 4 + 1, np.int32)
        starts, offsets = np.empty((2, breaks + 1), np.int64)
        labels = np.empty(breaks + 1)
        rows, fault = _parse(data, values, columns, starts, labels, offsets)
        if fault >= 0:
            field = (text[fault : fault + 40].split() or [b""])[0].decode(errors="replace")
            line = lines + text.count(b"\n", 0, fault) + 1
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
