"""Find the header among the first lines of a text file or a sheet, and name the columns."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from fewlabels.errors import InputError, examples
from fewlabels.io.first_line import NUMBER, USUAL_NAME, Row, column, holds_data, is_prose
from fewlabels.io.limits import check_width
from fewlabels.io.options import Reading

HEAD_ROWS = 200
"""How many rows are looked at."""
_MOST_TITLES = 20
_SURVEY_PLACEHOLDERS = ("Response", "Open-Ended Response")
_UNIT = re.compile(
    r"[(\[].{1,15}[)\]]|[$€£%]|°.?|[kcmµ]?(?:g|m|s|l|w|v|pa|hz)(?:[²³]|/\w+)?|usd|eur|gbp", re.I
)
_DASHES = re.compile(r":?[-–—]+:?|[-+=]{4,}")


@dataclass(frozen=True)
class Header:
    """The cells that name the columns, and the position of the first row below them."""

    cells: list[str]
    body: int
    notes: list[str]


def extent(row: Row) -> int:
    """Count the cells up to the last one that holds something."""
    return next((end for end in range(len(row), 0, -1) if row[end - 1].strip()), 0)


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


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
    if usual == 1 and len(filled) > 2:
        named = [USUAL_NAME.fullmatch(rows[position][0].strip()) for position in filled[:2]]
        if named[1] and not named[0] and filled[1] > filled[0] + 1:
            return filled[1]
    for rank, position in enumerate(filled[:_MOST_TITLES]):
        row = rows[position]
        if _has_subheadings(rows[position:]):
            return position
        if extent(row) < usual and 2 * len(_filled(row)) <= usual:
            continue
        # A title may hold separators. It gives itself away by the header that follows it.
        apart = extent(row) < usual or position + 1 not in filled or row[0].startswith("#")
        if apart and _starts_with_header([rows[later] for later in filled[rank + 1 :]], usual):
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
    return any(NUMBER.fullmatch(cell) or cell in column(below, at) for at, cell in enumerate(row))


def _has_subheadings(rows: Sequence[Row]) -> bool:
    """Tell whether the second row divides the headings of the first, as in a survey's export."""
    if len(rows) < 3 or len(_filled(rows[0])) < 2 or not extent(rows[1]):
        return False
    upper, lower, *below = rows
    if lower[0].strip() or not upper[0].strip() or not all(r[0] for r in below if extent(r)):
        return False
    pairs = zip_longest(upper, lower, fillvalue="")
    divided = [cell for above, cell in pairs if cell.strip() and not above.strip()]
    return any(cell in _SURVEY_PLACEHOLDERS for cell in lower) or (
        len(upper) >= extent(lower) and bool(divided) and not any(map(NUMBER.fullmatch, lower))
    )


def _squeezed(name: str) -> str:
    return name.replace(" ", "").casefold()


def _has_questions(rows: Sequence[Row]) -> bool:
    """Tell whether the second row spells out the first, as Qualtrics' does."""
    return (
        any(_squeezed(cell) in ("startdate", "responseid") for cell in rows[1])
        and rows[1] != rows[0]
    )


def _has_units(rows: Sequence[Row]) -> bool:
    """Tell whether the second row has only units, or a rule, and numbers stand below one."""
    cells = _filled(rows[1])
    if cells and all(len(cell) > 2 and _DASHES.fullmatch(cell) for cell in cells):
        return True
    # Beside anything else a dash may be a gap, but dashes alone are no row.
    unit = _DASHES if all(map(_DASHES.fullmatch, cells)) else _UNIT
    above_numbers = False
    for at, cell in enumerate(map(str.strip, rows[1])):
        below = column(rows[2:], at)
        if below and all(any(map(str.isdigit, text)) for text in below):
            if any(map(str.isdigit, cell)) and not unit.fullmatch(cell):
                return False
            above_numbers |= bool(unit.fullmatch(cell))
        elif cell and not _DASHES.fullmatch(cell) and cell[0] not in "([":
            return False
    return above_numbers


def _has_words_above_numbers(rows: Sequence[Row]) -> bool:
    """Tell whether the second row is unlike the rest in every column, as a header is."""
    second, below = rows[1], rows[2:]
    columns = [(cell, column(below, at)) for at, cell in enumerate(second) if cell.strip()]
    heads = [
        cell for cell, cells in columns if len(cells) > 9 and all(map(NUMBER.fullmatch, cells))
    ]
    return (
        second != rows[0]
        and len(columns) >= extent(rows[0]) > 1
        and len(column([[cell] for cell in heads], 0)) == len(heads) > 0
        and all(cell.strip()[0].isalpha() for cell in heads)
        and not any(cell in cells for cell, cells in columns)
    )


def _check_split(cells: list[str], below: Sequence[Row]) -> None:
    """Refuse one column that holds a whole table, as Excel saves a file that it failed to split."""
    for mark in ",;\t":
        names = cells[0].split(mark)
        if len(names) > 1 and not any(is_prose(name) or name[:1] == " " for name in names):
            lines = [row[0] for row in below if extent(row)]
            if len(lines) > 2 and all(line.count(mark) >= len(names) - 1 for line in lines):
                raise InputError(
                    f"Each of its rows is one cell, with {mark!r} between the values. Split it "
                    "with a spreadsheet's Text to Columns; or keep it so, with --separator none."
                )


def _joined(lines: Sequence[Row]) -> list[str]:
    """Name each column by its cells in several lines. A heading spans the blanks after it."""
    names, heading = [], ""
    for top, *lower in zip_longest(*lines, fillvalue=""):
        heading = top.strip() or (heading if _filled(lower) else "")
        parts = [heading, *(cell for cell in _filled(lower) if cell not in _SURVEY_PLACEHOLDERS)]
        names.append(" - ".join(dict.fromkeys(filter(None, parts))))
    return names


def _names(rows: Sequence[Row], *, plain_text: bool) -> tuple[list[str], int, str | None]:
    """Give the names that start `rows`, how many lines they take, and what to tell the user."""
    if len(rows) > 1 and any(cell.startswith('{"ImportId"') for cell in rows[1]):
        return list(rows[0]), 2, "Passed over Qualtrics' line of import ids."
    lines = 2 + (len(rows) > 2 and any(cell.startswith('{"ImportId"') for cell in rows[2]))
    worded = len(rows) > 2 and _has_words_above_numbers(rows)
    asks = worded and any(cell.rstrip().endswith("?") for cell in rows[1])
    if lines == 3 or asks or (len(rows) > 2 and _has_questions(rows)):
        pairs = zip_longest(rows[0], rows[1], fillvalue="")
        names = [code if _squeezed(text) in (_squeezed(code), "") else text for code, text in pairs]
        return names, lines, f"The header has {lines} lines; the questions name the columns."
    if _has_subheadings(rows) or (worded and not all(rows[0][1 : extent(rows[1])])):
        return _joined(rows[:2]), 2, "The header has 2 lines, which are joined."
    if len(rows) > 3 and len(rows[0]) > 1 and _has_units(rows):
        return list(rows[0]), 2, f"Passed over a line of units: {examples(_filled(rows[1]))}."
    if worded:
        raise InputError(
            "Its second line may be a row or belong to the header: "
            f"{examples(cell[:40] for cell in rows[1])}. Say which: --header-lines 1, or 2."
        )
    if holds_data(rows[0], rows[1:], plain_text=plain_text):
        note = "The first line holds data, so the columns are numbered. If not: --header-lines 1."
        return [""] * len(rows[0]), 0, note
    return list(rows[0]), 1, None


def find_header(rows: Sequence[Row], reading: Reading, *, plain_text: bool = False) -> Header:
    """Pass over titles and empty rows. `plain_text` says that the file's name ends in .txt.

    >>> find_header([["Sales in May"], [], ["town", "sum"], ["Ayr", "12"]], {}).cells
    ['town', 'sum']
    """
    lines, position = reading.get("header_lines"), header_position(rows)
    if lines == 0 or reading.get("skip_lines") is not None:
        position = next(at for at, row in enumerate(rows) if extent(row))
    check_width(rows[position][: extent(rows[position])])
    notes = []
    if titles := [" ".join(row) for row in rows[:position] if extent(row)]:
        shown = examples((title.strip()[:60] for title in titles), most=3)
        count = f"{len(titles)} line{'s' * (len(titles) > 1)}"
        notes.append(f"Passed over {count} above the header: {shown}.")
    if lines is None:
        cells, lines, note = _names(rows[position:], plain_text=plain_text)
        notes += [note] if note else []
    elif position + lines > len(rows):
        raise InputError(f"It ends before the {lines} lines of its header do.")
    else:
        cells = _joined(rows[position : position + lines]) if lines else []
    if not lines:
        cells = [""] * max(map(len, rows[position:]))
    elif len(cells) == 1 and reading.get("separator") is None:
        _check_split(cells, rows[position + lines :])
    return Header(cells, position + lines, notes)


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
