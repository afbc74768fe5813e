"""Which column a user means, and which columns look like the answers."""

from collections.abc import Collection, Iterable

import pandas as pd

from fewlabels._arrays import Label
from fewlabels.errors import unknown_name

_ANSWER_NAMES = {"label", "labels", "target", "y", "class", "answer", "ground truth", "true label"}
_COMMON_VALUES = {"0", "1", "yes", "no", "y", "n", "true", "false"}
_SAMPLE_ROWS = 2_000


def plain(name: object) -> str:
    """A name without its letter case and underscores."""
    return str(name).replace("_", " ").strip().casefold()


def find_column(name: str, columns: Collection[str]) -> str | None:
    """The table's spelling of a column's name, if it has just one like it.

    >>> find_column("is spam", ["text", "Is_Spam"]), find_column("a", ["A", " a"])
    ('Is_Spam', None)
    """
    if name in columns:
        return name
    alike = [column for column in columns if plain(column) == plain(name)]
    return alike[0] if len(alike) == 1 else None


def column_named(name: str, columns: Collection[str]) -> str:
    """As `find_column`, for a column that must be there."""
    if (found := find_column(name, columns)) is None:
        raise unknown_name("column", name, columns)
    return found


def likely_answers(frame: pd.DataFrame, classes: Iterable[Label]) -> list[str]:
    """Columns that are named like the answers, or that hold the declared classes."""
    declared = {plain(label) for label in classes}

    def values(name: str, rows: int) -> set[str]:
        return {plain(value) for value in frame[name].iloc[:rows].dropna().tolist()} - {"", "?"}

    def is_named(name: str) -> bool:
        """A column of measurements may have such a name too."""
        most = max(20, min(len(frame), _SAMPLE_ROWS) / 2)
        return plain(name) in _ANSWER_NAMES and len(values(name, _SAMPLE_ROWS)) <= most

    def holds_classes(name: str) -> bool:
        if not declared or not values(name, 10) <= declared:
            return False
        found = values(name, _SAMPLE_ROWS)
        # Many columns hold yes and no, or small numbers, without being the answers.
        return found <= declared and any(
            not value.lstrip("-").isdigit() for value in found - _COMMON_VALUES
        )

    return [name for name in frame if is_named(name) or holds_classes(name)]
