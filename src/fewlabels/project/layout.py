"""What each of the user's columns is for, and what it is called in the files that we write."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

OURS = ("row_id", "label", "source", "confidence")
VECTOR_PREFIX = "fewlabels:vector:"


@dataclass(frozen=True)
class Layout:
    """The stored columns in order, and those with a special use.

    Columns that came from a `.npy` file are stored like the others, and never shown.
    """

    columns: list[str]
    id: str | None = None
    label: str | None = None

    @cached_property
    def vectors(self) -> list[str]:
        return [name for name in self.columns if name.startswith(VECTOR_PREFIX)]

    @property
    def special(self) -> dict[str, str]:
        """The column that has each special use."""
        uses = {"id": self.id, "label": self.label}
        return {use: name for use, name in uses.items() if name is not None}

    @property
    def inputs(self) -> list[str]:
        """The columns that a model may learn from."""
        return [name for name in self.columns if name not in (self.id, self.label)]

    @property
    def shown(self) -> list[str]:
        """The columns that someone labelling a row sees."""
        return [name for name in self.written(self.columns) if name != self.label]

    def widened(self, columns: list[str]) -> "Layout":
        """The layout once an append has added columns."""
        return replace(self, columns=columns)

    def written(self, columns: Iterable[str], also: Collection[str] = ()) -> dict[str, str]:
        """The header of each column that goes into a file beside ours.

        A column that has one of our names, or one of `also`, gains `_original`. An id column called
        `row_id` is left out, as ours holds the same values.

        >>> Layout([]).written(["text", "Label"])
        {'text': 'text', 'Label': 'Label_original'}
        """
        columns = [name for name in columns if not name.startswith(VECTOR_PREFIX)]
        taken = {name.lower() for name in columns}
        headers = {}
        for name in columns:
            header = name
            if name.lower() in (*OURS, *also):
                while header.lower() in taken:
                    header += "_original"
                taken.add(header.lower())
            if not name == self.id == "row_id":
                headers[name] = header
        return headers

    def for_writing(self, frame: pd.DataFrame, also: Collection[str] = ()) -> pd.DataFrame:
        """The frame's columns under their `written` headers."""
        headers = self.written(frame.columns, also)
        return frame[list(headers)].rename(columns=headers)
