"""Read numbers as people write them: 1,234.5 or 1.234,5, with a currency or a per cent sign.

pandas and Arrow must be told the marks, and take no currency or accountant's minus.
"""

import pyarrow as pa
import pyarrow.compute as pc

from fewlabels._arrays import Floats

CURRENCY = r"(?:[a-z]{0,2}\p{Sc}|usd|eur|gbp|chf|jpy|cad|aud|inr|sek|nok|dkk|pln|kr\.?|zł)"
_SIGNS = rf"^([-+(]?) ?{CURRENCY} ?| ?(?:{CURRENCY}|%)(\)?)$"


def by_decimal_mark(values: pa.Array) -> dict[str, Floats]:
    """Read lower-case texts with each decimal mark; NaN where one is no number.

    >>> by_decimal_mark(pa.array(["1.234,5 €", "(3)", "12%", "many"]))["comma"].tolist()
    [1234.5, -3.0, 12.0, nan]
    """
    text = pc.replace_substring(pc.utf8_ltrim(values, "'"), "−", "-")
    text = pc.replace_substring_regex(text, _SIGNS, r"\1\2")
    # Accountants write a negative amount as (3) or 3-.
    text = pc.replace_substring_regex(text, r"^\((.+)\)$|^(.+)-$", r"-\1\2")
    return {"point": _read(text, ".", ","), "comma": _read(text, ",", ".")}


def _pattern(decimal: str, thousands: str) -> str:
    # Groups of two are the Indian way: 12,34,567.
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{2,3}})*[{thousands} '’]\d{{3}}"
    digits = rf"(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return rf"^[+-]?(?:(?:{digits})(?:e[+-]?\d+)?|inf|infinity)$"


def _read(text: pa.Array, decimal: str, thousands: str) -> Floats:
    text = pc.if_else(pc.match_substring_regex(text, _pattern(decimal, thousands)), text, None)
    text = pc.replace_substring_regex(text, f"[{thousands} '’]", "")
    return pc.replace_substring(text, ",", ".").cast(pa.float64()).to_numpy(zero_copy_only=False)
