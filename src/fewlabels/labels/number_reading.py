"""Reading typed answers as numbers. What could be misread is refused, with its cause."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels._arrays import Floats
from fewlabels.errors import InputError, examples
from fewlabels.labels.context import POINT_OR_GROUP, Context
from fewlabels.labels.gaps import GAP, GAPS_OR_CLASSES, SPREADSHEET_ERROR
from fewlabels.labels.keys import tidy
from fewlabels.labels.no_classes import as_list, unseen_marks
from fewlabels.labels.numerals import CURRENCY, by_decimal_mark
from fewlabels.labels.units import plain_unit, split_unit

if TYPE_CHECKING:
    import pandas as pd

_FAR_APART = 30
_LARGEST = 1e30
_NO_NUMBERS = bool, np.timedelta64
_BOUND = (
    r"(?:[<>≤≥]|under|over|below|above|(?:less|more) than|at (?:least|most)|up to).*\d.*"
    r"|.*\d ?\+|.*\d.* or (?:more|less)"
)
_DATE = (
    r"\d{4}-\d\d-\d\d.*|\d\d?[./]\d\d?[./]\d{2,4}"
    r"|(?:\d\d?[-. ]+)?"
    r"(?:jan|feb|m[aä]r|mrz|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])\b(?:.\d+)?"
)
_RANGE = r".*\d\D{0,6}?(?:[-–—~±]|to|\.\.) ?\W?\d.*"
_SHORTENED = r"\W*\d[\d.,]* ?(?:k|mn?|bn?|mio|thousand|[mb]illion)\W*"
_CAUSES = {
    SPREADSHEET_ERROR.pattern: "is a spreadsheet's error, not a number. Mend its formula.",
    _BOUND: "is a bound, not a number. Give the value that is to stand for it.",
    _DATE: "is a date, not a number. Did a spreadsheet make it of one?",
    _RANGE: "is a range, not a number. Give one value.",
    _SHORTENED: "is a shortened number. Write it in full.",
    r"\d+:\d\d.*": "is a time, not a number. Give it in one unit, such as minutes.",
}


def is_gap(text: str) -> bool:
    """Whether a cell says that there is no value."""
    word = tidy(text)
    if GAP.fullmatch(word) or word in (*GAPS_OR_CLASSES, "none", "n.a."):
        return True
    return not any(map(str.isdigit, word)) and bool(unseen_marks([word]))


def read_numbers(texts: Sequence[str], context: Context) -> list[float]:
    """The number in each text. Their unit and decimal mark go into the context's `notation`.

    >>> read_numbers(["1.234,5 kg", "2,125 kg", "7"], Context())
    [1234.5, 2.125, 7.0]
    """
    numerals, tails = zip(*map(split_unit, texts), strict=True)
    cells = pa.array(numerals, pa.string())
    read = by_decimal_mark(cells)
    point, comma = read["point"], read["comma"]
    if unread := np.flatnonzero(np.isnan(point) & np.isnan(comma)).tolist():
        raise _no_numbers([texts[at] for at in unread], context)
    values = np.where(np.isnan(point), comma, point)
    if (mark := _decimal_mark(texts, point, comma, context)) == "comma":
        values = np.where(np.isnan(comma), point, comma)
    signs = pc.extract_regex(cells, rf"(?P<sign>{CURRENCY}|%)").flatten()[0].fill_null("")
    plain = {sign: plain_unit(sign) for sign in signs.unique().to_pylist()}
    units = [plain[sign] + tail for sign, tail in zip(signs.to_pylist(), tails, strict=True)]
    if unit := _one_unit(texts, units, values, context):
        context.notation["unit"] = unit
    if mark:
        same = context.notation.get("decimal", mark) == mark
        context.notation["decimal"] = mark if same else "both"
    return values.tolist()


def column_numbers(column: pd.Series, context: Context) -> dict[int, float]:
    """The number in each cell of a table's own column that has one, by the column's index."""
    cells = {at: _only_item(cell) for at, cell in column.dropna().items()}
    gaps = {c for c in set(cells.values()) if c is None or (isinstance(c, str) and is_gap(c))}
    cells = {at: cell for at, cell in cells.items() if cell not in gaps}
    try:
        values = as_numbers(as_stored(cells.values(), column.name, context), context)
    except InputError as error:
        raise InputError(f"In column {column.name!r}: {error}") from error
    below = {value for value in values if value < 0}
    if len(below) == 1 and re.fullmatch(r"-999+\.0", str(min(below))):
        raise InputError(
            f"In column {column.name!r}, {min(below):.0f} seems to stand for a missing value, as "
            "no other is below zero. Leave those cells blank."
        )
    return dict(zip(cells, values, strict=True))


def as_stored(cells: Iterable[Any], header: Any, context: Context) -> list[Any]:
    """A column's cells, with a number again where the file held one that its text leaves open."""
    if tidy(str(header)) not in map(tidy, context.exact):
        return list(cells)
    return [float(cell) if POINT_OR_GROUP.fullmatch(str(cell)) else cell for cell in cells]


def as_numbers(answers: Sequence[Any], context: Context) -> list[float]:
    """Numbers, and texts that hold one, as floats."""
    answers = list(map(_only_item, answers))
    texts = list(dict.fromkeys(answer for answer in answers if isinstance(answer, str)))
    read = dict(zip(texts, read_numbers(texts, context), strict=True)) if texts else {}
    values = [read[answer] if isinstance(answer, str) else answer for answer in answers]
    for answer, value in zip(answers, values, strict=True):
        is_number = isinstance(value, Real | Decimal) and not isinstance(value, _NO_NUMBERS)
        if not is_number or value != value or abs(value) >= _LARGEST:
            raise InputError(
                f"An answer is a finite number, of a size below {_LARGEST:.0e}; got {answer!r:.80}."
                + " Leave out rows that have none, or pass them to skip()." * (not context.in_file)
            )
    # A number that is no text may be in another unit too: a spreadsheet holds 12% as 0.12.
    if context.notation.get("unit") == "%":
        typed = replace(context, labels=[*context.labels, *read.values()])
        bare = sorted(set(map(float, values)).difference(typed.labels))
        _one_unit(list(map(str, bare)), [""] * len(bare), np.array(bare), typed)
    return [float(value) + 0.0 for value in values]


def _only_item(cell: Any) -> Any:
    """Label Studio's CSV has [{"number": 3}] for 3. Other tools too put one value in a list."""
    if isinstance(cell, float | int) or (items := as_list(cell)) is None:
        return str(cell) if isinstance(cell, dict) else cell
    if len(items) != 1:
        return str(cell) if items else None
    item = items[0]
    if isinstance(item, dict):
        item = item.get("number", item.get("rating", str(cell)))
    return str(cell) if isinstance(item, list | dict) else item


def _no_numbers(texts: list[str], context: Context) -> InputError:
    for pattern, cause in _CAUSES.items():
        if re.fullmatch(pattern, tidy(texts[0])[:100]):
            more = f" Also unread: {examples(texts[1:])}." if texts[1:] else ""
            return InputError(f"{texts[0]!r} {cause}{more}")
    way = "Write one value in digits, perhaps with a unit."
    if context.in_file and is_gap(texts[0]):
        way = "For no answer, leave the cell blank; ? skips a row."
    elif (context.in_file or texts[1:]) and not any(re.search(r"\d", text) for text in texts):
        way = (
            "Each row of this project has a number. Words need a project with --target class or "
            "--target tags (in Python, target=)."
        )
    return InputError(f"Not a number: {examples(text[:60] for text in texts)}. {way}")


def _decimal_mark(
    texts: Sequence[str], point: Floats, comma: Floats, context: Context
) -> str | None:
    """The mark that the texts show; or else the one by which such as 1,234 can safely be read."""
    shown = [mark for mark, other in [("point", comma), ("comma", point)] if np.isnan(other).any()]
    unsure = np.flatnonzero((point != comma) & ~np.isnan(point + comma)).tolist()
    if context.decimal or len(shown) == 1:
        return context.decimal or shown[0]
    if not unsure:
        return "both" if shown else None
    dotted = not shown and all("," not in texts[at] for at in unsure)
    if dotted and set(context.labels).issuperset(point[unsure]):
        return None  # They are labels as we write them.
    # Those who put $ or £ first have a decimal point.
    if not shown and all(re.match(r"\W*[$£].*,", texts[at]) for at in unsure):
        return "point"
    used = "both" if shown else context.notation.get("decimal")
    others = np.abs([*np.delete(point, unsure), *context.labels])
    for at in unsure:
        may_be_grouped = context.separator == ";" or bool(re.search("[,€]", texts[at]))
        is_open = used == "both" or (used is None and may_be_grouped)
        if is_open or not _fits(texts[at], point[at], comma[at], used, others[others > 0]):
            small, large = sorted([point[at], comma[at]], key=abs)
            padded = re.sub(r"[.,]\d{3}", r"\g<0>0", texts[at].strip())
            raise InputError(
                f"{texts[at]!r} could be {large:.15g} or {small:.15g}. Write {large:.15g}, or "
                f"{padded} for the fraction."
                + " For the whole file, give --decimal point or --decimal comma."
                * context.in_file
            )
    return used


def _fits(text: str, point: float, comma: float, used: str | None, others: Floats) -> bool:
    """Earlier answers may be a colleague's, so their mark counts only if their size agrees."""
    if not len(others) or (used == "point" and "," not in text):
        return True
    chosen, other = np.abs(np.log(np.abs([point, comma]) / np.median(others)))
    return bool(other < chosen if used == "comma" else chosen < other)


def _one_unit(texts: Sequence[str], units: list[str], values: Floats, context: Context) -> str:
    """The answers' unit, in which a bare number is taken to be too."""
    earlier = context.notation.get("unit", "")
    found = {unit: text for unit, text in zip(units, texts, strict=True) if unit}
    if earlier and (odd := [text for unit, text in found.items() if unit != earlier]):
        raise InputError(
            f"The unit of {examples(odd)} is not that of the earlier answers, which is "
            f"{earlier!r}. Convert it: units are never converted for you."
        )
    if len(found) > 1:
        raise InputError(f"The answers mix units: {examples(found.values())}. Convert them to one.")
    unit = next(iter(found), earlier)
    if unit in ("%", "m"):
        marked, before = np.array(units) == unit, [*context.labels]
        with_unit = np.abs([*values[marked], *(before if earlier else [])])
        bare = np.abs([*values[~marked], *([] if earlier else before)])
        small, large = (bare, with_unit) if unit == "%" else (with_unit, bare)
        if _are_apart(small[small > 0], large[large > 0], 1 if unit == "%" else np.inf):
            meaning = "0.12 may mean 12%" if unit == "%" else "2m may mean two million"
            raise InputError(
                f"Answers with and without {unit!r} differ greatly in size, and {meaning}. Write "
                f"{examples(texts)} as the other answers are written."
            )
    return unit


def _are_apart(small: Floats, large: Floats, most: float) -> bool:
    if not len(small) or not len(large) or small.max() > min(most, large.min()):
        return False
    return bool(_FAR_APART * np.median(small) < np.median(large))
