"""What each of the user's columns is for, and what it is called in the files that we write."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

OURS = ("row_id", "label", "source", "confidence")
ENDS = ("label_low", "label_high")
"""For a number, these stand in the place of `confidence`."""
MARK = "fewlabels_batch"
"""The last column of a batch. It names the project, and the moment of writing."""
VECTOR_PREFIX = "fewlabels:vector:"


def headers_beside(columns: Iterable[str], ours: Collection[str]) -> dict[str, str]:
    """The header of each of the user's columns: one that has a name of `ours` gains `_original`.

    >>> headers_beside(["text", "Label"], ["label"])
    {'text': 'text', 'Label': 'Label_original'}
    """
    headers = {name: name for name in columns}
    taken = {name.lower() for name in headers}
    for name in headers:
        if name.lower() in ours:
            while headers[name].lower() in taken:
                headers[name] += "_original"
            taken.add(headers[name].lower())
    return headers


@dataclass(frozen=True)
class Layout:
    """The stored columns in order, and those with a special use.

    Columns that came from a `.npy` file are stored like the others, and never shown. `mark` is
    the column that ties a file of rows to label to its project, or its stream. Tags may come
    in several `tag_columns`.
    """

    columns: list[str]
    id: str | None = None
    label: str | None = None
    guesses: Sequence[str] = ()
    confidences: Sequence[str] = ()
    id_is_picture: bool = False
    mark: str = MARK
    tag_columns: Sequence[str] = ()
    has_tags: bool = False

    @classmethod
    def of(cls, settings: dict[str, Any]) -> "Layout":
        """The layout that a project's settings describe."""
        guessed = settings.get("guesses", ()), settings.get("guess_confidence", ())
        pictured = settings["kinds"].get(settings["id"]) == "picture"
        has_tags = settings.get("target") == "tags"
        uses = settings["id"], settings["label"], *guessed, pictured
        return cls(settings["columns"], *uses, MARK, settings.get("tag_columns", ()), has_tags)

    @classmethod
    def of_guesses(
        cls, guesses: Sequence[str], confidences: Sequence[str], has_tags: bool
    ) -> "Layout":
        """A layout of nothing but guesses and their confidences."""
        return cls([*guesses, *confidences], None, None, guesses, confidences, has_tags=has_tags)

    @property
    def label_columns(self) -> list[str]:
        """The columns from which labels are read."""
        return list(self.tag_columns or filter(None, [self.label]))

    @cached_property
    def vectors(self) -> list[str]:
        return [name for name in self.columns if name.startswith(VECTOR_PREFIX)]

    @cached_property
    def special(self) -> dict[str, str]:
        """The use of each column that has a special one."""
        uses = dict.fromkeys(self.guesses, "guess") | dict.fromkeys(self.confidences, "confidence")
        uses |= dict.fromkeys(self.tag_columns, "label")
        return uses | {name: use for name, use in [(self.id, "id"), (self.label, "label")] if name}

    @property
    def inputs(self) -> list[str]:
        """The columns that a model may learn from."""
        also = self.id if self.id_is_picture else None
        return [name for name in self.columns if name not in self.special or name == also]

    @property
    def shown(self) -> list[str]:
        """The columns that someone labelling a row sees."""
        return [
            name for name in self.written(self.columns) if self.special.get(name) in (None, "id")
        ]

    def guesses_in(self, frame: pd.DataFrame) -> tuple[Any, pd.DataFrame | None]:
        """The guess columns that a frame has, and their confidences under the same names."""
        has = [name for name in self.guesses if name in frame]
        pairs = zip(self.guesses, self.confidences, strict=False)
        sure = {name: frame[column] for name, column in pairs if name in has and column in frame}
        guesses = frame[has] if has else None
        if has and self.has_tags:
            from fewlabels.labels.tag_guesses import listed_guesses

            # A text file's marks and chances are texts.
            with suppress(ValueError, TypeError):
                marks = frame[has].astype("str").replace("", None).astype(float)
                guesses = marks if len(has) > 1 and marks.max(axis=None) <= 1 else guesses
            guesses = listed_guesses(guesses)
        return guesses, pd.DataFrame(sure) if sure else None

    def widened(self, columns: list[str]) -> "Layout":
        """The layout once an append has added columns."""
        return replace(self, columns=columns)

    def written(self, columns: Iterable[str], also: Collection[str] = ()) -> dict[str, str]:
        """The header of each column that goes into a file beside ours, and those of `also`.

        An id column called `row_id` is left out, as ours holds the same values.
        """
        shown = (name for name in columns if not name.startswith(VECTOR_PREFIX))
        headers = headers_beside(shown, (*OURS, *also))
        return {name: header for name, header in headers.items() if not name == self.id == "row_id"}

    def for_writing(self, frame: pd.DataFrame, also: Collection[str] = ()) -> pd.DataFrame:
        """The frame's columns under their `written` headers."""
        headers = self.written(frame.columns, also)
        return frame[list(headers)].rename(columns=headers)
