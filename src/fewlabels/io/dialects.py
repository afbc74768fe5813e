"""The dialect of delimited text: sniffing its separator and quoting, and splitting it by them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice

from fewlabels.errors import InputError
from fewlabels.io.first_line import NUMBER, is_prose
from fewlabels.io.headers import HEAD_ROWS, extent, header_position
from fewlabels.io.limits import MAX_CELL

# On a tie the earlier one wins: commas also turn up in prose and in numbers.
_SEPARATORS = "\t;|,"
# A table of one column is split at a character that text does not hold.
NO_SEPARATOR = "\x1f"
# Arrow takes one character, so another that text does not hold stands in for these two.
COLONS, FOR_COLONS = "::", "\x1e"
_SEPARATOR_NAMES = {
    COLONS: FOR_COLONS,
    "tab": "\t",
    "\\t": "\t",
    "comma": ",",
    "semicolon": ";",
    "space": " ",
    "none": NO_SEPARATOR,
}
_SPACES = re.compile(r'("[^"\n]*")|^[ \t]+|[ \t]+$|([ \t])[ \t]*', re.M)
_INSIDE_QUOTES = r'(?:[^"]++|"")*+'


@dataclass(frozen=True)
class Dialect:
    """The character between cells, and whether quote marks may enclose one."""

    separator: str
    quoted: bool = True


def split_rows(text: str, dialect: Dialect, *, final: bool) -> Iterator[tuple[list[str], int]]:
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


def first_rows(text: str, dialect: Dialect, *, final: bool) -> list[tuple[list[str], int]]:
    """Enough of `split_rows` to find the header."""
    return list(islice(split_rows(text, dialect, final=final), HEAD_ROWS))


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


def single_spaced(text: str) -> str:
    """One space for each run of blanks between cells."""
    return _SPACES.sub(lambda match: match[1] or (" " if match[2] else ""), text)


def _is_spaced_table(text: str) -> bool:
    """Tell whether spaces part every line alike, into numbers and no repeated sentence."""
    text = single_spaced(text[: 1 << 20])
    rows = [row for row, _ in first_rows(text, Dialect(" "), final=False) if extent(row)][1:]
    if len(rows) < 3 or len(set(map(len, rows))) > 1 or len(rows[0]) < 2:
        return False
    columns = [set(cells) - {"?", "NA"} for cells in zip(*rows, strict=True)]
    numeric = sum(all(map(NUMBER.fullmatch, cells)) for cells in columns)
    constant = sum(len(cells) == 1 and not NUMBER.fullmatch(min(cells)) for cells in columns)
    return numeric > constant and 4 * numeric >= len(columns)


def _has_colons(text: str) -> bool:
    """Tell whether :: parts every line alike. In program text it does so only by chance."""
    lines = [line for line in text[: 1 << 20].split("\n")[:-1][:HEAD_ROWS] if line.strip()]
    counts = {line.count(COLONS) for line in lines}
    return len(lines) > 2 and len(counts) == 1 and counts != {0}


def checked_separator(separator: str | None) -> str | None:
    """The character for a separator that the user gave, perhaps by its name."""
    if separator is None:
        return None
    separator = _SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise InputError(
            f"The separator is one character, '::', 'tab' or 'none'; got {separator!r}."
        )
    return separator


def find_dialect(text: str, separator: str | None, *, final: bool) -> Dialect:
    """Sniff what the user has not given. `final` says that the text is the whole file."""
    if separator == FOR_COLONS or (separator is None and _has_colons(text)):
        return Dialect(FOR_COLONS, quoted=False)
    if separator is None:
        fits = {
            candidate: _fit([row for row, _ in first_rows(text, Dialect(candidate), final=final)])
            for candidate in _SEPARATORS
            if candidate in text
        }
        if any(fits.values()):
            separator = max(fits, key=fits.__getitem__)
        else:
            separator = " " if _is_spaced_table(text) else NO_SEPARATOR
    if separator == NO_SEPARATOR and well_formed(text, separator) < text.rfind("\n") and final:
        return Dialect(separator, quoted=False)
    if separator == "\t" and '"' in text:
        # Many programs write tabs and never quote. A bare quote mark shows that this one did not,
        # and then two stray marks must not join the lines between them into one cell.
        lines = [line for line in text.split("\n")[:-1] if line.strip()]
        tabs = Counter(line.count("\t") for line in lines if "\t" in line)
        even = len(tabs) == 1 and all("\t" in line for line in lines[len(lines) - tabs.total() :])
        if even and well_formed(text, separator) < text.rfind("\n"):
            return Dialect(separator, quoted=False)
    return Dialect(separator)


def well_formed(text: str, separator: str) -> int:
    """Measure the run of whole rows in which every quote mark belongs to a quoted cell."""
    edge = re.escape(separator) + r"\n"
    quoted = rf'(?<![^{edge}])"{_INSIDE_QUOTES}"(?=[{edge}])'
    match = re.match(rf'(?:(?:[^"\n]++|{quoted})*+\n)*+', text)
    assert match is not None
    return match.end()
