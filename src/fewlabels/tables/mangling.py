"""Tell whether a cell is the one that we wrote, after a spreadsheet has opened and saved it."""

import re
import unicodedata
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache

_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")
_SWAP_MARKS = str.maketrans(".,", ",.")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_PART = rf"(?:\d{{4}}|\d\d?|{_MONTH})"
_DATE = re.compile(
    rf"(?:[a-z]+day, )?({_PART}(?:(?:[-/., ]+|(?<=[a-z])|(?=[a-z])){_PART}){{1,2}})\.?"
    r"(?:[t ,]+(\d\d?):(\d\d)[\d:. apmzutc+-]*)?"
)
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::\d\d)? ?([ap]m)?")
_TRUTHS = dict.fromkeys(("wahr", "vrai", "verdadero", "vero", "waar"), "true") | dict.fromkeys(
    ("falsch", "faux", "falso", "onwaar"), "false"
)
# UTF-8 that was read as cp1252: a lead byte, and then what is no ASCII either.
_MISREAD = re.compile(r"[Â-ô][^\0-\x7f]")
_EXCEL_DIGITS = 15
_SERIAL_START = date(1899, 12, 30)


def tidy(text: str) -> str:
    """Drop the differences that nobody means: letter case, blanks, the coding of accents."""
    text = unicodedata.normalize("NFKC", text).replace("\u200b", "").replace("\ufeff", "")
    text = " ".join(text.casefold().split())
    return _TRUTHS.get(text, text)


@lru_cache(maxsize=1 << 16)
def number_ranges(text: str) -> tuple[tuple[Decimal, Decimal], ...]:
    """List what a cell may stand for: each value, and how far it may have been rounded.

    >>> [(float(value), float(slack)) for value, slack in number_ranges("1,234")]
    [(1234.0, 0.5), (1.234, 0.0005)]
    """
    bare = re.sub(r"[\s'’$€£¥]", "", text.lower().replace("−", "-"))
    scales = (1, 100) if bare.endswith("%") else (1,)
    bare = re.sub(r"^\((.*)\)$|^(.+)-$", r"-\1\2", bare.removesuffix("%"))
    ranges = []
    for spelled in dict.fromkeys((bare, bare.translate(_SWAP_MARKS))):
        plain = spelled.replace(",", "") if _GROUPED.fullmatch(spelled) else spelled
        if len(plain) < 400 and _NUMBER.fullmatch(plain):
            value = Decimal(plain)
            slack = Decimal(5).scaleb(int(value.as_tuple().exponent) - 1)
            slack = max(slack, Decimal(1).scaleb(value.adjusted() + 1 - _EXCEL_DIGITS))
            ranges += [(value / scale, slack / scale) for scale in scales]
    return tuple(ranges)


@lru_cache(maxsize=1 << 16)
def date_parts(text: str) -> tuple[int, ...]:
    """List the day, month and short year of what looks like a date, in no telling order.

    >>> date_parts("2024-03-01") == date_parts("1-Mar-24")
    True
    """
    match = _DATE.fullmatch(text.lower().strip()) if len(text) < 60 else None
    if match is None or _NUMBER.fullmatch(text.replace(",", ".")):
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


def _same_clock(saved: str, original: str) -> bool:
    now, before = _CLOCK.fullmatch(saved), _CLOCK.fullmatch(original)
    if now is None or before is None:
        return False
    return (int(now[1]) - int(before[1])) % 12 == 0 and now[2] == before[2]


def _ascii_words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text)


def survives_as(original: str, saved: str) -> bool:
    """Tell whether saving can have turned `original` into `saved`.

    >>> survives_as("007", "7"), survives_as("0.12345", "0,123"), survives_as("7", "8")
    (True, True, False)
    """
    if original == saved:
        return True
    before, now = tidy(original).lstrip("'"), tidy(saved).lstrip("'")
    if before == now or same_date(now, before) or _same_clock(now, before):
        return True
    if numbers := number_ranges(before):
        return any(
            abs(value - shown) <= slack
            for value, _ in numbers
            for shown, slack in number_ranges(now)
        )
    if now.startswith("#") and before.startswith(("=", "+", "-", "@")):
        return True  # It was run as a formula after all.
    if original.isascii():
        return False
    # Another encoding turns the characters beyond ASCII into question marks or rubbish.
    rest = [_ascii_words(re.sub(r"[^\0-\x7f]", " ", text).lower()) for text in (original, saved)]
    garbled = "?" in saved or "\ufffd" in saved or bool(_MISREAD.search(saved))
    return rest[0] == rest[1] and garbled and (bool(rest[0]) or _recoded(original, saved))


def _recoded(original: str, saved: str) -> bool:
    lost = not saved.strip("?\ufffd ")
    return lost or saved == original.encode().decode("cp1252", errors="replace")


def class_key(label: object) -> str:
    """What the spellings of one class have in common."""
    text = re.sub(r"(?<=[^\W_])(?:_|(?<=\D)-(?=\D))(?=[^\W_])", " ", tidy(str(label)))
    # A spreadsheet or pandas respells whole numbers: 01, +1 and 1.0 come back as 1.
    return re.sub(r"^(?:\+|(-))?0*(\d+)(?:[.,]0{1,2})?$", r"\1\2", text)
