"""Labels as the engine takes them, and the checks on the way in."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np

from fewlabels._arrays import Ints, Label
from fewlabels.errors import InputError
from fewlabels.labels.no_classes import as_list, tags_refused


class Labels(NamedTuple):
    """Labels that are looked at one by one, so that the unbought ones never are.

    `keys` holds the labels themselves or, if `values` is given, positions in it (-1 for none).
    """

    keys: Any
    values: Any = None

    def of(self, rows: Ints | slice) -> Labels:
        return Labels(self.keys[rows], self.values)

    def at(self, row: int) -> Label:
        key = self.keys[row]
        return key if self.values is None else None if key < 0 else self.values[key]


def as_labels(y: Any, count: int) -> Labels:
    if not isinstance(y, Labels):
        if not hasattr(y, "factorize") or isinstance(y.dtype, np.dtype):
            if isinstance(y, list | tuple) and y and as_list(y[0]) is not None:
                raise InputError(tags_refused(y))
            array = np.asarray(y)
            # NumPy would spell a NaN among strings as "nan".
            y = np.asarray(y, object) if array.dtype.kind == "U" and array is not y else array
            if y.ndim != 1:
                raise InputError(f"y should be a 1d array of labels, not one of shape {y.shape}.")
        if isinstance(y, np.ndarray) and y.dtype.kind in "fiubSU":
            y = Labels(y)
        else:
            import pandas as pd

            try:
                y = Labels(*pd.factorize(y))
            except (TypeError, NotImplementedError) as error:  # Lists cannot be hashed.
                raise InputError(tags_refused(y[:3].tolist())) from error
    if len(y.keys) != count:
        raise InputError(f"There are {count} rows but {len(y.keys)} labels.")
    return y


def plain_label(label: Label, row: int) -> Label:
    """The label as a Python value, or None where there is none."""
    if type(label) is int:
        return label
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, str):
        return label if label.strip() else None
    if isinstance(label, float):
        if label != label:
            return None
        if not label.is_integer():
            raise InputError(
                f"Unknown label type: continuous. Row {row} has the label {label}, which looks "
                "like a measurement. Classes are strings, booleans or whole numbers."
            )
    elif "pandas" in sys.modules and label is sys.modules["pandas"].NA:
        return None
    elif as_list(label) is not None:
        raise InputError(tags_refused([label]))
    elif not (label is None or isinstance(label, int)):
        raise InputError(
            f"Row {row} has the label {label!r}. Classes are strings, booleans or whole numbers."
        )
    return label
