"""Taking the unit off a typed number."""

import re
import unicodedata

_BASE = r"g|m|l|s|h|wh?|v|a|hz|pa|j|n|b|t|cal|mol|eq|i?u|bar|gy|sv|ω|ohms?"
_OTHER = (
    r"°[cf]?|[cfkdyx%‰$€£]|pp[mbt]|lbs?|oz|ft|in|mi|yd|gal|mph|[rb]pm|psi|atm|mmhg|secs?|mins?"
    r"|hrs?|yrs?|pcs|pts?|(?:second|minute|hour|day|week|month|year)s?"
)
_ONE = rf"(?:[pnμumcdhkgt]?(?:{_BASE})|{_OTHER})(?:\^?-?[123])?"
_UNIT = re.compile(rf"(?:{_ONE}|(?=/))(?: ?[/·] ?(?:100 ?)?{_ONE})*")
_WITH_TAIL = re.compile(r"(\D*\d[\d.,'’ ]*?(?:e[+-]?\d+)?[-)]?)( ?)([^\d\s.,'’()+-].{0,30})", re.I)
# Any other word after a number is what it counts, unless it changes the number or makes a date.
_NO_UNIT = re.compile(
    r"(?:hundred|thousand|[mb]illi|trilli|dozen|lakh|crore|grand|tsd|tausend|mio|mln|mil$|mille"
    r"|mrd|bil$|plus|max|ish|approx|about|maybe|more|less|half|quarter|third).*"
    r"|(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])"
    r"(?:r?uary?|ch|z|il|[eyi]|ust|t?|t?ember|ober)"
)
_MEGA = re.compile(r"M(?i:wh?|v|j|pa|ω|ohms?)\b")
_SAME = {
    "usd": "$",
    "us$": "$",
    "eur": "€",
    "euro": "€",
    "gbp": "£",
    "kr.": "kr",
    "percent": "%",
    "hr": "h",
    "hour": "h",
    "sec": "s",
    "second": "s",
    "minute": "min",
    "yr": "year",
}


def split_unit(text: str) -> tuple[str, str]:
    """A text's number and the plain unit after it. What is no unit stays with the number.

    >>> [split_unit(text) for text in ("3,5 mg/L", "2 Hours", "1e5", "5k")]
    [('3,5', 'mg/l'), ('2', 'h'), ('1e5', ''), ('5k', '')]
    """
    # Normalising would make 103 of 10³.
    text = re.sub(r"(?<=\d)(?=[⁰¹²³⁴-⁹])", "^", text).replace("º", "°")
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    if (found := _WITH_TAIL.fullmatch(text)) and _is_unit(*found.groups()):
        return found[1].lower(), plain_unit(found[3])
    return text.lower(), ""


def plain_unit(unit: str) -> str:
    """What the spellings of one unit have in common. Case counts only to tell MW from mW."""
    plain = re.sub(r"(?<=[a-z]{2})s$|[ ^]", "", unit.lower()).replace("μ", "u")
    return plain[:2].upper() + plain[2:] if _MEGA.match(unit) else _SAME.get(plain, plain)


def _is_unit(number: str, blank: str, tail: str) -> bool:
    is_money = bool(re.search(r"[^\d\s.,'’()+−e-]", number))
    if (
        tail == "k"
        or (tail in ("K", "M", "B") and not blank)
        or (is_money and not tail.startswith("/"))
    ):
        return False  # 5k and $2m are thousands and millions.
    if _UNIT.fullmatch(tail := tail.lower()):
        return True
    return bool(blank) and len(tail) > 2 and tail.isalpha() and not _NO_UNIT.fullmatch(tail)
