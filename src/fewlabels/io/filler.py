"""Drop the lines of a text file or a sheet that are no rows: blank ones, units, totals."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from fewlabels.errors import examples
from fewlabels.io.headers import HEAD_ROWS

_AMOUNT = re.compile(r"[-+(−]?[$€£]?\d[\d.,' \xa0]*(?:[eE][+-]?\d+)?[-)%$€£]?")
_TOTAL = re.compile(r"(?:grand )?(?:totals?|totale|totaal|sum|summe|gesamt|average|mean):?", re.I)
_UNIT = re.compile(r"[(\[].{1,15}[)\]]|[$€£%]|°.?|[kcmµ]?(?:g|m|s|l|w|v|pa|hz)(?:[²³]|/\w+)?", re.I)
_DASHES = re.compile(r"[-–—]+")
_REMARK = re.compile(
    r"#\s|//|(?:source|notes?):|(?:generated|exported)(?::| on )|\(?\d+ rows", re.I
)


def without_filler(part: pa.Table, notes: list[str], *, first: bool, last: bool) -> pa.Table:
    """Clean one part of a table; `first` and `last` say where in the table it lies."""
    part = _without_blanks(part)
    if part.num_columns < 2:
        return part
    if first and len(part) > 2 and _holds_units(part):
        notes.append(f"Passed over a line of units: {examples(filter(None, _row(part, 0)))}.")
        part = part[1:]
    while last and len(part) > 2 and _is_footer(part, whole=first):
        notes.append(f"Passed over a closing line: {examples(filter(None, _row(part, -1)), 3)}.")
        part = part[:-1]
    return part


def _row(part: pa.Table, position: int) -> list[str]:
    return [cells[position].as_py().strip() for cells in part.columns]


def _without_blanks(part: pa.Table) -> pa.Table:
    """Drop the empty rows, and the header where joined files repeat it."""
    blank = repeated = pa.repeat(True, part.num_rows)
    for name, cells in zip(part.column_names, part.columns, strict=True):
        trimmed = pc.utf8_trim(cells, " \t\xa0\ufeff")
        blank = pc.and_(blank, pc.equal(trimmed, ""))
        repeated = pc.and_(repeated, pc.equal(trimmed, name.strip()))
        if not pc.any(pc.or_(blank, repeated)).as_py():
            return part
    # In a single column, or under numbered names, a row may equal the header by chance.
    worded = part.num_columns > 1 and any(map(str.isalpha, "".join(part.column_names)))
    return part.filter(pc.invert(pc.or_(blank, repeated) if worded else blank))


def _holds_units(part: pa.Table) -> bool:
    """Tell whether the first row has units above the numbers, and nothing else."""
    row = _row(part, 0)
    # Beside anything else a dash may be a gap, but dashes alone are no row.
    unit = _DASHES if all(map(_DASHES.fullmatch, filter(None, row))) else _UNIT
    if not any(map(unit.fullmatch, row)) or any(map(_AMOUNT.fullmatch, row)):
        return False
    above_numbers = False
    for cell, cells in zip(row, part[1:HEAD_ROWS].columns, strict=True):
        below = [text.strip() for text in cells.to_pylist() if text.strip()]
        if below and all(map(_AMOUNT.fullmatch, below)):
            above_numbers |= bool(unit.fullmatch(cell))
        elif cell and not _DASHES.fullmatch(cell) and cell[0] not in "([":
            return False
    return above_numbers


def totals_title(row: list[str]) -> str | None:
    """The word that opens a row, if it is one such as Total and all the rest are amounts."""
    title, *rest = list(filter(None, row)) or [""]
    return title if rest and _TOTAL.fullmatch(title) and all(map(_AMOUNT.fullmatch, rest)) else None


def _is_footer(part: pa.Table, *, whole: bool) -> bool:
    """Tell whether the last row is a remark or a total. Only a `whole` table can be added up."""
    row, above = _row(part, -1), _row(part, -2)
    title, *rest = list(filter(None, row)) or [""]
    emptier = row.count("") > above.count("")
    if not rest:
        remark = emptier and row[0] == title and part.num_columns > 2 and _REMARK.match(title)
        return bool(remark) or title == "```"
    if not totals_title(row):
        return False
    titles = part.column(row.index(title))
    if pc.sum(pc.equal(titles, title)).as_py() > 1:
        return False
    return emptier or not whole or _adds_up(part, row)


def _adds_up(part: pa.Table, row: list[str]) -> bool:
    position = max(position for position, cell in enumerate(row) if cell)
    cells = [text.replace(",", ".") for text in part.column(position).to_pylist() if text]
    try:
        *above, total = map(float, cells)
    except ValueError:
        return False
    return abs(sum(above) - total) <= 1e-3 * abs(total)
