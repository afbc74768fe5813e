"""The largest tables that are read."""

from fewlabels.errors import InputError

MAX_COLUMNS = 20_000
MAX_CELL = 1_000_000
"""Characters in one cell."""
MAX_ROW = 16_000_000
"""Characters in one row of a text file."""


def check_width(count: int) -> None:
    """Refuse a table with more columns than the limit."""
    if count > MAX_COLUMNS:
        raise InputError(f"It has {count:,} columns; the limit is {MAX_COLUMNS:,}.")
