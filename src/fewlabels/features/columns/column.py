"""What is known of one column."""

from dataclasses import dataclass, field
from typing import Any

from fewlabels._arrays import Floats
from fewlabels.features.columns.cells import Distinct


@dataclass
class Column:
    """How one column of the users' rows is read.

    Attributes
    ----------
    name, kind, reason
        The kind is "number", "category", "date", "text", "picture", "vector" or "ignore"; the
        reason is for people.
    start, stop
        The column became `matrix[:, start:stop]`.
    style, style_given
        The decimal mark of numbers, or the order of day and month in dates; whether the user chose.
    lenient
        The pool had words among these numbers or dates, so in new rows too they count as gaps.
    whole, largest
        Whether the pool's numbers are whole, and their size. They settle a 1,234 in new rows.
    rising
        These dates only rise with the row order, so only their cycles are features.
    files
        For each appended file, its first row and the style in which it is read.
    encoding
        What the featurizer learnt from the pool, in plain values.
    """

    name: str
    kind: str
    reason: str
    start: int = 0
    stop: int = 0
    style: str | None = None
    style_given: bool = False
    lenient: bool = False
    whole: bool = False
    largest: float = 0.0
    rising: bool = False
    files: list[tuple[int, str | None]] = field(default_factory=list)
    encoding: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def blocks(self) -> list[tuple[int, int]]:
        """The `(start, stop)` of each vector that is compared whole, such as an embedding."""
        if self.kind not in ("text", "picture", "vector"):
            return []
        width = (self.stop - self.start) // self.encoding.get("blocks", 1) or 1
        return [(start, start + width) for start in range(self.start, self.stop, width)]


Values = Floats | Distinct
"""A column as read: numbers or days, with NaN for gaps; or its distinct categories or texts."""
