"""Drop the lines of a text file or a sheet that are no rows: blank ones, totals and remarks."""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from fewlabels.errors import InputError, examples
from fewlabels.io.first_line import is_prose
from fewlabels.io.mangling import number_ranges

_AMOUNT = re.compile(r"[-+(−]?[$€£]?\d[\d.,' \xa0]*(?:[eE][+-]?\d+)?[-)%$€£]?")
_TOTAL = re.compile(
    r"(?:(?:grand|overall) )?(?:total[est]?|totaal|sum|summ?[ae]|somme|gesamt(?:ergebnis|summe)?"
    r"|razem|celkem|összesen|toplam|итого|всего|合[計计]|総計|总计|합계)"
    r"(?: (?:g[eé]n[eé]ral|geral|\(.*\)))?:?",
    re.I,
)
_MEAN = re.compile(r"(?:average|avg|mean|mittelwert|durchschnitt|moyenne|promedio):?", re.I)
_STATISTIC = re.compile(r"(?:median|min(?:imum)?|max(?:imum)?|count|sd|std(?:ev)?):?", re.I)
_REMARK = re.compile(
    r"#\s|//|\*+ ?\w+ \w|©|copyright |confidential information|(?:source|notes?):"
    r"|(?:generated|exported)(?::| on | by)",
    re.I,
)
_CLOSING = re.compile(
    r"```|[-+=]{4,}|\(?\d+ (?:rows?|row\(s\))(?: affected| selected| in set.*)?[).]?"
)

_NEAR_ROWS = 50

Earlier = Callable[[], Iterable[pa.Table]]


def note_empty_rows(notes: list[str]) -> None:
    """Whoever pastes results beside their own rows must know that some are gone."""
    note = "Passed over empty rows among the others, so later rows have moved up."
    notes += [note] * (note not in notes)


def without_blanks(part: pa.Table, notes: list[str]) -> pa.Table:
    """Drop the empty rows, and the header where joined files repeat it."""
    blank = repeated = pa.repeat(True, part.num_rows)
    for name, cells in zip(part.column_names, part.columns, strict=True):
        trimmed = pc.utf8_trim(cells, " \t\xa0\ufeff")
        blank = pc.and_(blank, pc.equal(trimmed, ""))
        repeated = pc.and_(repeated, pc.equal(trimmed, name.strip()))
        if not pc.any(pc.or_(blank, repeated)).as_py():
            return part
    if pc.any(pc.and_not(blank[:-1], blank[1:])).as_py():
        note_empty_rows(notes)
    # In a single column, or under numbered names, a row may equal the header by chance.
    worded = part.num_columns > 1 and any(map(str.isalpha, "".join(part.column_names)))
    return part.filter(pc.invert(pc.or_(blank, repeated) if worded else blank))


def without_footer(
    part: pa.Table, notes: list[str], *, keep_last: bool | None, earlier: Earlier | None = list
) -> pa.Table:
    """Drop the closing lines of a table's last part.

    `earlier` reads the parts before it again, to add them up. It is None where they are gone.
    """
    if keep_last:
        return part
    if keep_last is False:
        part = part[:-1]
    while part.num_columns > 1 and len(part) > 2:
        shown, footer = examples(filter(None, _row(part, -1)), 3), _is_footer(part, earlier)
        if footer is None and keep_last is None:
            raise InputError(
                f"Its last line may be a row, or sum up or remark on the others: {shown}. "
                "Say which: --keep-last, or --drop-last."
            )
        if footer is False:
            break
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


def _is_footer(part: pa.Table, earlier: Earlier | None) -> bool | None:
    """Tell whether the last line is no row, or give None if it could be either."""
    row, above = _row(part, -1), _row(part, -2)
    cells = list(filter(None, row)) or [""]
    title = cells[0]
    if row[0] and not any(map(_AMOUNT.fullmatch, cells)) and "" in row:
        return _is_remark(row, part[-_NEAR_ROWS:])
    if _MEAN.fullmatch(title) or _STATISTIC.fullmatch(title):
        # Below a total or a mean, it goes as that line goes.
        first = next(filter(None, above), "")
        if first != title and (summary_title(above) or _STATISTIC.fullmatch(first)):
            return len(part) > 3 and _is_footer(part[:-1], earlier)
    untitled = bool(earlier and above[0]) and not row[0] and all(map(_AMOUNT.fullmatch, cells))
    if summary_title(row) is None and not untitled:
        return False
    total, amounts = not _MEAN.fullmatch(title), enumerate(map(_AMOUNT.fullmatch, row))
    sums = {at: _Sum() for at, amount in amounts if amount}
    sums = dict(list(sums.items())[-3:])
    for rows in chain([part[:-1]], earlier() if earlier else []):
        if pc.any(pc.equal(rows.column(row.index(title)), title)).as_py():
            return False
        for at, each in sums.items():
            each.add(rows.column(at))
    fits = [each.gives(row[at], mean=not total) for at, each in sums.items()]
    if untitled:
        return all(fits) and (len(part) > 10 or None)
    if earlier and total and any(fits):
        return True
    emptier = row.count("") > above.count("")
    return None if any(fits) or (total and emptier) or (sums and not earlier) else False


def _is_remark(row: list[str], last: pa.Table) -> bool | None:
    """Judge a line that holds only words, by the fuller rows among the `last`."""
    if _CLOSING.fullmatch(row[0]) and not any(row[1:]):
        return True
    rows = zip(*(cells.to_pylist() for cells in last.columns), strict=True)
    firsts = [other[0] for other in rows if other.count("") < row.count("")]
    if 2 * len(firsts) < len(last):
        return False
    unlike = is_prose(row[0]) and len(row[0]) > 2 * max(map(len, firsts))
    if _REMARK.match(row[0]) and (unlike or (len(row) > 2 and not any(row[1:]))):
        return True
    return None if unlike else False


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
