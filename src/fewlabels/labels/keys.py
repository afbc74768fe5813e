"""What the spellings of one label have in common, however they were typed or saved."""

import re
import unicodedata
from datetime import date, timedelta
from functools import lru_cache

NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_PART = rf"(?:\d{{4}}|\d\d?|{_MONTH})"
_DATE = re.compile(
    rf"(?:[a-z]+day, )?({_PART}(?:(?:[-/., ]+|(?<=[a-z])|(?=[a-z])){_PART}){{1,2}})\.?"
    r"(?:[t ,]+(\d\d?):(\d\d)[\d:. apmzutc+-]*)?"
)
_TRUTHS = dict.fromkeys(("wahr", "vrai", "verdadero", "vero", "waar"), "true") | dict.fromkeys(
    ("falsch", "faux", "falso", "onwaar"), "false"
)
_SERIAL_START = date(1899, 12, 30)


def tidy(text: str) -> str:
    """Drop the differences that nobody means: letter case, blanks, the coding of accents."""
    text = unicodedata.normalize("NFKC", text).replace("\u200b", "").replace("\ufeff", "")
    text = " ".join(text.casefold().split())
    return _TRUTHS.get(text, text)


@lru_cache(maxsize=1 << 16)
def date_parts(text: str) -> tuple[int, ...]:
    """List the day, month and short year of what looks like a date, in no telling order.

    >>> date_parts("2024-03-01") == date_parts("1-Mar-24")
    True
    """
    match = _DATE.fullmatch(text.lower().strip()) if len(text) < 60 else None
    if match is None or NUMBER.fullmatch(text.replace(",", ".")):
        return ()
    parts = re.findall(rf"\d+|{_MONTH}", match[1])
    return tuple(sorted(int(p) % 100 if p.isdigit() else _MONTHS.index(p[:3]) + 1 for p in parts))


def same_date(saved: str, original: str) -> bool:
    """Also true where a spreadsheet took 1-2 or MARCH1 for a date, and gave it a year."""
    if re.fullmatch(r"\d{5}(?:[.,]\d+)?", saved):
        saved = str(_SERIAL_START + timedelta(int(saved[:5])))
    now, before = date_parts(saved), date_parts(original)
    if not now or not before:
        return False
    return all(now.count(part) >= before.count(part) for part in before)


def class_key(label: object) -> str:
    """What the spellings of one class have in common."""
    text = re.sub(r"(?<=[^\W_])(?:_|(?<=\D)-(?=\D))(?=[^\W_])", " ", tidy(str(label)))
    # A spreadsheet or pandas respells whole numbers: 01, +1 and 1.0 come back as 1.
    return re.sub(r"^(?:\+|(-))?0*(\d+)(?:[.,]0{1,2})?$", r"\1\2", text)
