"""Read numbers as people write them: 1,234.5 or 1.234,5, with a currency or a per cent sign.

pandas and Arrow must be told the marks, and take no currency, unit or accountant's minus.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels._arrays import Floats
from fewlabels.features.columns.cells import are_gaps, floats

STYLES = ("point", "comma")
"""The decimal marks."""

_CURRENCY = r"(?:[a-z]{0,2}\p{Sc}|usd|eur|gbp|chf|jpy|cad|aud|inr|sek|nok|dkk|pln|kr\.?|zł)"
_UNITS = rf"^([-+(]?) ?{_CURRENCY} ?| ?(?:{_CURRENCY}|%)(\)?)$"
_MEASURE = (
    r"(?P<digit>\d) ?(?P<unit>[kcm]?(?:g|m|l|wh?|v|hz|pa)[23]?|km/h|mph|°[cf]?|lbs?|oz|ft|in|mi"
    r"|[kmgt]b|m?s|sec|mins?|h|hrs?|(?:hour|day|week|month|year)s?)$"
)


def _pattern(decimal: str, thousands: str) -> str:
    # Groups of two are the Indian way: 12,34,567.
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{2,3}})*[{thousands} '’]\d{{3}}"
    digits = rf"(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return rf"^[+-]?(?:(?:{digits})(?:e[+-]?\d+)?|inf|infinity)$"


def plain_numbers(cells: Any) -> Floats | None:
    """Convert Arrow text in which every cell is a gap or a number such as -1.5e3; else `None`."""

    def converted(part: Any, gaps: Any) -> Floats:
        return floats(pc.if_else(gaps, None, part) if pc.any(gaps).as_py() else part)

    try:
        # A failed cast is slow, so the first cells are tried alone.
        for part in (cells[:100], cells):
            try:
                values = converted(part, pc.equal(pc.binary_length(part), 0))
            except pa.ArrowInvalid:
                values = converted(part, are_gaps(part))
    except pa.ArrowInvalid:
        return None
    return values


def comma_numbers(cells: Any) -> Floats | None:
    """As `plain_numbers`, for a column in which a cell such as 1,25 shows the comma to be decimal.

    >>> comma_numbers(pa.array(["1,25", "1,250", "3"])).tolist()
    [1.25, 1.25, 3.0]
    """
    sure = pc.match_substring_regex(cells[:100], r"^-?\d+,(?:\d\d?|\d{4,})$")
    if not pc.any(sure).as_py() or pc.any(pc.match_substring(cells, ".")).as_py():
        return None
    return plain_numbers(pc.replace_substring(cells, ",", "."))


def _without_measure(values: pa.Array) -> pa.Array:
    """Take off a unit such as kg, if it is the only one in the column."""
    units = pc.extract_regex(values, _MEASURE).drop_null().field("unit").unique()
    return pc.replace_substring_regex(values, _MEASURE, r"\1") if len(units) == 1 else values


def parse_numbers(values: pa.Array) -> dict[str, Floats]:
    """Read lower-case texts with each decimal mark; NaN where one is no number.

    >>> parse_numbers(pa.array(["1.234,5 €", "(3)", "12%", "many"]))["comma"].tolist()
    [1234.5, -3.0, 12.0, nan]
    """
    text = pc.replace_substring(pc.utf8_ltrim(values, "'"), "−", "-")
    text = pc.replace_substring_regex(_without_measure(text), _UNITS, r"\1\2")
    # Accountants write a negative amount as (3) or 3-.
    text = pc.replace_substring_regex(text, r"^\((.+)\)$|^(.+)-$", r"-\1\2")
    return {"point": _read(text, ".", ","), "comma": _read(text, ",", ".")}


def _read(text: pa.Array, decimal: str, thousands: str) -> Floats:
    text = pc.if_else(pc.match_substring_regex(text, _pattern(decimal, thousands)), text, None)
    text = pc.replace_substring_regex(text, f"[{thousands} '’]", "")
    return floats(pc.replace_substring(text, ",", ".")).astype(np.float64)
