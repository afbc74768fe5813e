"""Tell whether a table's first line names the columns or is a row, or say that it is unclear."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from fewlabels.errors import InputError, examples

Row = Sequence[str]

NUMBER = re.compile(r"\s*[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?\s*")
_GAPS = {"", "?", "-", ".", "na", "n/a", "nan", "null", "none"}
USUAL_NAME = re.compile(
    r"(?:\w+[ _])?(?:id|text|label|class|category|name|title|sentence|comment|review|message"
    r"|tweet|content|body|description|question|query|response)s?",
    re.I,
)
_REQUEST = re.compile(r"(?:please|describe|explain|tell us|what|why|how|any other)\b", re.I)
_WORD = re.compile(r"[\u0e00-\u0e7f]{1,4}|[\u3040-\u9fff]{1,2}|\S+")
_PROSE_WORDS = 4


def column(rows: Sequence[Row], at: int) -> list[str]:
    """List the cells of a column that are no gaps."""
    return [row[at] for row in rows if at < len(row) and row[at].strip().lower() not in _GAPS]


def is_prose(cell: str) -> bool:
    """Tell a sentence from a name or a short value."""
    return len(_WORD.findall(cell[:200])) >= _PROSE_WORDS


def holds_data(row: Row, below: Sequence[Row], *, plain_text: bool) -> bool:
    """Compare each cell with its column. With no sign either way, the line is the header."""
    if any(map(str.isalpha, "".join(row))):
        below = [other for other in below if other != row]  # Joined files repeat their header.
    numbers: dict[int, list[float]] = {}
    signs: Counter[str | None] = Counter()
    for at, cell in enumerate(row):
        if cell.strip().lower() in _GAPS or not (cells := column(below, at)):
            continue
        if not all(map(NUMBER.fullmatch, cells)):
            signs[_sign(cell, cells, plain_text=plain_text)] += 1
        elif NUMBER.fullmatch(cell):
            numbers[at] = [_value(text) for text in (cell, *cells)]
        else:
            return False
    if numbers and _numbers_are_names(row, list(numbers.values())):
        return False
    data = sum(map(_is_usual, numbers.values())) + signs["repeated"]
    prose, names, new = signs["prose"], signs["name"], signs["new"]
    if names > data or (new and not data and not prose):
        return False
    # One sign may be chance, unless there is no other column to give a second.
    if (data or len(row) == 1) and data + prose >= min(2, len(row)) + 3 * names + new:
        return True
    if data or prose or numbers or signs["unclear"]:
        raise InputError(
            f"Its first line may name the columns or be a row: {examples(c[:40] for c in row)}. "
            "Say which: --header-lines 1, or --no-header."
        )
    return False


def _value(text: str) -> float:
    return float(text.replace(",", "."))


def _sign(cell: str, cells: list[str], *, plain_text: bool) -> str | None:
    """What a cell shows above a column of texts."""
    counts = Counter(cells)
    if USUAL_NAME.fullmatch(cell.strip()) and cell not in counts:
        return "name"
    if cell in counts or NUMBER.fullmatch(cell):
        return "repeated"
    if median(map(is_prose, cells)):
        asks = cell.rstrip().endswith(("?", ":")) and not plain_text
        if asks and 2 * sum("?" in text for text in cells) < len(cells):
            return "name"
        if _REQUEST.match(cell) and not plain_text:
            return "unclear"
        if not is_prose(cell) and not cell.rstrip().endswith((".", "!")):
            return "unclear" if plain_text else "name"
        return "prose" if plain_text or 1.5 * len(cell) > min(map(len, cells)) else "unclear"
    if all(any(map(str.isdigit, text)) for text in cells) and not any(map(str.isdigit, cell)):
        return "name"
    if plain_text and len(counts) == len(cells):
        return "unclear"
    # The share of values seen once estimates the chance that a row has a new one.
    return "new" if 10 * (list(counts.values()).count(1) + 1) <= len(cells) else None


def _is_usual(values: list[float]) -> bool:
    """Tell whether the first number could be one of the rest. Names are seldom fractions."""
    first, *rest = values
    span = max(max(rest) - min(rest), 1)
    fractions = not first.is_integer() and not all(map(float.is_integer, rest))
    return fractions or min(rest) - span <= first <= max(rest) + span


def _numbers_are_names(row: Row, columns: list[list[float]]) -> bool:
    """Tell whether the numbers are years, counters or a scale, as those below them are not."""
    firsts = [values[0] for values in columns]
    # pandas numbers an array's columns from 0, after a nameless index and before named ones.
    cells = list(row[1:] if not row[0] else row)
    counted = [str(at) for at in range(len(firsts))]
    if cells[: len(firsts)] == counted and len(cells) < 2 * len(firsts):
        return True

    def are_years(line: Sequence[float]) -> bool:
        return len(set(line)) == len(line) and all(n % 1 == 0 and 1800 <= n <= 2100 for n in line)

    def is_scale(line: Sequence[float]) -> bool:
        steps = [right - left for left, right in pairwise(line)]
        return len(steps) > 3 and (min(steps) > 0 or max(steps) < 0)

    _, *lines = zip(*columns, strict=False)
    return any(
        test(firsts) and 2 * sum(map(test, lines)) < len(lines) for test in (are_years, is_scale)
    )
