"""Telling the words for a missing label from classes."""

import re

# These three are matched against text in lower case.
SPREADSHEET_ERROR = re.compile(r"#(?:n/a|name\?|value!|ref!|div/0!|num!|null!|##+)")
GAP = re.compile(rf"|\?|-?nan|null|<na>|\\n|{SPREADSHEET_ERROR.pattern}")
GAPS_OR_CLASSES = ("na", "n/a")
_WHOLE = re.compile(r"\+?(-?\d+)(?:[.,]0)?")


def spelled(cell: object) -> str | None:
    """A cell as a class's name, or None where it is blank.

    >>> [spelled(cell) for cell in (" Spam ", "+1", 1.0, "007", "None", "?", float("nan"))]
    ['Spam', '1', '1', '007', 'None', None, None]
    """
    text = "" if cell is None or cell != cell else str(cell).strip()
    if whole := _WHOLE.fullmatch(text):
        return whole[1]
    return None if text in ("", "?") else text
