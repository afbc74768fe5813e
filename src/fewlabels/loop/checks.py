"""Checking the rows and labels that users pass in."""

import math
import re
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from fewlabels.arrays import Label
from fewlabels.errors import InputError, examples
from fewlabels.labels import MOST_CLASSES

_SPELLED = re.compile(r"-?\d+(\.\d+)?|True|False")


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
    array = np.array(_listed(rows))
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


def checked_labels(labels: Any, known: Collection[Label]) -> list[Label]:
    """One label or many, as plain Python values that can stand beside the `known` classes."""
    plain = [label.item() if isinstance(label, np.generic) else label for label in _listed(labels)]
    if unfit := [label for label in plain if not _is_class(label)]:
        raise InputError(
            f"A label is a text, a boolean or a number; got {examples(unfit)}. "
            "Leave out rows that have no label, or pass them to skip()."
        )
    if known and all(isinstance(label, str) and _SPELLED.fullmatch(label) for label in known):
        plain = list(map(str, plain))  # Files gave these classes as text, so 1 means "1".
    classes = {*known, *plain}
    one_of_each = {isinstance(label, str): label for label in classes}
    if len(one_of_each) > 1:
        raise InputError(f"Classes mix texts and numbers: {examples(one_of_each.values())}.")
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"These labels make {len(classes):,} classes, and the limit is {MOST_CLASSES:,}. "
            "Are they ids, free text or measurements?"
        )
    # 1, 1.0 and True are equal, so a class keeps the spelling that it came with.
    spelling = {label: label for label in [*reversed(plain), *known]}
    return [spelling[label] for label in plain]


def checked_classes(classes: Any, known: Collection[Label]) -> list[Label]:
    """Classes to declare, which one text cannot be."""
    if isinstance(classes, str):
        raise InputError(f"classes is a list, such as {classes.split(',')}.")
    return checked_labels(classes, known)


def _listed(values: Any) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [values]
    return np.atleast_1d(values).tolist() if isinstance(values, np.ndarray) else list(values)


def _is_class(label: Any) -> bool:
    if isinstance(label, float):
        return math.isfinite(label)
    return bool(label.strip()) if isinstance(label, str) else isinstance(label, int)
