"""Decide what each column holds, and read it: as numbers, categories, dates or texts."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels.arrays import Floats
from fewlabels.errors import InputError, examples, unknown_name
from fewlabels.features import dates, numbers
from fewlabels.features.cells import Distinct, as_text, categories, folded, texts
from fewlabels.features.inputs import Columns

_STYLES = {"number": numbers.STYLES, "date": dates.STYLES}
_PARSERS = {"number": numbers.parse_numbers, "date": dates.parse_dates}
KINDS = (
    *("number", "category", "date", "text", "ignore"),
    *(f"{kind}:{style}" for kind, styles in _STYLES.items() for style in styles),
)
_STYLE_WORDS = {
    "point": "with a decimal point",
    "comma": "with a decimal comma",
    "mdy": "month first",
    "dmy": "day first",
}
_SAMPLE = 1_000
_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|key)$|^id[\W_]|^(?:index|idx|row|no|nr|#|unnamed: 0)$)"
    r"|[a-z](?:Id|ID)$"
)
_CODE_NAME = re.compile(r"(?i:(?:^|[\W_])(?:code|zip|zipcode|postcode|plz|sku)$)|[a-z]Code$")
_ID_REASON = "left out: every value differs, like an id"


@dataclass
class Column:
    """How one column of the users' rows is read.

    Attributes
    ----------
    name, kind, reason
        The kind is "number", "category", "date", "text" or "ignore"; the reason is for people.
    start, stop
        The column became `matrix[:, start:stop]`.
    style
        The decimal mark of numbers, or the order of day and month in dates.
    lenient
        The pool had words among these numbers or dates, so in new rows too they count as gaps.
    encoding
        What the featurizer learnt from the pool, in plain values.
    """

    name: str
    kind: str
    reason: str
    start: int = 0
    stop: int = 0
    style: str | None = None
    lenient: bool = False
    encoding: dict[str, Any] = field(default_factory=dict, repr=False)


Values = Floats | Distinct
"""A column as read: numbers or days, with NaN for gaps; or its distinct categories or texts."""


@dataclass(frozen=True)
class _Parsed:
    """Numbers or days, the style that gave them, and whether another style gives others."""

    values: Floats
    style: str | None = None
    ambiguous: bool = False
    strays: tuple[str, ...] = ()
    stray_rows: int = 0


class _Cells:
    """One column's cells, each view of them worked out at most once."""

    def __init__(self, cells: Any) -> None:
        self.cells = cells
        self.is_stamps = not isinstance(cells, np.ndarray) and pa.types.is_timestamp(cells.type)

    @cached_property
    def texts(self) -> Distinct:
        return texts(self.cells)

    @cached_property
    def folded(self) -> Distinct:
        return folded(self.texts)

    @cached_property
    def plain(self) -> Floats | None:
        if isinstance(self.cells, np.ndarray):
            return self.cells
        return None if self.is_stamps else numbers.plain_numbers(self.cells)

    def may_be(self, kind: str) -> bool:
        """Try a few values, so that a million texts are not put through every parser."""
        values = self.folded.values
        few = values.take(np.arange(0, len(values), max(1, len(values) // _SAMPLE)))
        return any(np.isnan(_PARSERS[kind](few, style)).mean() <= 0.5 for style in _STYLES[kind])

    def parse(self, kind: str, prefer: str | None = None, *, only: bool = False) -> _Parsed:
        """Read in the style that fits the most rows; on a tie, or if `only`, in `prefer`."""
        if kind == "date" and self.is_stamps:
            return _Parsed(dates.timestamp_days(self.cells))
        if kind == "number" and self.plain is not None and not self._may_be_grouped(prefer):
            return _Parsed(self.plain)
        distinct = self.folded
        if kind == "date" and prefer is None and _all_match(distinct.values, r"^\d+\."):
            prefer = "dmy"  # Nobody writes the month first with dots.
        styles = sorted(_STYLES[kind], key=lambda style: style != prefer)[: 1 if only else 2]
        read = {style: _PARSERS[kind](distinct.values, style) for style in styles}
        counts = distinct.counts()
        dashes = pc.match_substring_regex(distinct.values, r"^[-–—.]+$")
        counts[dashes.to_numpy(zero_copy_only=False)] = 0
        failed = {style: counts[np.isnan(values)].sum() for style, values in read.items()}
        best = min(styles, key=failed.__getitem__)
        differ = not np.array_equal(read[styles[0]], read[styles[-1]], equal_nan=True)
        # A spreadsheet may have respelled some cells of a column and not others.
        values = np.where(
            np.isnan(read[best]), np.fmax(*(read[s] for s in (styles[0], styles[-1]))), read[best]
        )
        stray = np.isnan(values) & (counts > 0)
        return _Parsed(
            distinct.spread(values),
            best if differ or only else None,
            ambiguous=differ and failed[styles[0]] == failed[styles[-1]],
            strays=tuple(distinct.values.filter(stray)[:6].to_pylist()),
            stray_rows=int(counts[stray].sum()),
        )

    def _may_be_grouped(self, prefer: str | None) -> bool:
        """Tell whether 1.234 is to be tried as a thousand and more."""
        return prefer == "comma" and not isinstance(self.cells, np.ndarray)


def _all_match(values: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(values, pattern)).as_py())


def read_pool(
    table: Columns, kinds: Mapping[Any, str] | None
) -> list[tuple[Column, Values | None]]:
    """Decide each column's kind, unless `kinds` names it, and read its values."""
    given = {str(name).strip(): kind for name, kind in (kinds or {}).items()}
    for name, kind in given.items():
        if name not in table.names:
            raise unknown_name("column", name, table.names)
        if kind not in KINDS:
            raise unknown_name("kind of column", kind, KINDS)
    if table.bare and not given and not isinstance(table["text"], np.ndarray):
        return [(Column("text", "text", "a list of texts"), texts(table["text"]))]

    def read(name: str, styles: Mapping[str, str]) -> tuple[Column, Values | None]:
        cells = _Cells(table[name])
        if name in given:
            return _as_given(name, cells, given[name], styles)
        return _decide(name, cells, styles)

    found = {name: read(name, {}) for name in table.names}
    # What one column leaves open, such as 1.234 or 01/02/2024, the others may settle.
    styles = {}
    for kind in _STYLES:
        sure = [
            c.style for c, _ in found.values() if c.kind == kind and c.style and not _is_open(c)
        ]
        if sure:
            styles[kind] = Counter(sure).most_common(1)[0][0]
    for name, (column, _) in found.items():
        plain = column.kind == "number" and column.style is None and styles.get("number") == "comma"
        if column.kind in styles and (plain or _is_open(column)):
            found[name] = read(name, styles)
    _keep_only_text(found, table, given)
    return list(found.values())


def _is_open(column: Column) -> bool:
    return "could also be" in column.reason


def _keep_only_text(
    found: dict[str, tuple[Column, Values | None]], table: Columns, given: Mapping[str, str]
) -> None:
    """Take back single words that all differ, if the table has no other words to go by."""
    kept = {column.kind for column, _ in found.values()} - {"ignore"}
    if kept & {"text", "category"}:
        return
    for name, (column, _) in found.items():
        if column.reason == _ID_REASON and name not in given and not _ID_NAME.search(name):
            distinct = texts(table[name])
            letters = pc.match_substring_regex(distinct.values, r"^\pL\D*$" if kept else r"\pL")
            if pc.mean(letters).as_py() > 0.5:
                found[name] = Column(name, "text", "the table's only text"), distinct
                return


def _as_given(
    name: str, cells: _Cells, given: str, styles: Mapping[str, str]
) -> tuple[Column, Values | None]:
    kind, _, style = given.partition(":")
    if kind == "ignore":
        return Column(name, kind, "left out, as asked"), None
    if kind not in _STYLES:
        values = cells.texts if kind == "text" else categories(cells.folded)
        return Column(name, kind, "as asked"), values
    parsed = cells.parse(kind, style or styles.get(kind), only=bool(style))
    if parsed.strays and np.isnan(parsed.values).all():
        raise InputError(f"Column {name!r} holds no {kind}s: {examples(parsed.strays)}.")
    return _measured(name, kind, parsed, "as asked", styles), parsed.values


def _measured(
    name: str, kind: str, parsed: _Parsed, reason: str, styles: Mapping[str, str]
) -> Column:
    if parsed.style:
        reason += f", {_STYLE_WORDS[parsed.style]}"
    if parsed.ambiguous and kind not in styles:
        other = next(style for style in _STYLES[kind] if style != parsed.style)
        reason += f" (could also be {_STYLE_WORDS[other]}: the kind {kind}:{other})"
    if gaps := int(np.isnan(parsed.values).sum()):
        reason += f"; {gaps:,} gap(s)"
    if parsed.strays:
        reason += f", counting {examples(parsed.strays, most=3)}"
    style = parsed.style or styles.get(kind)
    return Column(name, kind, reason, style=style, lenient=bool(parsed.strays))


def _decide(name: str, cells: _Cells, styles: Mapping[str, str]) -> tuple[Column, Values | None]:
    if cells.is_stamps:
        return _decide_measured(name, "date", cells, cells.parse("date"), styles)
    for kind in _STYLES:
        if cells.plain is not None or (len(cells.folded.values) and cells.may_be(kind)):
            parsed = cells.parse(kind, styles.get(kind))
            read = parsed.values[~np.isnan(parsed.values)] if parsed.strays else parsed.values
            # A few words among many numbers are gaps; among a few numbers, all are categories.
            few_words = len(parsed.strays) <= 3 or 20 * parsed.stray_rows <= len(read)
            if not parsed.strays or (few_words and len(np.unique(read)) >= 10):
                return _decide_measured(name, kind, cells, parsed, styles)
    return _decide_worded(name, cells)


def _decide_measured(
    name: str, kind: str, cells: _Cells, parsed: _Parsed, styles: Mapping[str, str]
) -> tuple[Column, Values | None]:
    values = np.ascontiguousarray(parsed.values)
    gaps = np.isnan(values)
    present = values[~gaps] if gaps.any() else values
    if not len(present):
        return Column(name, "ignore", "left out: empty"), None
    low, high = float(present.min()), float(present.max())
    if low == high and len(present) == len(values):
        return Column(name, "ignore", "left out: the same in every row"), None
    if (
        kind == "number"
        and np.isfinite(high - low)
        and _whole(present[:_SAMPLE])
        and _whole(present)
    ):
        if low >= 1900_01_01 and high <= 2099_12_31 and not _ID_NAME.search(name):
            as_dates = cells.parse("date")
            if not as_dates.strays:
                return _measured(name, "date", as_dates, "dates", styles), as_dates.values
        if _ID_NAME.search(name) or _CODE_NAME.search(name):
            return _decide_codes(name, categories(cells.folded))
        if _counts_rows(present, high - low + 1):
            return Column(name, "ignore", _ID_REASON), None
    return _measured(
        name, kind, _Parsed(**{**vars(parsed), "values": values}), f"{kind}s", styles
    ), parsed.values


def _whole(values: Floats) -> bool:
    return bool((values == np.round(values)).all())


def _counts_rows(values: Floats, span: float) -> bool:
    """Tell whether whole numbers avoid each other more than measurements would by chance."""
    # Spread evenly and independently, this many pairs would be equal; unevenly, more.
    expected_ties = len(values) ** 2 / (2 * span)
    if expected_ties < 10 or span < len(values):
        return False
    return len(np.unique(values)) == len(values)


def _decide_codes(name: str, distinct: Distinct) -> tuple[Column, Values | None]:
    counts = distinct.counts()
    if counts.max() == 1 and (counts.sum() >= 10 or _ID_NAME.search(name)):
        return Column(name, "ignore", _ID_REASON), None
    if counts.sum() >= 10 and (counts == 1).sum() > 0.9 * counts.sum():
        return Column(name, "ignore", "left out: nearly every value differs, like an id"), None
    reason = f"{len(counts):,} value(s)"
    if gaps := len(distinct.codes) - int(counts.sum()):
        reason += f"; {gaps:,} gap(s)"
    return Column(name, "category", reason), distinct


def _decide_worded(name: str, cells: _Cells) -> tuple[Column, Values | None]:
    values, counts = cells.folded.values, cells.folded.counts()
    if not len(values):
        return Column(name, "ignore", "left out: empty"), None
    if counts[0] == len(cells.folded.codes):
        return Column(name, "ignore", "left out: the same in every row"), None
    few = values.take(np.arange(0, len(values), max(1, len(values) // _SAMPLE)))
    # Chinese, Japanese and Thai put no blanks between words, which have about two characters.
    word = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{1,2}|\S*\pL\S*"
    words = pc.mean(pc.count_substring_regex(as_text(few), word)).as_py()
    names_groups = len(values) <= 100 and 2 * len(values) <= counts.sum() and words < 6
    if words >= 2.5 and not names_groups and not _ID_NAME.search(name):
        return Column(name, "text", f"prose, about {words:.0f} words a row"), cells.texts
    return _decide_codes(name, categories(cells.folded))


def read_values(column: Column, cells: Any) -> Values:
    """Read the cells of new rows as the pool's `column` was read."""
    source = _Cells(cells)
    if column.kind == "text":
        return source.texts
    if column.kind == "category":
        return categories(source.folded)
    parsed = source.parse(column.kind, column.style)
    if parsed.strays and not column.lenient:
        raise InputError(
            f"Column {column.name!r} holds {column.kind}s in the pool, but the new rows have "
            f"{examples(parsed.strays)}. Correct those cells, or leave them blank."
        )
    return parsed.values
