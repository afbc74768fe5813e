"""Decide what each column holds, and read it: as numbers, categories, dates or texts."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from fewlabels._arrays import Floats
from fewlabels._parallel import threaded
from fewlabels.errors import InputError, examples, unknown_name
from fewlabels.features.columns.cells import (
    Distinct,
    categories,
    matches,
    spaced_sample,
    texts,
    without_stops,
)
from fewlabels.features.columns.column import Column, Values
from fewlabels.features.columns.dates import cycles
from fewlabels.features.columns.inputs import Columns
from fewlabels.features.columns.parsing import STYLE_WORDS, STYLES, Cells, Parsed
from fewlabels.features.columns.pictures import any_found, are_picture_names, picture_paths
from fewlabels.features.columns.row_order import follows_row_order
from fewlabels.features.columns.vectors import as_vectors, read_vectors

KINDS = (
    *("number", "category", "date", "text", "picture", "vector", "ignore"),
    *(f"{kind}:{style}" for kind, styles in STYLES.items() for style in styles),
)
_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid)$|^id[\W_]|^(?:row|no|nr|#|unnamed: 0)$)|[a-z](?:Id|ID)$"
)
_CODE_NAME = re.compile(r"(?i:(?:^|[\W_])(?:code|zip|zipcode|postcode|plz|sku)$)|[a-z]Code$")
_TIME_NAME = re.compile(r"(?i)time|stamp|date|elapsed|second|epoch|_at$|^ts?$")
_DATE_NAME = re.compile(r"(?i:(?:^|[\W_])(?:date|datum|fecha)(?:$|[\W_])|^day$)|[a-z]Date$")
# Some scripts put no blanks between words, which have about two characters, or four.
_SYLLABLES, _LETTERS = r"\p{Han}\p{Hiragana}\p{Katakana}", r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_SPACED = rf"[^\s{_SYLLABLES}{_LETTERS}\p{{Tibetan}}]*"
_WORD = rf"[{_SYLLABLES}]{{1,2}}|[{_LETTERS}\p{{Tibetan}}]{{1,4}}|{_SPACED}?\pL{_SPACED}"
_LIKE_ID = "every value differs, like an id"
_RISING = "only rises or falls with the row order"
_CONSTANT = "the same in every row"
_USUAL_SERIALS = 25_569, 51_136
"""A spreadsheet's numbers for the first days of 1970 and 2040."""
_THREADED_ROWS = 10_000


class _Reading(NamedTuple):
    column: Column
    values: Values | None = None
    ambiguous: bool = False


def read_pool(
    table: Columns, kinds: Mapping[Any, str] | None
) -> list[tuple[Column, Values | None]]:
    """Decide each column's kind, unless `kinds` names it, and read its values."""
    given = {str(name).strip(): kind for name, kind in (kinds or {}).items()}
    for name, kind in given.items():
        if name not in table:
            raise unknown_name("column", name, table.names)
        if kind not in KINDS:
            raise unknown_name("kind of column", kind, KINDS)
    worded = table.bare and not given and not Cells(table["text"]).are_typed
    if worded and not are_picture_names(distinct := texts(table["text"])):
        return [(Column("text", "text", "a list of texts"), distinct)]

    def read(names: list[str], styles: Mapping[str, str]) -> dict[str, _Reading]:
        def one(column: tuple[str, Any]) -> _Reading:
            name, cells = column
            if name in given:
                return _as_given(name, Cells(cells), given[name], styles)
            return _decide(name, Cells(cells), styles, table.folder)

        columns = ((name, table[name]) for name in names)
        each = threaded if len(table) >= _THREADED_ROWS else map
        return dict(zip(names, each(one, columns), strict=True))

    found = {name: each for name in table.names if (each := _unparsed(table, name, given))}
    found |= read([name for name in table.names if name not in found], {})
    found = {name: found[name] for name in table.names}
    # What one column leaves open, such as 1.234 or 01/02/2024, the others may settle.
    sure = Counter((c.kind, c.style) for c, _, unsure in found.values() if c.style and not unsure)
    styles = {kind: str(style) for (kind, style), _ in reversed(sure.most_common())}
    again = []
    for name, (column, _, ambiguous) in found.items():
        plain = column.style is None and not column.whole and styles.get(column.kind) == "comma"
        if column.kind in styles and (plain or ambiguous):
            again.append(name)
    found |= read(again, styles)
    _keep_only_text(found, table)
    return [(column, values) for column, values, _ in found.values()]


def _unparsed(table: Columns, name: str, given: Mapping[str, str]) -> _Reading | None:
    """Settle a column that needs no parser. Spelling vectors as text for one would be slow."""
    kind = given.get(name)
    if kind == "ignore":
        return _Reading(Column(name, "ignore", "left out, as asked"))
    if kind == "vector":
        return _Reading(Column(name, kind, "as asked"), read_vectors(table.series(name)))
    if kind == "picture":
        paths = picture_paths(texts(table[name]), table.folder)
        return _Reading(Column(name, kind, "pictures"), paths)
    if kind is None and (vectors := as_vectors(table.series(name))) is not None:
        reason = f"lists of {vectors.shape[1]:,} numbers, taken as an embedding"
        return _Reading(Column(name, "vector", reason), vectors)
    return None


def _left_out(name: str, why: str) -> _Reading:
    return _Reading(Column(name, "ignore", f"left out: {why}"))


def _keep_only_text(found: dict[str, _Reading], table: Columns) -> None:
    """Take back short texts that look like ids, if the table has no other text."""
    kept = {reading.column.kind for reading in found.values()} - {"ignore"}
    if "text" in kept:
        return
    # The more else there is to learn from, the more the values have to look like words.
    wordy = r"\pL\pL.* .*\pL" if "category" in kept else r"^\pL\D*$" if kept else r"\pL"
    for name, reading in found.items():
        if reading.column.reason.endswith(_LIKE_ID) and not _ID_NAME.search(name):
            distinct = texts(table[name])
            if matches(distinct.values, wordy).mean() > 0.5:
                found[name] = _Reading(Column(name, "text", "the table's only text"), distinct)
                return


def _as_given(name: str, cells: Cells, given: str, styles: Mapping[str, str]) -> _Reading:
    kind, _, style = given.partition(":")
    if kind not in STYLES:
        values = cells.texts if kind == "text" else categories(cells.folded)
        return _Reading(Column(name, kind, "as asked"), values)
    parsed = cells.parse(kind, style or styles.get(kind), only=bool(style))
    if parsed.strays and np.isnan(parsed.values).all():
        raise InputError(f"Column {name!r} holds no {kind}s: {examples(parsed.strays)}.")
    reading = _measured(name, kind, parsed, "as asked", styles)
    reading.column.style_given = bool(style)
    return reading


def _measured(
    name: str, kind: str, parsed: Parsed, reason: str, styles: Mapping[str, str]
) -> _Reading:
    summary = parsed.summary
    if parsed.style:
        reason += f", {STYLE_WORDS[parsed.style]}"
    if ambiguous := parsed.ambiguous and kind not in styles:
        other = next(style for style in STYLES[kind] if style != parsed.style)
        reason += f" (if {STYLE_WORDS[other]}, give the kind {kind}:{other})"
    if summary.gaps:
        reason += f"; {_gaps(summary.gaps)}"
    if parsed.strays:
        reason += f", counting {examples(parsed.strays, most=3)}"
    column = Column(name, kind, reason, style=parsed.style, lenient=bool(parsed.strays))
    column.style = column.style or styles.get(kind)
    column.whole, column.largest = summary.whole, max(map(abs, summary.scale["range"]))
    column.encoding = summary.scale
    return _Reading(column, parsed.values, ambiguous)


def _gaps(count: int) -> str:
    return f"{count:,} gap{'s' * (count != 1)}"


def _decide(name: str, cells: Cells, styles: Mapping[str, str], folder: Path) -> _Reading:
    for kind in filter(cells.may_be, STYLES):
        parsed = cells.parse(kind, styles.get(kind))
        if not parsed.strays or _has_few_words(parsed):
            return _decide_measured(name, kind, cells, parsed, styles)
    if not are_picture_names(cells.texts):
        return _decide_worded(name, cells)
    if not any_found(cells.texts, folder):
        return _left_out(name, "names of pictures that are not found (--images gives their folder)")
    return _Reading(Column(name, "picture", "pictures"), picture_paths(cells.texts, folder))


def _has_few_words(parsed: Parsed) -> bool:
    """A few words among many numbers are gaps; among a few numbers, all are categories."""
    read = parsed.values[~np.isnan(parsed.values)]
    few = len(parsed.strays) <= 3 or 20 * parsed.stray_rows <= len(read)
    return few and len(np.unique(read)) >= 10


def _decide_measured(
    name: str, kind: str, cells: Cells, parsed: Parsed, styles: Mapping[str, str]
) -> _Reading:
    summary, values = parsed.summary, parsed.values
    low, high = summary.low, summary.high
    if summary.gaps == len(values):
        return _left_out(name, "empty")
    if low == high and not summary.gaps:
        return _left_out(name, _CONSTANT)
    # Amounts can look the same, so only the user can tell.
    days_maybe = kind == "number" and low >= _USUAL_SERIALS[0] and high < _USUAL_SERIALS[1]
    hint = " (if a spreadsheet's dates, give the kind date)" if days_maybe else ""
    if kind == "number" and np.isfinite(high - low) and summary.whole:
        if _ID_NAME.search(name) or _CODE_NAME.search(name) or _are_long_codes(low, high):
            return _decide_codes(name, categories(cells.folded))
        compact = low >= 1900_01_01 and high <= 2099_12_31
        serial = low >= 10_000 and high < 80_000 and _DATE_NAME.search(name)
        if (compact or serial) and not (days := cells.parse("date")).strays:
            return _unless_rising(name, "date", days, "", styles)
        if _avoid_each_other(values, len(values) - summary.gaps, high - low + 1):
            return _left_out(name, _LIKE_ID + hint)
    return _unless_rising(name, kind, parsed, hint, styles)


def _unless_rising(
    name: str, kind: str, parsed: Parsed, hint: str, styles: Mapping[str, str]
) -> _Reading:
    """A counter or a clock gives a sorted file's classes away, and says nothing of later rows."""
    whole = parsed.summary.whole
    # A fraction marks a measurement, unless it is of a time.
    may_count = (
        whole
        or kind == "date"
        or _TIME_NAME.search(name)
        or _are_times(*parsed.summary.scale["range"])
    )
    if not may_count or not follows_row_order(parsed.values, whole=whole):
        return _measured(name, kind, parsed, f"{kind}s{hint}", styles)
    advice = f"to learn from it, give the kind {kind}"
    if kind != "date" or not cycles(parsed.values, *parsed.summary.scale["range"], only=True):
        return _left_out(name, f"{_RISING} ({advice}){hint}")
    reason = f"dates, by their cycles alone: the time {_RISING} ({advice})"
    reading = _measured(name, kind, parsed, reason, styles)
    reading.column.rising = True
    return reading


def _are_long_codes(low: float, high: float) -> bool:
    """Tell whether whole numbers are as long and as even as account numbers, yet no Unix times."""
    return low >= 1e11 and len(f"{low:.0f}") == len(f"{high:.0f}") and not _are_times(low, high)


def _are_times(low: float, high: float) -> bool:
    return any(5e8 * unit < low and high < 2.5e9 * unit for unit in (1, 1e3, 1e6, 1e9))


def _avoid_each_other(values: Floats, count: int, span: float) -> bool:
    """Tell whether whole numbers all differ where measurements would often be equal by chance."""
    # Spread evenly and independently, this many pairs would be equal; unevenly, more.
    expected_ties = count**2 / (2 * span)
    if expected_ties < 10 or span < count:
        return False
    return bool(np.diff(np.sort(values)[:count]).all())


def _decide_codes(name: str, distinct: Distinct) -> _Reading:
    counts = distinct.counts()
    if counts.max() == 1 and (counts.sum() >= 10 or _ID_NAME.search(name)):
        return _left_out(name, _LIKE_ID)
    if counts.sum() >= 10 and (counts == 1).sum() > 0.9 * counts.sum():
        return _left_out(name, f"nearly {_LIKE_ID}")
    reason = f"{len(counts):,} value{'s' * (len(counts) != 1)}"
    if gaps := len(distinct.codes) - int(counts.sum()):
        reason += f"; {_gaps(gaps)}"
    stopped = distinct.values.filter(pc.ends_with(distinct.values, "."))
    if twins := stopped.filter(pc.is_in(without_stops(stopped), distinct.values)).to_pylist():
        reason += f"; a full stop alone sets {examples(twins, most=3)} apart from another value"
    return _Reading(Column(name, "category", reason), distinct)


def prose_words(name: str, distinct: Distinct) -> float:
    """The words a row of a column that holds prose, or else 0."""
    values = distinct.values
    words = pc.mean(pc.count_substring_regex(spaced_sample(values), _WORD)).as_py()
    # Long names of a few groups are no prose; many short phrases that seldom repeat are.
    grouped = len(values) <= 100 and 2 * len(values) <= distinct.counts().sum()
    return words if words >= (6 if grouped else 2.5) and not _ID_NAME.search(name) else 0


def _decide_worded(name: str, cells: Cells) -> _Reading:
    values, counts = cells.folded.values, cells.folded.counts()
    if not len(values):
        return _left_out(name, "empty")
    if counts[0] == len(cells.folded.codes):
        return _left_out(name, _CONSTANT)
    if words := prose_words(name, cells.folded):
        return _Reading(Column(name, "text", f"prose, about {words:.0f} words a row"), cells.texts)
    return _decide_codes(name, categories(cells.folded))
