"""One event in a history, and the records that gather the events of a round, freeze or goal."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from fewlabels._arrays import Label

Kind = Literal[
    "target",
    "rows",
    "withdraw",
    "restore",
    "classes",
    "rename",
    "remove",
    "describe",
    "introduce",
    "notation",
    "round",
    "draw",
    "ask",
    "label",
    "skip",
    "clear",
    "revert",
    "review",
    "freeze",
    "goal",
]
Purpose = Literal["pick", "audit", "sample", "certify", "goal"]


class Entry(NamedTuple):
    """One event. `docs/format.md` says which fields each kind uses."""

    kind: Kind
    row: int | None = None
    label: Label = None
    purpose: Purpose | None = None
    chance: float | None = None
    who: str | None = None
    detail: dict[str, Any] | None = None


class Introduction(NamedTuple):
    """The entry with which a tag came after the first answers; and whether it was declared then."""

    position: int
    declared: bool


@dataclass
class PastRound:
    """A strategy's notes on one round, and the draws that it made."""

    notes: dict[str, Any]
    draws: list[Entry] = field(default_factory=list)


@dataclass
class Freeze:
    """Predictions that were fixed for certifying, and the draws that check them.

    `position` is that of its entry. `classes` follows later renamings, which `detail` does not.
    """

    position: int
    detail: dict[str, Any]
    classes: list[Label]
    target: float | None
    stopped: bool = False
    draws: list[Entry] = field(default_factory=list)


@dataclass
class Pursuit:
    """A goal that the user set, and what was recorded on the way to it.

    `position` is that of its entry. `steps` holds the later `goal` entries and the draws for the
    goal, each with its position. `wanted` is the class to find, and follows later renamings.
    """

    position: int
    detail: dict[str, Any]
    wanted: Label = None
    steps: list[tuple[int, Entry]] = field(default_factory=list)


def as_stored(label: Label) -> Label:
    """A label that has been through JSON, which makes a list of a row's tags."""
    return tuple(label) if isinstance(label, list) else label


def first_entries(rows: int, target: str) -> list[Entry]:
    """How a history begins. One without a `target` entry has one class for each row."""
    named = [] if target == "class" else [Entry("target", detail={"name": target})]
    return [*named, Entry("rows", detail={"count": rows})]
