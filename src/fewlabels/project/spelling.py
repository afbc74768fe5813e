"""Reading the labels that people typed."""

import pandas as pd

from fewlabels.arrays import Label


def brought_labels(column: pd.Series, classes: list[Label]) -> dict[int, Label]:
    """The label of each row of a table's own answer column that has one, by position."""
    known = {str(label).casefold(): label for label in classes}
    labels = {}
    for row, value in column.dropna().items():
        if not isinstance(value, str):
            labels[row] = value
        elif (text := value.strip()) not in ("", "?"):
            labels[row] = known.setdefault(text.casefold(), text)
    return labels


def as_class(text: str, classes: list[Label]) -> Label:
    """The class that a typed text names, whatever its letter case; or else a new one."""
    return {str(label).casefold(): label for label in classes}.get(text.strip().casefold(), text.strip())
