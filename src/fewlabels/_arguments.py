"""Checking the numbers and rows that users pass in."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from fewlabels.errors import InputError, examples


def whole_number(name: str, value: Any, *, least: int = 0) -> int:
    """`value`, if it is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise InputError(f"{name} must be a whole number, {least} or more; got {value!r}.")
    return int(value)


def share(name: str, value: Any) -> float:
    """`value`, if it lies strictly between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must lie between 0 and 1, as 0.95 for 95%; got {value!r}.")
    return float(value)


def checked_rows(rows: Any, count: int) -> list[int]:
    """One position or many, as a list, if all lie in a pool of `count` rows."""
    array = np.array(listed(rows))
    if array.size and (array.ndim != 1 or array.dtype.kind not in "iu"):
        raise InputError(
            f"Rows are whole-number positions in the pool, as ask() gives them; got "
            f"{examples(array.ravel())}. For a mask, use numpy.flatnonzero."
        )
    if len(outside := array[(array < 0) | (array >= count)]):
        raise InputError(
            f"Rows {examples(outside)} are not positions in the pool, which run from 0 to "
            f"{count - 1}. A frame's index is not used."
        )
    return array.tolist()


def listed(values: Any) -> list[Any]:
    """One value or many, as a list."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [values]
    return np.atleast_1d(values).tolist() if isinstance(values, np.ndarray) else list(values)
