"""Where a goal stands."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from fewlabels._display import Tabular


@dataclass(frozen=True)
class Goal(Tabular):
    """What "done" means, and how near it is. Each kind of goal adds figures of its own.

    Attributes
    ----------
    kind, target
        "right" with the share of right labels, "find" with the recall, or "width" with the width.
    met
        Whether the job is done.
    labels_left
        A forecast of the labels that people have still to give, or None while it is too early.
    text
        Where the goal stands, in a sentence or two.
    advice
        The one thing to do next.
    """

    kind: Literal["right", "find", "width"]
    target: float
    met: bool
    labels_left: int | None
    text: str
    advice: str

    def __str__(self) -> str:
        return f"{self.text} {self.advice}"


class Delivery(NamedTuple):
    """What a goal says of the machine's labels.

    `frozen` says whether its frozen labels go out by default, with None for no preference; and
    `proved`, whether its proof covers the export.
    """

    note: str
    frozen: bool | None = None
    proved: bool = False
