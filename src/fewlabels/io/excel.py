"""Write Excel workbooks."""

import datetime
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import openpyxl
import pyarrow as pa
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from fewlabels.errors import InputError
from fewlabels.io.records import as_text
from fewlabels.io.writing import Choices

_SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
_CHOICES_SHEET = "classes"
# XML cannot hold control characters, so Excel spells them _x000B_.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def _cell(sheet: Any, value: Any) -> Any:
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        value = value.isoformat(" ")
    elif isinstance(value, int | float) and not abs(value) < 1e15:
        value = str(value)  # Excel keeps 15 digits, and has no infinity.
    elif isinstance(value, list | dict):
        value = as_text(value)
    elif isinstance(value, bytes):
        value = str(value)
    if not isinstance(value, str):
        return value
    if len(value) > _CELL_CHARACTERS:
        raise InputError(
            f"A cell has {len(value):,} characters, and Excel holds {_CELL_CHARACTERS:,}. "
            "Write a .csv or .parquet file instead."
        )
    cell = WriteOnlyCell(sheet)
    # Excel's limit is on the text, but openpyxl's `value` would cut the longer, escaped form.
    cell._value = _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
    cell.data_type = "s"  # Never a formula, whatever it starts with.
    return cell if value else None


def write_sheet(tables: Iterable[pa.Table], path: Path, *, choices: Choices | None = None) -> None:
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
                asked = table.column_names.index(choices.column) if choices else None
            for values in zip(*(column.to_pylist() for column in table.columns), strict=True):
                row = [_cell(sheet, value) for value in values]
                sheet.append(row if asked is None else _as_form(sheet, row, asked))
        if choices and choices.values and asked is not None:
            _add_drop_down(book, sheet, asked, written, choices)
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


def _add_drop_down(book: Any, sheet: Any, column: int, rows: int, choices: Choices) -> None:
    # A list inside the rule could hold no comma and only 255 characters.
    listing = book.create_sheet(_CHOICES_SHEET)
    listing.sheet_state = "hidden"
    for choice in choices.values:
        listing.append([_cell(listing, choice)])
    rule = DataValidation(
        type="list",
        formula1=f"{_CHOICES_SHEET}!$A$1:$A${len(choices.values)}",
        allow_blank=True,
        showErrorMessage=not choices.several,
        errorStyle="warning",
        errorTitle="Not in the list",
        error="This is none of the classes so far. Keep it as a new class?",
    )
    letter = get_column_letter(column + 1)
    rule.add(f"{letter}2:{letter}{rows + 1}")
    sheet.data_validations.append(rule)
