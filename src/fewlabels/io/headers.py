"""Find the header among the first lines of a text file or a sheet, and name the columns."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from fewlabels.errors import InputError, examples
from fewlabels.io.limits import check_width

HEAD_ROWS = 200
"""How many rows are looked at."""
_MOST_TITLES = 20
_NUMBER = re.compile(r"\s*[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?\s*")

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    """The cells that name the columns, and the position of the first row below them."""

    cells: list[str]
    body: int
    notes: list[str]


def extent(row: Row) -> int:
    """Count the cells up to the last one that holds something."""
    return next((end for end in range(len(row), 0, -1) if row[end - 1].strip()), 0)


def header_position(rows: Sequence[Row]) -> int:
    """Find the first row that is neither empty nor a title."""
    filled = [position for position, row in enumerate(rows) if extent(row)]
    if not filled:
        raise InputError("It is empty.")
    extents = Counter(extent(rows[position]) for position in filled)
    usual = max(extents, key=lambda width: (extents[width], width))
    wide = [position for position in filled if extent(rows[position]) > 1]
    if usual == 1 and wide and (len(wide) > 1 or _stands_out(rows, wide[0])):
        usual = 2  # Further columns that are mostly blank, as in a table not yet labelled.
    for rank, position in enumerate(filled[:_MOST_TITLES]):
        row = rows[position]
        below = [rows[later] for later in filled[rank + 1 :]]
        if extent(row) < usual and 2 * sum(bool(cell.strip()) for cell in row) <= usual:
            continue
        # A title may hold separators. It gives itself away by the header that follows it.
        apart = extent(row) < usual or position + 1 not in filled or row[0].startswith("#")
        if apart and _starts_with_header(below, usual):
            continue
        return position
    return filled[0]


def _stands_out(rows: Sequence[Row], position: int) -> bool:
    """Tell whether a blank line is above a row, or blank cells are below it."""
    return not extent(rows[position - 1]) or any(len(row) > 1 for row in rows[position + 1 :])


def _starts_with_header(rows: Sequence[Row], usual: int) -> bool:
    """Tell whether the first full row is unlike the data below it."""
    full = [row for row in rows if extent(row) >= usual]
    if len(full) < 2 or not all(cell.strip() for cell in full[0][1:usual]):
        return False
    return not _like_data(full[0], full[1:]) and _like_data(full[1], full[2:])


def _like_data(row: Row, below: Sequence[Row]) -> bool:
    return any(
        _NUMBER.fullmatch(cell) or cell in _column(below, position)
        for position, cell in enumerate(row)
    )


def _column(rows: Sequence[Row], position: int) -> list[str]:
    return [row[position] for row in rows if position < len(row) and row[position].strip()]


def _lacks_header(row: Row, below: Sequence[Row]) -> bool:
    """Tell whether `row` has numbers above all the numbers, and they are no years or counters."""
    numbers = []
    for position, cell in enumerate(row):
        column = _column(below, position)
        if cell.strip() and column and all(map(_NUMBER.fullmatch, column)):
            if not _NUMBER.fullmatch(cell):
                return False
            numbers.append(float(cell.replace(",", ".")))
    # pandas numbers an array's columns from 0, and named ones may follow.
    counted = [str(position) for position in range(len(numbers))]
    if not numbers or (
        list(row[: len(numbers)]) == counted and len(row) - len(numbers) < len(numbers)
    ):
        return False
    rising = all(left < right for left, right in pairwise(numbers))
    return not (rising and (len(numbers) > 4 or all(1900 <= year <= 2100 for year in numbers)))


def find_header(rows: Sequence[Row]) -> Header:
    """Pass over titles and empty rows.

    >>> find_header([["Sales in May"], [], ["town", "sum"], ["Ayr", "12"]]).cells
    ['town', 'sum']
    """
    position = header_position(rows)
    cells = list(rows[position])
    check_width(extent(cells))
    notes = []
    if titles := [" ".join(row) for row in rows[:position] if extent(row)]:
        shown = examples((title.strip()[:60] for title in titles), most=3)
        lines = f"{len(titles)} line{'s' * (len(titles) > 1)}"
        notes.append(f"Passed over {lines} above the header: {shown}.")
    if _lacks_header(cells, rows[position + 1 :]):
        notes.append("The first line holds data, not names, so the columns are numbered.")
        return Header([""] * len(cells), position, notes)
    return Header(cells, position + 1, notes)


def unique_names(cells: Iterable[str]) -> list[str]:
    """Trim the names, and number those that are blank or repeated.

    >>> unique_names(["a ", "", "a"])
    ['a', 'column_2', 'a_2']
    """
    written = [cell.strip() for cell in cells]
    reserved = set(written)
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for position, cell in enumerate(written, start=1):
        name = stem = cell or f"column_{position}"
        while name in names or (name != cell and name in reserved):
            copies[stem] += 1
            name = f"{stem}_{copies[stem] + 1}"
        names[name] = None
    return list(names)
