"""Telling the words for a missing label from classes."""

import re
from collections.abc import Iterable

from fewlabels.errors import InputError

# These three are matched against text in lower case.
SPREADSHEET_ERROR = re.compile(r"#(?:n/a|name\?|value!|ref!|div/0!|num!|null!|##+)")
GAP = re.compile(rf"|\?|-?nan|null|<na>|\\n|{SPREADSHEET_ERROR.pattern}")
GAPS_OR_CLASSES = ("na", "n/a")
_WHOLE = re.compile(r"\+?(-?\d+)(?:[.,]0)?")
_NO_WORD = re.compile(r"[-+.,\d]+|true|false")


def spelled(cell: object) -> str | None:
    """A cell as a class's name, or None where it is blank.

    >>> [spelled(cell) for cell in (" Spam ", "+1", 1.0, "007", "None", "?", float("nan"))]
    ['Spam', '1', '1', '007', 'None', None, None]
    """
    text = "" if cell is None or cell != cell else str(cell).strip()
    if whole := _WHOLE.fullmatch(text):
        return whole[1]
    return None if text in ("", "?") else text


class Gaps:
    """Tells the words for a missing label from classes. A `declared` class is never a gap.

    NA is a gap among numbers. Among words it may be North America, so unless the classes are
    declared it is refused, however far apart in the stream the two turn up.

    >>> Gaps().names(["1", "NA", "null"]), Gaps(["EU", "NA"]).names(["NA", "#N/A", "None"])
    (['1', None, None], ['NA', None, 'None'])
    """

    def __init__(self, declared: Iterable[str] = (), met: Iterable[str] = ()) -> None:
        self.declared = list(declared)
        self._classes = {name.casefold() for name in self.declared}
        self._unsure: str | None = None
        self._word: str | None = None
        self.names(met)

    @property
    def met(self) -> list[str]:
        """The labels that bear on what NA means."""
        return [name for name in (self._unsure, self._word) if name]

    def names(self, cells: Iterable[object]) -> list[str | None]:
        names = [self._name(spelled(cell)) for cell in cells]
        if self._unsure and self._word and not self.declared:
            raise InputError(
                f"Beside {self._word!r}, the label {self._unsure!r} may be a class or a missing "
                "label. List the classes with --classes, with it or without it."
            )
        return names

    def _name(self, name: str | None) -> str | None:
        if name is None or (key := name.casefold()) in self._classes:
            return name
        if key in GAPS_OR_CLASSES:
            self._unsure = name
            return None
        if GAP.fullmatch(key):
            return None
        if not self._word and not _NO_WORD.fullmatch(key):
            self._word = name
        return name
