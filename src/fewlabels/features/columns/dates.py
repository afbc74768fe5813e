"""Read dates and times in their many spellings, as days since 1970.

`pandas.to_datetime` takes one format a column or else guesses cell by cell, slowly and with no one
order of day and month, and it knows only English months.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels._arrays import Floats
from fewlabels.features.columns.cells import floats, matches

STYLES = ("mdy", "dmy")
"""The orders in which 01/02/2024 can be read."""

_YEAR_DAYS = 365.2425
# How each month starts in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = (
    "jan|ene|gen",
    "f[eé][bv]",
    "m[aä]r|mrz|mrt|maa",
    "a[pvb]r",
    "ma[yig]|mei",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|ao[uû]|ago",
    "se[pt]",
    "o[ckut]t",
    "nov",
    "d[eéi][cz]",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_NAME = r"(?P<name>\pL{3,10})\.?"
_MAY_BE_NAME = r"[^ -@]{3}"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<zone>\d\d):?(?P<zone_minute>\d\d)?)?"
)
_DATES = (
    r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)[.日]?",
    rf"(?P<first>\d\d?)[-/.] ?(?P<next>\d\d?)[-/.] ?{_YEAR}",
    rf"{_DAY}[-/ ]?(?:de |of )?{_NAME},?[-/ ]?(?:de )?{_YEAR}",
    rf"{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",
    rf"(?P<year>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
    r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
    r"(?P<month>\d\d?)[-/](?P<year>(?:19|20)\d\d)",
    rf"{_NAME}[- ]{_YEAR}",
)
_PATTERNS = [rf"^{_WEEKDAY}{date}(?:(?:t|,? | at ){_CLOCK})?$" for date in _DATES] + [f"^{_CLOCK}$"]


def parse_dates(values: pa.Array) -> dict[str, Floats]:
    """Read lower-case texts in each style; NaN where one is no date. Zones are moved to UTC.

    >>> parse_dates(pa.array(["1970-01-02 12:00", "3 jan 1970", "04/01/70"]))["dmy"].tolist()
    [1.5, 2.0, 3.0]
    """
    days = np.full((len(STYLES), len(values)), np.nan)
    left = np.flatnonzero(matches(values, r"\d\d"))
    values = values.take(left)
    for pattern in _PATTERNS:
        # Arrow compiles a pattern at every call, which takes long where it has a month's name.
        if not len(left) or (_NAME in pattern and not matches(values, _MAY_BE_NAME).any()):
            continue
        if (matched := matches(values, pattern)).any():
            found = pc.extract_regex(values.filter(matched), pattern)
            styles = STYLES if "<first>" in pattern else STYLES[:1]
            days[:, left[matched]] = [_days(found, style) for style in styles]
            values, left = values.filter(~matched), left[~matched]
    return dict(zip(STYLES, days, strict=True))


def _days(found: pa.StructArray, style: str) -> Floats:
    parts = {part.name: found.field(part.name) for part in found.type}

    def number(name: str, default: Any) -> Any:
        if name not in parts:
            return np.zeros(len(found)) + default
        values = floats(pc.if_else(pc.equal(parts[name], ""), None, parts[name]))
        return np.where(np.isnan(values), default, values)

    def equals(name: str, text: str) -> Any:
        return pc.equal(parts[name], text).to_numpy(zero_copy_only=False)

    year, month, day = number("year", 1970), number("month", 1), number("day", 1)
    year = year + np.select([year < 69, year < 100], [2000, 1900])
    if "first" in parts:
        month, day = (number("first", 0), number("next", 0))[:: 1 if style == "mdy" else -1]
    if "name" in parts:
        named = [matches(parts["name"], f"^(?:{start})") for start in _MONTHS]
        month = np.select(named, range(1, 13))
    months = ((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    start, end = (edge.astype("datetime64[D]").astype(np.int64) for edge in (months, months + 1))
    hour = number("hour", 0)
    hour = np.where(equals("half", ""), hour, hour % 12 + 12 * equals("half", "p"))
    zone = (number("zone", 0) * 60 + number("zone_minute", 0)) * np.where(
        equals("sign", "-"), -1, 1
    )
    seconds = (hour * 60 + number("minute", 0) - zone) * 60 + number("second", 0)
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start) & (hour <= 24)
    return np.where(valid, ((start + day - 1) * 86_400 + seconds) / 86_400, np.nan)


def serial_days(values: pa.Array) -> Floats:
    """Read a spreadsheet's day numbers, in which 25569 is 1 January 1970."""
    return floats(pc.if_else(matches(values, r"^\d{5}(?:\.\d+)?$"), values, None)) - 25_569


def timestamp_days(stamps: Any) -> Floats:
    """Convert Arrow timestamps to days since 1970."""
    per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[stamps.type.unit]
    ticks = stamps.cast(pa.int64()).cast(pa.float64(), safe=False)
    return ticks.to_numpy(zero_copy_only=False) / per_second / 86_400


def cycles(days: Floats, low: float, high: float, *, only: bool = False) -> list[float]:
    """The lengths of the cycles (year, week, day) that the dates go round, and differ in.

    If they are the `only` features, one round is too few: it would stand in for the time itself.
    """
    present = days[np.isfinite(days)]
    return [
        length
        for length in (_YEAR_DAYS, 7.0, 1.0)
        if high - low >= (1.9 if only else 0.9) * length
        and any(np.ptp(part % length) > 1e-6 for part in (present[:100], present))
    ]
