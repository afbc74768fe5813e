"""Labels as files spell them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from fewlabels._arrays import Ints
from fewlabels.labels.keys import class_key
from fewlabels.stream.rows import Labels


def coded(codes: Ints, names: Sequence[str | None]) -> Labels:
    """Labels from positions in `names`. The code -1 and the name None both mean no label."""
    places = np.array([-1 if name is None else place for place, name in enumerate(names)] + [-1])
    return Labels(places[codes], names)


class Spellings:
    """Stands in for a list of names, and gives each class in the spelling first asked for.

    Only the labels that are bought are asked for, so the others neither count nor take up memory.
    """

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known = set(known)
        self._first = {class_key(name): name for name in sorted(self._known)}
        self._names: Sequence[str] = ()

    def of(self, name: str) -> str:
        return name if name in self._known else self._first.setdefault(class_key(name), name)

    def over(self, labels: Labels) -> Labels:
        """The same labels, respelled, until the next call."""
        self._names = labels.values
        return Labels(labels.keys, self)

    def __getitem__(self, code: int) -> str:
        return self.of(self._names[code])
