"""What is known when answers come to be read."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from fewlabels._arrays import Label
from fewlabels.errors import InputError, unknown_name

DECIMAL_MARKS = ("point", "comma")
EMPTY_MEANINGS = ("no-tag", "unanswered")
POINT_OR_GROUP = re.compile(r"-?\d{1,3}\.\d{3}")
"""A number whose point may be the decimal mark, or stand after the thousands."""


@dataclass
class Context:
    """A project's past, and what the user has said about the answers at hand.

    Attributes
    ----------
    classes, closed, renamed
        The classes or tags so far; whether they were declared; and their earlier names.
    labels
        The earlier answers.
    notation
        The `unit` and the `decimal` mark of the numbers so far. Reading adds to it.
    new
        Names that the user has confirmed as new classes or tags.
    decimal
        The decimal mark of these answers, "point" or "comma", if the user has named it.
    empty
        What the user says of a table's rows without a tag: "no-tag" or "unanswered".
    in_file
        Whether the answers are a file's, so that a message may name an option.
    separator
        That of the file's cells. Semicolons are usual where the decimal mark is a comma.
    exact
        The file's columns in which a cell such as 1.234 was stored as a number, not as a text.
    from_doccano
        Whether that tool wrote them. It gives an empty list to a row that nobody has seen.
    named, unknown, notes
        Reading fills these in: the tags that have a column; by answer, those left open; and
        sentences for the user.
    """

    classes: list[Label] = field(default_factory=list)
    closed: bool = False
    renamed: Mapping[Label, Label] = field(default_factory=dict)
    labels: Collection[Label] = ()
    notation: dict[str, str] = field(default_factory=dict)
    new: Sequence[str] = ()
    decimal: str | None = None
    empty: str | None = None
    in_file: bool = False
    separator: str | None = None
    exact: Sequence[str] = ()
    from_doccano: bool = False
    named: list[Label] = field(default_factory=list)
    unknown: dict[int, list[Label]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise unknown_name("decimal mark", self.decimal, DECIMAL_MARKS)
        if self.empty not in (None, *EMPTY_MEANINGS):
            raise unknown_name("meaning of empty", self.empty, EMPTY_MEANINGS)

    def check_options(self, target: str) -> None:
        """Refuse what the user has said, if it is for another target."""
        for option, value, wanted in [
            ("decimal", self.decimal, "number"),
            ("empty", self.empty, "tags"),
        ]:
            if value is not None and target != wanted:
                raise InputError(f"--{option} is for a project with --target {wanted}.")


def doccano_notes(count: int) -> list[str]:
    """What to say if so many of doccano's rows without a tag were left open."""
    note = (
        f"doccano gives no tags to a row that nobody has seen, so {count:,} row(s) without any "
        "count as unanswered. If no tag applies to them, give --empty no-tag."
    )
    return [note] if count else []
