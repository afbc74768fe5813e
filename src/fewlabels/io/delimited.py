"""Read CSV and its relatives in blocks, every cell as text.

Arrow parses the well-formed blocks. It would silently swallow a bare quote mark, and cannot fill
up a short row, so blocks with either go through `split_rows`.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from fewlabels._parallel import thread_count
from fewlabels.errors import InputError
from fewlabels.io.dialects import (
    COLONS,
    FOR_COLONS,
    NO_SEPARATOR,
    Dialect,
    checked_separator,
    find_dialect,
    first_rows,
    single_spaced,
    split_rows,
    well_formed,
)
from fewlabels.io.formulas import unguard
from fewlabels.io.headers import extent, find_header
from fewlabels.io.limits import MAX_ROW
from fewlabels.io.options import Reading

_BLOCK = 1 << 22
# Arrow goes over a block once for each column, which is faster if it fits the processor's cache.
_ARROW_BLOCK = 1 << 20
_CONTROLS = re.compile(r"[\x01-\x08\x0e-\x19]")


class DelimitedReader:
    """Iterates over the blocks of a text stream as Arrow tables, named by the header's cells."""

    def __init__(
        self, stream: TextIO, reading: Reading, notes: list[str], *, plain_text: bool
    ) -> None:
        separator = checked_separator(reading.get("separator"))
        self._dialect = Dialect(NO_SEPARATOR)
        self._stream = stream
        self._notes = notes
        self._text = ""
        self._final = False
        self._line = 1 + sum(1 for _ in islice(stream, reading.get("skip_lines") or 0))
        self._short = False
        self._read()
        while not self._final and self._text.count("\n") < 2:
            self._read()
        self._advance(len(self._text) - len(self._text.lstrip("\n")))
        if hint := re.match(r'"?sep=(.)"?\n', self._text, re.IGNORECASE):
            separator = separator or hint[1]
            self._advance(hint.end())
        self._dialect = find_dialect(self._text, separator, final=self._final)
        self._text = self._singly_separated(self._text)
        head = first_rows(self._text, self._dialect, final=self._final)
        header = find_header([row for row, _ in head], reading, plain_text=plain_text)
        notes += header.notes
        self._names = unguard(pa.array(header.cells, pa.string())).to_pylist()
        widths = {len(row) for row, _ in head[header.body :] if extent(row)}
        ends = {extent(row) for row, _ in head[header.body :]}
        if self.separator in (" ", "\t") and widths == {len(self._names) + 1} <= ends:
            self._names.insert(0, "")  # R's write.table gives its row names no header.
        self._advance(head[header.body - 1][1] if header.body else 0)

    @property
    def separator(self) -> str | None:
        """What stands between cells; `None` for a single column."""
        separator = self._dialect.separator
        return {NO_SEPARATOR: None, FOR_COLONS: COLONS}.get(separator, separator)

    def __iter__(self) -> Iterator[pa.Table]:
        while True:
            table, end = self._parse_quickly() or self._parse_leniently()
            if self._text.find("'", 0, end) >= 0:
                table = pa.table([unguard(cells) for cells in table.columns], self._names)
            self._advance(end)
            yield table
            if self._final and not self._text:
                return
            if not self._final:
                self._read()

    def count_also(self, lines: int) -> None:
        """Let messages count lines that are missing from the text."""
        self._line += lines

    def _read(self) -> None:
        if len(self._text) > MAX_ROW:
            raise InputError(f"Line {self._line:,} is past the limit of {MAX_ROW:,} characters.")
        more = self._stream.read(_BLOCK)
        zeros = more.count("\0") if "\0" in more else 0
        if zeros > 100 + len(more) // 4 or len(_CONTROLS.findall(more[:2_000])) > 50:
            raise InputError("It is neither text nor a kind of table that can be read.")
        self._final = len(more) < _BLOCK
        if not self._final:
            more += self._stream.readline(MAX_ROW)
        more = self._singly_separated(more)
        # Fixed-width exports pad with zero bytes.
        self._text += more.replace("\0", "") if zeros else more
        if self._final:
            # Old Windows programs end a file with Ctrl-Z.
            self._text = self._text.removesuffix("\x1a") + "\n"

    def _singly_separated(self, text: str) -> str:
        if self._dialect.separator == FOR_COLONS:
            return text.replace(COLONS, FOR_COLONS)
        return single_spaced(text) if self._dialect.separator == " " else text

    def _advance(self, end: int) -> None:
        self._line += self._text.count("\n", 0, end)
        self._text = self._text[end:]

    def _parse_quickly(self) -> tuple[pa.Table, int] | None:
        text, dialect = self._text, self._dialect
        end = text.rfind("\n") + 1
        if dialect.quoted and '"' in text:
            end = well_formed(text, dialect.separator)
            if end < len(text) and (self._final or 2 * end < len(text)):
                return None
        numbers = [str(position) for position in range(len(self._names))]
        data, size = text[:end].encode(), max(_ARROW_BLOCK, 4_000 * len(numbers))
        try:
            table = csv.read_csv(
                pa.BufferReader(data),
                csv.ReadOptions(
                    column_names=numbers,
                    block_size=size,
                    use_threads=size < len(data) and thread_count() > 1,
                ),
                csv.ParseOptions(
                    delimiter=dialect.separator,
                    quote_char='"' if dialect.quoted else False,
                    newlines_in_values=True,
                ),
                csv.ConvertOptions(
                    column_types=dict.fromkeys(numbers, pa.large_string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            return None
        return table.rename_columns(self._names), end

    def _parse_leniently(self) -> tuple[pa.Table, int]:
        width = len(self._names)
        cells: list[str] = []
        start = 0
        for row, end in split_rows(self._text, self._dialect, final=self._final):
            if len(row) == width:
                cells += row
            elif filled := extent(row):
                self._check_ragged(row, filled, start)
                cells += row[:width] + [""] * (width - len(row))
            start = end
        flat = pa.array(cells, pa.large_string())
        columns = [pc.take(flat, pa.arange(first, len(cells), width)) for first in range(width)]
        return pa.table(columns, self._names), start

    def _check_ragged(self, row: list[str], filled: int, start: int) -> None:
        named = extent(self._names) or len(self._names)
        too_long = filled > len(self._names)
        if not too_long and (self._short or len(row) >= named):
            return
        line = self._line + self._text.count("\n", 0, start)
        if too_long:
            raise InputError(
                f"Line {line:,} has {filled} cells, but the header has {named}. Put quote marks "
                f"around a cell that holds {self.separator!r}, or give another --separator "
                "('none' for one text a line)."
            )
        self._short = True
        self._notes.append(
            f"Some rows end early, the first on line {line:,}; their last cells count as blank."
        )
