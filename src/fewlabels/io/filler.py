"""Drop the lines of a text file or a sheet that are no rows: blank ones, totals and remarks."""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from itertools import chain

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

Earlier = Callable[[], Iterable[pa.Table]]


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
    part: pa.Table, notes: list[str], *, keep_last: bool | None, earlier: Earlier | None = list
) -> pa.Table:
    """Drop the closing lines of a table's last part.

    `earlier` reads the parts before it again, to add them up. It is None where they are gone.
    """
    if keep_last is not None:
        return part if keep_last else part[:-1]
    while part.num_columns > 1 and len(part) > 2 and _is_footer(part, earlier):
        shown = examples(filter(None, _row(part, -1)), 3)
        notes.append(f"Passed over a closing line: {shown}. To keep it: --keep-last.")
        part = part[:-1]
    return part


def _row(part: pa.Table, position: int) -> list[str]:
    return [cells[position].as_py().strip() for cells in part.columns]


def summary_title(row: list[str]) -> str | None:
    """The word that opens a row, if it is one such as Total or Mean and more cells follow."""
    title, *rest = list(filter(None, row)) or [""]
    total = _TOTAL.fullmatch(title) and all(map(_AMOUNT.fullmatch, rest))
    return title if rest and (total or _MEAN.fullmatch(title)) else None


def _is_footer(part: pa.Table, earlier: Earlier | None) -> bool:
    row, above = _row(part, -1), _row(part, -2)
    title, *rest = list(filter(None, row)) or [""]
    emptier = row.count("") > above.count("")
    if not rest:
        remark = emptier and row[0] == title and part.num_columns > 2 and _REMARK.match(title)
        return bool(remark) or title == "```"
    if summary_title(row) is None:
        return False
    total, amounts = not _MEAN.fullmatch(title), enumerate(map(_AMOUNT.fullmatch, row))
    sums = {at: _Sum() for at, amount in amounts if amount}
    sums = dict(list(sums.items())[-3:])
    for rows in chain([part[:-1]], earlier() if earlier else []):
        if pc.any(pc.equal(rows.column(row.index(title)), title)).as_py():
            return False
        for at, each in sums.items():
            each.add(rows.column(at))
    fits = any(each.gives(row[at], mean=not total) for at, each in sums.items())
    if earlier and total and fits:
        return True
    if fits or (total and emptier) or (sums and not earlier):
        raise InputError(
            f"Its last line may be a row or sum up the others: {examples(filter(None, row))}. "
            "Say which: --keep-last, or --drop-last."
        )
    return False


class _Sum:
    """A column's sum, with either decimal mark."""

    def __init__(self) -> None:
        self._sums, self._count = {0: Decimal(), -1: Decimal()}, 0

    def add(self, cells: pa.ChunkedArray) -> None:
        distinct = pc.value_counts(cells)
        for text, count in zip(*(each.to_pylist() for each in distinct.flatten()), strict=True):
            if found := number_ranges(text):
                self._count += count
                for mark in self._sums:
                    self._sums[mark] += count * found[mark][0]

    def gives(self, cell: str, *, mean: bool) -> bool:
        """Tell whether the cell is the sum, or the mean."""
        if self._count < 2 or not (found := number_ranges(cell)):
            return False
        for mark, total in self._sums.items():
            last, rounding = map(float, found[mark])
            result = float(total) / (self._count if mean else 1)
            if abs(result - last) <= max(rounding, 1e-3 * abs(last)):
                return True
        return False
