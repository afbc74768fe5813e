"""Read one column as numbers or dates, settling its spelling from all of its cells."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels._arrays import Floats
from fewlabels.features.columns import dates, numbers
from fewlabels.features.columns.cells import Distinct, folded, matches, spaced_sample, texts
from fewlabels.features.columns.summary import Summary, summarize

STYLES = {"number": numbers.STYLES, "date": dates.STYLES}
STYLE_WORDS = {
    "point": "with a decimal point",
    "comma": "with a decimal comma",
    "mdy": "month first",
    "dmy": "day first",
}
_PARSERS = {"number": numbers.parse_numbers, "date": dates.parse_dates}


@dataclass(frozen=True)
class Parsed:
    """Numbers or days, with NaN for gaps.

    `style` is `None` where it makes no difference, and `ambiguous` says that the other style fits
    as well. `strays` are the first few texts that could not be read, and fill `stray_rows` rows.
    """

    values: Floats
    style: str | None = None
    ambiguous: bool = False
    strays: tuple[str, ...] = ()
    stray_rows: int = 0

    @cached_property
    def summary(self) -> Summary:
        return summarize(self.values)


class Cells:
    """One column's cells, each view of them worked out at most once."""

    def __init__(self, cells: Any) -> None:
        self._cells = cells
        self.are_typed = isinstance(cells, np.ndarray)
        self.are_stamps = not self.are_typed and pa.types.is_timestamp(cells.type)

    @cached_property
    def texts(self) -> Distinct:
        return texts(self._cells)

    @cached_property
    def folded(self) -> Distinct:
        return folded(self.texts)

    @cached_property
    def _plain(self) -> Floats | None:
        if self.are_typed:
            return self._cells
        return None if self.are_stamps else numbers.plain_numbers(self._cells)

    @cached_property
    def _with_commas(self) -> Floats | None:
        if self.are_stamps or self._plain is not None:
            return None
        return numbers.comma_numbers(self._cells)

    def may_be(self, kind: str) -> bool:
        """Try a few values, so that a million texts are not put through every parser."""
        if self.are_stamps or self._plain is not None or self._with_commas is not None:
            return kind == ("date" if self.are_stamps else "number")
        few = spaced_sample(self.folded.values)
        failures = map(np.isnan, _PARSERS[kind](few).values())
        return len(few) > 0 and any(failed.mean() <= 0.5 for failed in failures)

    def parse(
        self, kind: str, prefer: str | None = None, *, only: bool = False, settled: bool = False
    ) -> Parsed:
        """Read in the style that fits the most rows; on a tie, or if `only`, in `prefer`.

        Nobody puts the month first with dots, unless `settled` says that these cells do.
        """
        if kind == "date" and self.are_stamps:
            return Parsed(dates.timestamp_days(self._cells))
        # Where decimals follow a comma, a plain 1.234 may be a thousand and more.
        if kind == "number" and (self.are_typed or prefer != "comma") and self._plain is not None:
            return Parsed(self._plain)
        if kind == "number" and not (only and prefer == "point") and self._with_commas is not None:
            return Parsed(self._with_commas, "comma")
        spellings, counts = self.folded.values, self.folded.counts()
        dotted = kind == "date" and matches(spellings, r"^\d\d?\.").all()
        prefer = "dmy" if dotted and not (only or (settled and prefer)) else prefer
        first, second = sorted(STYLES[kind], key=lambda style: style != prefer)
        readings = _PARSERS[kind](spellings)
        values, others = readings[first], readings[first if only else second]
        counts[matches(spellings, r"^[-–—.]+$")] = 0
        lead = counts[np.isnan(others)].sum() - counts[np.isnan(values)].sum()
        if lead < 0:
            first, values, others = second, others, values
        differ = not np.array_equal(values, others, equal_nan=True)
        # A spreadsheet may have respelled some cells of a column and not others.
        values = np.where(np.isnan(values), others, values)
        if kind == "date":
            values = np.where(np.isnan(values), dates.serial_days(spellings), values)
        stray = np.isnan(values) & (counts > 0)
        return Parsed(
            self.folded.spread(values),
            first if differ or only else None,
            ambiguous=differ and lead == 0 and not dotted,
            strays=tuple(pc.filter(spellings, stray)[:6].to_pylist()),
            stray_rows=int(counts[stray].sum()),
        )
