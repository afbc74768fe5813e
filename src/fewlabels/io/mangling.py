"""Tell whether a cell is the one that we wrote, after a spreadsheet has opened and saved it."""

import re
from decimal import Decimal
from functools import lru_cache

from fewlabels.labels.keys import NUMBER, same_date, tidy

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")
_DECIMALS = re.compile(r"[+-]?\d+[.,]\d{3,}")
_SWAP_MARKS = str.maketrans(".,", ",.")
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::\d\d)? ?([ap]m)?")
# UTF-8 that was read as cp1252: a lead byte, and then what is no ASCII either.
_MISREAD = re.compile(r"[Â-ô][^\0-\x7f]")
_EXCEL_DIGITS = 15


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
        if len(plain) < 400 and NUMBER.fullmatch(plain):
            value = Decimal(plain)
            slack = Decimal(5).scaleb(int(value.as_tuple().exponent) - 1)
            slack = max(slack, Decimal(1).scaleb(value.adjusted() + 1 - _EXCEL_DIGITS))
            ranges += [(value / scale, slack / scale) for scale in scales]
    return tuple(ranges)


def _same_clock(saved: str, original: str) -> bool:
    now, before = _CLOCK.fullmatch(saved), _CLOCK.fullmatch(original)
    if now is None or before is None:
        return False
    return (int(now[1]) - int(before[1])) % 12 == 0 and now[2] == before[2]


def _digits(text: str) -> str:
    return re.sub(r"^(-?)\+?0*", r"\1", re.sub(r"[.,]", "", text))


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
    if _DECIMALS.fullmatch(before) and _digits(before) == _digits(now):
        return True  # Where the comma is the decimal mark, the point was taken to part thousands.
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
