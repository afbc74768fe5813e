"""Numbers straight from bytes, in Numba, for the two readers that must keep up with a stream."""

import math
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numba.extending import register_jitable

from fewlabels._compiled import compiled
from fewlabels.errors import InputError

NEWLINE, BLANK, _PLUS, _MINUS, _POINT, ZERO, _E = b"\n +-.0e"
ONE = np.uint64(1)
"""Positions are unsigned, which spares Numba a test for negative indices at every byte."""
_OPTIONS: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
scanner = compiled(nogil=True, **_OPTIONS)
"""Compiles a parser. Its text ends in a newline, which stops every scan before the end."""

_BLOCK_BYTES, _LONGEST_LINE = 2**20, 2**26
_TENS = 10.0 ** np.arange(309)


@register_jitable(forceinline=True, **_OPTIONS)
def read_digits(text: Any, at: Any, number: int) -> tuple[Any, int]:
    """Append the digits at `at` to `number`, which wraps round after 18 of them."""
    while np.uint8(text[at] - ZERO) < 10:
        number = number * 10 + (text[at] - ZERO)
        at += ONE
    return at, number


@register_jitable(forceinline=True, **_OPTIONS)
def read_number(text: Any, at: Any) -> tuple[Any, float]:
    """The end and the value of the number at `at`: NaN if there is none."""
    sign = 1.0 - 2.0 * (text[at] == _MINUS)
    first = at + np.uint64((text[at] == _MINUS) | (text[at] == _PLUS))
    at, whole = read_digits(text, first, 0)
    count, power = np.int64(at - first), 0
    if text[at] == _POINT:
        point = at + ONE
        at, whole = read_digits(text, point, whole)
        power = int(np.int64(point - at))
        count -= power
    value = float(whole) if count else math.nan
    if count > 18:
        value = 0.0
        for i in range(first, at):
            if text[i] != _POINT:
                value = value * 10.0 + (text[i] - ZERO)
    if text[at] | 32 == _E:
        down = text[at + ONE] == _MINUS
        first = at + ONE + np.uint64(down | (text[at + ONE] == _PLUS))
        at, exponent = read_digits(text, first, 0)
        if not 0 < np.int64(at - first) < 6:
            return at, math.nan
        power += -exponent if down else exponent
    if power <= 0:
        return at, sign * value / _TENS[-power] if power > -309 else 0.0
    return at, sign * value * _TENS[power] if power < 309 else math.inf


def whole_lines(file: IO[bytes]) -> Iterator[bytes]:
    """Blocks of about a megabyte, each ending in a newline."""
    while text := file.read(_BLOCK_BYTES):
        rest = file.readline(_LONGEST_LINE)
        if len(rest) == _LONGEST_LINE:
            raise InputError(f"A line is longer than {_LONGEST_LINE:,} bytes.")
        yield b"".join([text, rest, b"" if (rest or text).endswith(b"\n") else b"\n"])
