"""Labels as files spell them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

import numpy as np

from fewlabels.arrays import Ints
from fewlabels.stream.rows import Labels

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


def coded(codes: Ints, names: Sequence[str | None]) -> Labels:
    """Labels from positions in `names`. The code -1 and the name None both mean no label."""
    places = np.array([-1 if name is None else place for place, name in enumerate(names)] + [-1])
    return Labels(places[codes], names)


class Spellings:
    """Stands in for a list of names, and gives each in the letter case first asked for.

    Only the labels that are bought are asked for, so the others neither count nor take up memory.
    """

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._first = {name.casefold(): name for name in known}
        self._names: Sequence[str] = ()

    def of(self, name: str) -> str:
        return self._first.setdefault(name.casefold(), name)

    def over(self, labels: Labels) -> Labels:
        """The same labels, respelled, until the next call."""
        self._names = labels.values
        return Labels(labels.keys, self)

    def __getitem__(self, code: int) -> str:
        return self.of(self._names[code])
