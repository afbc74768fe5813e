"""Read CSV and its relatives in blocks, every cell as text.

Arrow parses the well-formed blocks. It would silently swallow a bare quote mark, and cannot fill
up a short row, so blocks with either go through `_split`.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from fewlabels._parallel import thread_count
from fewlabels.errors import InputError
from fewlabels.io.first_line import NUMBER, is_prose
from fewlabels.io.formulas import unguard
from fewlabels.io.headers import HEAD_ROWS, extent, find_header, header_position
from fewlabels.io.limits import MAX_CELL, MAX_ROW
from fewlabels.io.options import Reading

_BLOCK = 1 << 22
# Arrow goes over a block once for each column, which is faster if it fits the processor's cache.
_ARROW_BLOCK = 1 << 20
# On a tie the earlier one wins: commas also turn up in prose and in numbers.
_SEPARATORS = "\t;|,"
# A table of one column is split at a character that text does not hold.
_NONE = "\x1f"
# Arrow takes one character, so another that text does not hold stands in for these two.
_COLONS, _FOR_COLONS = "::", "\x1e"
_SEPARATOR_NAMES = {
    _COLONS: _FOR_COLONS,
    "tab": "\t",
    "\\t": "\t",
    "comma": ",",
    "semicolon": ";",
    "space": " ",
    "none": _NONE,
}
_SPACES = re.compile(r'("[^"\n]*")|^[ \t]+|[ \t]+$|([ \t])[ \t]*', re.M)
_CONTROLS = re.compile(r"[\x01-\x08\x0e-\x19]")
_INSIDE_QUOTES = r'(?:[^"]++|"")*+'


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoted: bool = True


def _split(text: str, dialect: _Dialect, *, final: bool) -> Iterator[tuple[list[str], int]]:
    """Yield each whole row and where it ends. A quote mark that encloses no cell is text."""
    separator = re.escape(dialect.separator)
    cell = re.compile(rf' *"({_INSIDE_QUOTES})" *(?=[{separator}\n])|[^{separator}\n]*')
    unclosed = re.compile(rf' *"{_INSIDE_QUOTES}(?:" *)?\Z')
    start = 0
    while (end := text.find("\n", start)) >= 0:
        line = text[start:end]
        if not dialect.quoted or '"' not in line:
            start = end + 1
            yield line.split(dialect.separator), start
            continue
        row: list[str] = []
        while not row or text[start - 1] != "\n":
            match = cell.match(text, start)
            assert match is not None
            may_close = not final and len(text) - start < 2 * MAX_CELL
            if match.end() == len(text) or (may_close and unclosed.match(text, start)):
                return
            row.append(match[0] if match[1] is None else match[1].replace('""', '"'))
            start = match.end() + 1
        yield row, start


def _head(text: str, dialect: _Dialect, *, final: bool) -> list[tuple[list[str], int]]:
    return list(islice(_split(text, dialect, final=final), HEAD_ROWS))


def _fit(rows: list[list[str]]) -> float:
    """Score from 0 to 1 how much the rows look like a table of two columns or more."""
    if not any(map(extent, rows)) or _is_punctuation([row for row in rows if extent(row)]):
        return 0.0
    position = header_position(rows)
    width = len(rows[position])
    if width < 2:
        return 0.0
    filled = [row for row in rows if extent(row)]
    body = [row for row in rows[position:] if extent(row)]
    even = sum(extent(row) <= width <= len(row) for row in body)
    if len(body) == len(filled):
        return 0.5 + 0.5 * even / len(body)
    # Below a lone name, lines of prose may hold a comma each; titles need firmer evidence.
    prose = all(cell.startswith(" ") for cell in rows[position][1:]) and len(filled[0]) == 1
    spaced = position > 0 and not extent(rows[position - 1])
    if even < max(2, 0.8 * len(body)) or (prose and not spaced and width < 4):
        return 0.0
    return 0.5 + 0.5 * even / len(filled)


def _is_punctuation(rows: list[list[str]]) -> bool:
    """Tell whether lines of prose were cut at their commas, rather than rows at their cells."""
    if not is_prose(" ".join(rows[0])):
        return False
    if len(rows[0]) > 1 and not any(map(is_prose, rows[0])) and rows[0][-1][-1:].isalnum():
        return False  # A header.
    # Titles above a table, and a remark below it, have one cell.
    widths = [len(row) for row in dropwhile(lambda row: len(row) == 1, rows)]
    uneven = len(set(widths[:-1])) > 1 or widths[-1:] > widths[:1]
    later = [cell for row in rows for cell in row[1:]]
    spaced = sum(cell.startswith(" ") for cell in later) >= 0.8 * len(later)
    return uneven and (spaced or 2 * widths.count(1) > len(widths))


def _single_spaced(text: str) -> str:
    return _SPACES.sub(lambda match: match[1] or (" " if match[2] else ""), text)


def _is_spaced_table(text: str) -> bool:
    """Tell whether spaces part every line alike, into numbers and no repeated sentence."""
    text = _single_spaced(text[: 1 << 20])
    rows = [row for row, _ in _head(text, _Dialect(" "), final=False) if extent(row)][1:]
    if len(rows) < 3 or len(set(map(len, rows))) > 1 or len(rows[0]) < 2:
        return False
    columns = [set(cells) - {"?", "NA"} for cells in zip(*rows, strict=True)]
    numeric = sum(all(map(NUMBER.fullmatch, cells)) for cells in columns)
    constant = sum(len(cells) == 1 and not NUMBER.fullmatch(min(cells)) for cells in columns)
    return numeric > constant and 4 * numeric >= len(columns)


def _has_colons(text: str) -> bool:
    """Tell whether :: parts every line alike. In program text it does so only by chance."""
    lines = [line for line in text[: 1 << 20].split("\n")[:-1][:HEAD_ROWS] if line.strip()]
    counts = {line.count(_COLONS) for line in lines}
    return len(lines) > 2 and len(counts) == 1 and counts != {0}


def _one_character(separator: str | None) -> str | None:
    if separator is None:
        return None
    separator = _SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise InputError(
            f"The separator is one character, '::', 'tab' or 'none'; got {separator!r}."
        )
    return separator


def _find_dialect(text: str, separator: str | None, *, final: bool) -> _Dialect:
    if separator == _FOR_COLONS or (separator is None and _has_colons(text)):
        return _Dialect(_FOR_COLONS, quoted=False)
    if separator is None:
        fits = {
            candidate: _fit([row for row, _ in _head(text, _Dialect(candidate), final=final)])
            for candidate in _SEPARATORS
            if candidate in text
        }
        if any(fits.values()):
            separator = max(fits, key=fits.__getitem__)
        else:
            separator = " " if _is_spaced_table(text) else _NONE
    if separator == _NONE and _well_formed(text, separator) < text.rfind("\n") and final:
        return _Dialect(separator, quoted=False)
    if separator == "\t" and '"' in text:
        # Many programs write tabs and never quote. A bare quote mark shows that this one did not,
        # and then two stray marks must not join the lines between them into one cell.
        lines = [line for line in text.split("\n")[:-1] if line.strip()]
        tabs = Counter(line.count("\t") for line in lines if "\t" in line)
        even = len(tabs) == 1 and all("\t" in line for line in lines[len(lines) - tabs.total() :])
        if even and _well_formed(text, separator) < text.rfind("\n"):
            return _Dialect(separator, quoted=False)
    return _Dialect(separator)


def _well_formed(text: str, separator: str) -> int:
    """Measure the run of whole rows in which every quote mark belongs to a quoted cell."""
    edge = re.escape(separator) + r"\n"
    quoted = rf'(?<![^{edge}])"{_INSIDE_QUOTES}"(?=[{edge}])'
    match = re.match(rf'(?:(?:[^"\n]++|{quoted})*+\n)*+', text)
    assert match is not None
    return match.end()


class DelimitedReader:
    """Iterates over the blocks of a text stream as Arrow tables, named by the header's cells."""

    def __init__(
        self, stream: TextIO, reading: Reading, notes: list[str], *, plain_text: bool
    ) -> None:
        separator = _one_character(reading.get("separator"))
        self._dialect = _Dialect(_NONE)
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
        self._dialect = _find_dialect(self._text, separator, final=self._final)
        self._text = self._singly_separated(self._text)
        head = _head(self._text, self._dialect, final=self._final)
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
        return {_NONE: None, _FOR_COLONS: _COLONS}.get(separator, separator)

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
        if self._dialect.separator == _FOR_COLONS:
            return text.replace(_COLONS, _FOR_COLONS)
        return _single_spaced(text) if self._dialect.separator == " " else text

    def _advance(self, end: int) -> None:
        self._line += self._text.count("\n", 0, end)
        self._text = self._text[end:]

    def _parse_quickly(self) -> tuple[pa.Table, int] | None:
        text, dialect = self._text, self._dialect
        end = text.rfind("\n") + 1
        if dialect.quoted and '"' in text:
            end = _well_formed(text, dialect.separator)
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
        for row, end in _split(self._text, self._dialect, final=self._final):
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
