"""Drop the lines of a text file or a sheet that are no rows: blank ones, totals and remarks."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from fewlabels.errors import InputError, examples
from fewlabels.io.mangling import number_ranges

_AMOUNT = re.compile(r"[-+(−]?[$€£]?\d[\d.,' \xa0]*(?:[eE][+-]?\d+)?[-)%$€£]?")
_TOTAL = re.compile(r"(?:grand )?(?:totals?|totale|totaal|sum|summe|gesamt):?", re.I)
_MEAN = re.compile(r"(?:average|mean):?", re.I)
_REMARK = re.compile(
    r"#\s|//|(?:source|notes?):|(?:generated|exported)(?::| on )|\(?\d+ rows", re.I
)


def without_blanks(part: pa.Table) -> pa.Table:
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


def without_footer(
    part: pa.Table, notes: list[str], *, keep_last: bool | None, whole: bool
) -> pa.Table:
    """Drop the closing lines of a table's last part. Only a `whole` table can be added up."""
    if keep_last is not None:
        return part if keep_last else part[:-1]
    while part.num_columns > 1 and len(part) > 2 and _is_footer(part, whole=whole):
        shown = examples(filter(None, _row(part, -1)), 3)
        notes.append(f"Passed over a closing line: {shown}. To keep it: --keep-last.")
        part = part[:-1]
    return part


def _row(part: pa.Table, position: int) -> list[str]:
    return [cells[position].as_py().strip() for cells in part.columns]


def totals_title(row: list[str]) -> str | None:
    """The word that opens a row, if it is one such as Total and all the rest are amounts."""
    title, *rest = list(filter(None, row)) or [""]
    return title if rest and _TOTAL.fullmatch(title) and all(map(_AMOUNT.fullmatch, rest)) else None


def _is_footer(part: pa.Table, *, whole: bool) -> bool:
    row, above = _row(part, -1), _row(part, -2)
    title, *rest = list(filter(None, row)) or [""]
    emptier = row.count("") > above.count("")
    if not rest:
        remark = emptier and row[0] == title and part.num_columns > 2 and _REMARK.match(title)
        return bool(remark) or title == "```"
    total = totals_title(row) is not None
    if not total and not (whole and _MEAN.fullmatch(title)):
        return False
    if pc.sum(pc.equal(part.column(row.index(title)), title)).as_py() > 1:
        return False
    amounts = [part.column(at) for at, cell in enumerate(row) if _AMOUNT.fullmatch(cell)]
    fits = not whole or any(_adds_up(cells, mean=not total) for cells in amounts[-3:])
    if total and fits:
        return True
    if fits or (total and emptier):
        raise InputError(
            f"Its last line may be a row or sum up the others: {examples(filter(None, row))}. "
            "Say which: --keep-last, or --drop-last."
        )
    return False


def _adds_up(cells: pa.ChunkedArray, *, mean: bool) -> bool:
    """Tell whether the last cell is the sum or mean of the rest, with either decimal mark."""
    readings = [found for text in cells.to_pylist() if (found := number_ranges(text))]
    if len(readings) < 3:
        return False
    for mark in (0, -1):
        *above, (last, rounding) = (found[mark] for found in readings)
        result = sum(value for value, _ in above) / (len(above) if mean else 1)
        if abs(float(result) - float(last)) <= max(float(rounding), 1e-3 * abs(float(last))):
            return True
    return False
