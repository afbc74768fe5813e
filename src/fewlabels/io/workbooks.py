"""Read a sheet of a workbook: .xlsx through openpyxl, and .xls, .xlsb and .ods through calamine.

Only openpyxl gives a cell's format, which may show leading zeros.
"""

import datetime
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, pairwise
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError, parse
from zipfile import BadZipFile, ZipFile

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetVisibleEnum,
)

from fewlabels._progress import track
from fewlabels.errors import InputError, unknown_name
from fewlabels.io.filler import note_empty_rows
from fewlabels.io.headers import HEAD_ROWS, extent, find_header
from fewlabels.io.options import Reading
from fewlabels.labels.context import POINT_OR_GROUP

# XML cannot hold control characters, so Excel spells them _x000B_; an emoji takes two such codes.
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")
_DAMAGE = (BadZipFile, CalamineError, LookupError, NotImplementedError, ParseError, TypeError)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Merge = tuple[int, int, int]
"""A merged range's column, and its first and last row, counted from 0."""


class _Fraction(str):
    """The text of a cell that is stored as a number with a fraction."""


def _text(value: Any, number_format: str = "") -> str:
    """Spell a cell's value, with the leading zeros that its format shows."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float) and abs(value) < 1e15 and value % 1 == 0:
        return str(int(value)).zfill(len(number_format) if set(number_format) == {"0"} else 0)
    return _Fraction(value) if isinstance(value, float) else str(value)


def _unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    units = _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Xlsx:
    def __init__(self, file: BinaryIO) -> None:
        import openpyxl

        self._book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        self.visible = {s.title: s.sheet_state == "visible" for s in self._book.worksheets}

    def rows(self, name: str) -> Iterator[list[str]]:
        # The size that a file states for a sheet is often wrong.
        self._book[name].reset_dimensions()
        for cells in self._book[name].iter_rows():
            row = [_unescaped(_text(cell.value, cell.number_format or "")) for cell in cells]
            while row and not row[-1]:
                row.pop()
            yield row

    def merges(self, name: str) -> list[Merge]:
        from openpyxl.utils import range_boundaries

        # openpyxl lists them only for a sheet that it holds whole, at many times the memory.
        with self._book[name]._get_source() as xml:
            found = re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', xml.read())
        corners = (range_boundaries(cells.decode()) for cells in found)
        return [(left - 1, top - 1, bottom - 1) for left, top, _, bottom in corners]


class _Other:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._book = file, CalamineWorkbook.from_filelike(file)
        sheets = self._book.sheets_metadata
        self.visible = {s.name: s.visible == SheetVisibleEnum.Visible for s in sheets}

    def rows(self, name: str) -> Iterator[list[str]]:
        sheet = self._book.get_sheet_by_name(name, load_merged_cells=False)
        for values in sheet.to_python(skip_empty_area=False):
            yield list(map(_text, values))

    def merges(self, name: str) -> list[Merge]:
        try:
            ranges = (
                self._book.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges or []
            )
        except MergedCellsNotSupported:
            return list(_ods_merges(ZipFile(self._file), name))
        return [(left, top, bottom) for (top, left), (bottom, _) in ranges]


def _ods_merges(book: ZipFile, name: str) -> Iterator[Merge]:
    if "content.xml" not in book.namelist() or b"rows-spanned" not in book.read("content.xml"):
        return
    tables = parse(book.open("content.xml")).iter(f"{_ODS}table")
    top = 0
    for row in next(t for t in tables if t.get(f"{_ODS}name") == name).iter(f"{_ODS}table-row"):
        left = 0
        for cell in row:
            if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                yield left, top, top + height - 1
            left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        top += int(row.get(f"{_ODS}number-rows-repeated", 1))


def _open(file: BinaryIO) -> _Xlsx | _Other:
    zipped = file.read(2) == b"PK"
    xlsx = zipped and "xl/workbook.xml" in ZipFile(file).namelist()
    file.seek(0)
    return _Xlsx(file) if xlsx else _Other(file)


def list_sheets(file: BinaryIO) -> list[str]:
    """The names of all sheets."""
    with _reading():
        return list(_open(file).visible)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # openpyxl warns of the styles and extensions that it would lose on saving.
            warnings.simplefilter("ignore", UserWarning)
            yield
    except InputError:
        raise
    except PasswordError as error:
        raise InputError("It is protected by a password. Save it without one.") from error
    except (*_DAMAGE, ValueError) as error:
        raise InputError(
            f"It is damaged, or no Excel workbook ({error}). If it is an archive, unpack it."
        ) from error


def read_sheet(file: BinaryIO, reading: Reading, notes: list[str]) -> tuple[pa.Table, list[str]]:
    """Read the named sheet, or else the first that holds a table, every cell as text.

    Also give the headers under which every cell such as 1.234 is stored as that number.
    """
    with _reading():
        book = _open(file)
        name = _choose_sheet(book, reading.get("sheet"), notes)
        rows, merges = list(track(book.rows(name), "Reading")), book.merges(name)
    skipped = reading.get("skip_lines") or 0
    top = next((at for at in range(skipped, len(rows)) if extent(rows[at])), len(rows))
    head = rows[top : top + HEAD_ROWS]
    width = max(map(extent, head), default=0)
    header = find_header([[*row, *[""] * width][:width] for row in head], reading)
    notes += header.notes
    if _fill_down(rows, [merge for merge in merges if merge[1] >= top + header.body]):
        notes.append("Cells that are merged across rows give their value to each of those rows.")
    body = list(filter(None, rows[top + header.body :]))
    if any(row and not above for above, row in pairwise(rows[top + header.body :])):
        note_empty_rows(notes)
    names = dict(enumerate(header.cells))
    positions = sorted({*names, *(at for row in body for at, cell in enumerate(row) if cell)})
    columns, headers, exact = [], [names.get(at, "") for at in positions], []
    for at, title in zip(positions, headers, strict=True):
        cells = [row[at] if at < len(row) else "" for row in body]
        columns.append(pa.array(cells, pa.large_string()))
        if set(map(type, filter(POINT_OR_GROUP.fullmatch, cells))) == {_Fraction}:
            exact.append(title)
    return pa.table(columns, headers), exact


def _fill_down(rows: list[list[str]], merges: list[Merge]) -> bool:
    """Copy each merged cell into the rows that it spans, unless they hold nothing else."""
    filled = False
    for at, first, last in merges:
        if first < len(rows) and at < len(rows[first]):
            for row in filter(extent, rows[first + 1 : last + 1]):
                row += [""] * (at + 1 - len(row))
                row[at], filled = rows[first][at], True
    return filled


def _choose_sheet(book: _Xlsx | _Other, name: str | None, notes: list[str]) -> str:
    if name is not None:
        if name not in book.visible:
            raise unknown_name("sheet", name, book.visible)
        return name
    shown = [name for name, visible in book.visible.items() if visible]
    if len(shown) < 2:
        return (shown or list(book.visible))[0]

    def size(name: str) -> tuple[bool, bool]:
        """Rank tables over single columns, and those over covers and empty sheets."""
        widths = list(filter(None, map(extent, islice(book.rows(name), HEAD_ROWS))))
        return sum(width > 1 for width in widths) > 1 or len(widths) > 20, len(widths) > 1

    chosen = max(shown, key=size)
    notes.append(f"Read the sheet {chosen!r}, one of {len(shown)}; --sheet names another.")
    return chosen
