"""Read and write Excel workbooks."""

import datetime
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from operator import not_
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import openpyxl
import pyarrow as pa
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from fewlabels._progress import track
from fewlabels.errors import InputError, unknown_name
from fewlabels.io.headers import HEAD_ROWS, extent, find_header

_SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
_CHOICES_SHEET = "classes"
# XML cannot hold control characters, so Excel spells them _x000B_.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")


def _text(cell: Any) -> str:
    """Spell a cell's value, with the leading zeros that its format shows."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        if abs(value) >= 1e15:
            return repr(value)
        zeros = cell.number_format
        return str(int(value)).zfill(len(zeros) if set(zeros) == {"0"} else 0)
    return str(value)


def _rows(sheet: Any) -> Iterator[list[str]]:
    # The size that a file states for a sheet is often wrong.
    sheet.reset_dimensions()
    for cells in sheet.iter_rows():
        row = [_text(cell) for cell in cells]
        yield row[: extent(row)]


def read_sheet(file: BinaryIO, sheet: str | None, notes: list[str]) -> pa.Table:
    """Read the named sheet, or else the first that holds a table, every cell as text."""
    try:
        with warnings.catch_warnings():
            # openpyxl warns of the styles and extensions that it would lose on saving.
            warnings.simplefilter("ignore", UserWarning)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            rows = dropwhile(not_, _rows(_choose_sheet(book, sheet, notes)))
            head = list(islice(rows, HEAD_ROWS))
            header = find_header(head)
            body = [row for row in track(chain(head[header.body :], rows), "Reading") if row]
    except InputError:
        raise
    except (
        BadZipFile,
        LookupError,
        NotImplementedError,
        ParseError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"It is damaged, or no Excel workbook ({error}).") from error
    notes += header.notes
    names = dict(enumerate(header.cells))
    positions = sorted({*names, *(at for row in body for at, cell in enumerate(row) if cell)})
    columns = [
        pa.array([row[at] if at < len(row) else "" for row in body], pa.large_string())
        for at in positions
    ]
    return pa.table(columns, [names.get(at, "") for at in positions])


def _choose_sheet(book: Any, name: str | None, notes: list[str]) -> Any:
    if name is not None:
        if name not in book.sheetnames:
            raise unknown_name("sheet", name, book.sheetnames)
        return book[name]
    shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if len(shown) < 2:
        return (shown or book.worksheets)[0]

    def size(sheet: Any) -> tuple[bool, bool]:
        """Rank tables over single columns, and those over covers and empty sheets."""
        rows = [row for row in islice(_rows(sheet), HEAD_ROWS) if row]
        return sum(len(row) > 1 for row in rows) > 1 or len(rows) > 20, len(rows) > 1

    chosen = max(shown, key=size)
    notes.append(f"Read the sheet {chosen.title!r}, one of {len(shown)}; --sheet names another.")
    return chosen


def _cell(sheet: Any, value: Any) -> Any:
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        value = value.isoformat(" ")
    elif isinstance(value, int | float) and not abs(value) < 1e15:
        value = str(value)  # Excel keeps 15 digits, and has no infinity.
    elif isinstance(value, list | dict | bytes):
        value = str(value)
    if not isinstance(value, str):
        return value
    if len(value) > _CELL_CHARACTERS:
        raise InputError(
            f"A cell has {len(value):,} characters, and Excel holds {_CELL_CHARACTERS:,}. "
            "Write a .csv or .parquet file instead."
        )
    cell = WriteOnlyCell(sheet, _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", value))
    cell.data_type = "s"  # Never a formula, whatever it starts with.
    return cell if value else None


def write_sheet(
    tables: Iterable[pa.Table], path: Path, *, choices: tuple[str, Sequence[str]] | None = None
) -> None:
    """Write one sheet. `choices` names a column to be filled in, and lists its drop-down."""
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("rows")
    written = 0
    try:
        for number, table in enumerate(tables):
            written += table.num_rows
            if written >= _SHEET_ROWS or table.num_columns > _SHEET_COLUMNS:
                raise InputError(
                    f"Excel holds {_SHEET_ROWS - 1:,} rows of {_SHEET_COLUMNS:,} columns. "
                    "Write a .csv or .parquet file instead."
                )
            if number == 0:
                _start_sheet(sheet, table)
                asked = table.column_names.index(choices[0]) if choices else None
            for values in zip(*(column.to_pylist() for column in table.columns), strict=True):
                row = [_cell(sheet, value) for value in values]
                sheet.append(row if asked is None else _as_form(sheet, row, asked))
        if choices and choices[1] and asked is not None:
            _add_drop_down(book, sheet, asked, written, choices[1])
    except BaseException:
        sheet.close()
        raise
    book.save(path)


def _start_sheet(sheet: Any, table: pa.Table) -> None:
    sheet.freeze_panes = "A2"
    header = []
    for position, name in enumerate(table.column_names):
        longest = max(len(str(value)) for value in [name, *table[position][:50].to_pylist()])
        sheet.column_dimensions[get_column_letter(position + 1)].width = min(longest + 3, 80)
        header.append(_cell(sheet, name) or WriteOnlyCell(sheet))
        header[-1].font = Font(bold=True)
    sheet.append(header)


def _as_form(sheet: Any, row: list[Any], asked: int) -> list[Any]:
    """Wrap long text, and mark the cell to fill in. As text, it keeps a class such as 1-2."""
    for cell in row:
        if getattr(cell, "data_type", None) == "s":
            cell.alignment = Alignment(wrap_text=True)
    row[asked] = row[asked] or WriteOnlyCell(sheet)
    row[asked].number_format = "@"
    row[asked].fill = PatternFill("solid", fgColor="FFF8DC")
    return row


def _add_drop_down(book: Any, sheet: Any, column: int, rows: int, choices: Sequence[str]) -> None:
    # A list inside the rule could hold no comma and only 255 characters.
    listing = book.create_sheet(_CHOICES_SHEET)
    listing.sheet_state = "hidden"
    for choice in choices:
        listing.append([_cell(listing, choice)])
    rule = DataValidation(
        type="list",
        formula1=f"{_CHOICES_SHEET}!$A$1:$A${len(choices)}",
        allow_blank=True,
        showErrorMessage=True,
        errorStyle="warning",
        errorTitle="Not in the list",
        error="This is none of the classes so far. Keep it as a new class?",
    )
    letter = get_column_letter(column + 1)
    rule.add(f"{letter}2:{letter}{rows + 1}")
    sheet.data_validations.append(rule)
