"""Keep text from running as a formula when a spreadsheet opens a CSV file."""

import pyarrow as pa
import pyarrow.compute as pc

# Apostrophes that are already there count too, so that `unguard` undoes `guard` exactly.
_FORMULA = r"^'*\s*[=+\-@]"
_HARMLESS = r"^'*\s*(?:[=@]|[+-]+|[+-][$€£]?[\d.,]+(?:[eE][+-]?\d+)?\s?[%$€£]?)\s*$"


def _risky(cells: pa.Array) -> pa.Array:
    risky = pc.match_substring_regex(cells, _FORMULA)
    if not pc.any(risky).as_py():
        return risky
    return pc.and_not(risky, pc.match_substring_regex(cells, _HARMLESS))


def guard(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before each cell that a spreadsheet would run.

    >>> guard(pa.array(["=1+1", "-1", "+"])).to_pylist()
    ["'=1+1", '-1', '+']
    """
    risky = _risky(cells)
    if not pc.any(risky).as_py():
        return cells
    return pc.if_else(risky, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def unguard(cells: pa.Array) -> pa.Array:
    """Take away the apostrophes that `guard` adds."""
    marked = pc.starts_with(cells, "'")
    if not pc.any(marked).as_py():
        return cells
    return pc.if_else(pc.and_(marked, _risky(cells)), pc.utf8_slice_codeunits(cells, 1), cells)
