"""Bring a column to a form that is the same whether pandas typed it or it was read as text."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels._arrays import Bools, Floats, Ints

# These include all that pandas reads as missing, in any letter case.
_GAPS = [
    *("", "?", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "<na>", "\\n"),
    *("#n/a", "#n/a n/a", "#na", "#value!", "#div/0!", "#num!", "#ref!", "#null!"),
    *("1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan"),
]


@dataclass(frozen=True)
class Distinct:
    """A column as its distinct values, in order of appearance, and each row's position in them.

    A gap has the code -1.
    """

    values: pa.Array
    codes: Ints

    def counts(self) -> Ints:
        """Count the rows of each value."""
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def spread(self, per_value: Any, gap: float = np.nan) -> Any:
        """Give each row the entry of its value."""
        return np.append(per_value, gap)[self.codes]


def _spelled(cells: Any) -> pa.Array:
    """Spell an Arrow or NumPy column as Arrow text; a missing value is null."""
    if isinstance(cells, np.ndarray):
        cells = pa.array(cells, from_pandas=True)
    text = cells.cast(pa.large_string())
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def _encode(text: pa.Array) -> Distinct:
    encoded = text.dictionary_encode()
    return Distinct(encoded.dictionary, encoded.indices.fill_null(-1).to_numpy())


def _merge(distinct: Distinct, spellings: pa.Array) -> Distinct:
    """Join the values that are now spelled alike."""
    merged = _encode(spellings)
    return Distinct(merged.values, distinct.spread(merged.codes, -1).astype(np.int32))


def are_gaps(values: Any) -> Any:
    """Tell which texts say that a value is missing."""
    return pc.is_in(pc.ascii_lower(values), pa.array(_GAPS, values.type))


def texts(cells: Any) -> Distinct:
    """Find the distinct texts, without the blanks around them."""
    distinct = _encode(_spelled(cells))
    trimmed = pc.utf8_trim_whitespace(pc.utf8_normalize(distinct.values, "NFC"))
    return _merge(distinct, pc.if_else(are_gaps(trimmed), None, trimmed))


def folded(distinct: Distinct) -> Distinct:
    """Join the texts that differ only in letter case, inner blanks or the coding of accents."""
    values = pc.utf8_lower(pc.utf8_normalize(distinct.values, "NFKC"))
    return _merge(distinct, pc.replace_substring_regex(values, r"\s\s+|[\t\n]", " "))


def categories(distinct: Distinct) -> Distinct:
    """Also join the spellings of one number, such as 7, 07 and 7.0, among folded texts."""
    values = pc.replace_substring_regex(distinct.values, r"^(-?)\+?0*(\d+)(?:\.0*)?$", r"\1\2")
    return _merge(distinct, pc.replace_substring_regex(values, r"^(-?\d+\.\d*[1-9])0+$", r"\1"))


def without_stops(values: pa.Array) -> pa.Array:
    """Take the full stops off the texts' ends."""
    return pc.utf8_rtrim(values, ".")


def matches(values: pa.Array, pattern: str) -> Bools:
    """Tell which texts hold the regular expression."""
    return pc.match_substring_regex(values, pattern).to_numpy(zero_copy_only=False)


def spaced_sample(values: pa.Array) -> pa.Array:
    """Take a thousand values or so, from all over."""
    return values.take(np.arange(0, len(values), max(1, len(values) // 1_000)))


def floats(numbers: pa.Array) -> Floats:
    """Convert plainly written numbers; null becomes NaN."""
    return numbers.cast(pa.float64()).to_numpy(zero_copy_only=False)
