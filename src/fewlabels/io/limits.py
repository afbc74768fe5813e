"""The largest tables that are read."""

from collections.abc import Collection

from fewlabels.errors import InputError

MAX_COLUMNS = 20_000
MAX_CELL = 1_000_000
"""Characters in one cell."""
MAX_ROW = 16_000_000
"""Characters in one row of a text file."""
ADDED_COLUMNS = ("row_id", "label", "source", "confidence", "fewlabels_batch")
"""What batches and exports add to a table."""


def check_width(names: Collection[object]) -> None:
    """Refuse a table with more columns than the limit, apart from those that our files add."""
    count = len(names)
    if count > MAX_COLUMNS and "row_id" in names:
        count -= len(ADDED_COLUMNS)
    if count > MAX_COLUMNS:
        raise InputError(f"It has {len(names):,} columns; the limit is {MAX_COLUMNS:,}.")
