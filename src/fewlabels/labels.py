"""What pools and streams agree on about the labels that users give."""

import re
from collections.abc import Mapping, Set
from typing import Any

from fewlabels.errors import InputError, examples

MOST_CLASSES = 1_000
# These three are matched against text in lower case.
SPREADSHEET_ERROR = re.compile(r"#(?:n/a|name\?|value!|ref!|div/0!|num!|null!|##+)")
GAP = re.compile(rf"|\?|-?nan|null|<na>|\\n|{SPREADSHEET_ERROR.pattern}")
GAPS_OR_CLASSES = ("na", "n/a")


def in_order_of(rows: list[int], labels: Any) -> Any:
    """The labels in the order of `rows`: a mapping is looked up, and the rest pair by position."""
    if isinstance(labels, Mapping):
        if missing := [row for row in rows if row not in labels]:
            raise InputError(f"The mapping has no label for rows {examples(missing)}.")
        return [labels[row] for row in rows]
    if isinstance(labels, Set):
        raise InputError("A set has no order. Give a list of labels, or a mapping from rows.")
    index = labels.index.tolist() if hasattr(labels, "iloc") else rows
    if index != rows and set(index) == set(rows) != set(range(len(rows))):
        raise InputError(
            "The labels' index holds these rows in another order. To pair them by that index, "
            "pass labels.to_dict(); by position, labels.to_numpy()."
        )
    return labels
