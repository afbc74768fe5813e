"""Read a column's cells as numbers, quickly where they are plain."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fewlabels._arrays import Floats
from fewlabels.features.columns.cells import are_gaps, floats
from fewlabels.labels.numerals import by_decimal_mark

STYLES = ("point", "comma")
"""The decimal marks."""

_MEASURE = (
    r"(?P<digit>\d) ?(?P<unit>[kcm]?(?:g|m|l|wh?|v|hz|pa)[23]?|km/h|mph|°[cf]?|lbs?|oz|ft|in|mi"
    r"|[kmgt]b|m?s|sec|mins?|h|hrs?|(?:hour|day|week|month|year)s?)$"
)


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

    >>> parse_numbers(pa.array(["1.234,5 kg", "3", "many"]))["comma"].tolist()
    [1234.5, 3.0, nan]
    """
    return by_decimal_mark(_without_measure(values))
