"""Looking through a project's rows and their answers. The model's guesses are never among it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fewlabels._arrays import Label, blocks
from fewlabels.io.references import OTHER_FIELDS
from fewlabels.labels.target import Target
from fewlabels.project.saved_learner import SavedLearner
from fewlabels.state.answers import is_disputed

PAGE = 30
_LONGEST_LIST = 16
# A search gives way after this long, so that nobody's next row waits for it.
_SEARCH_SECONDS = 0.03
_ROWS_AT_ONCE, _ANSWERS_AT_ONCE = 512, 64


@dataclass(frozen=True)
class Standing:
    """What has been said of a row.

    Attributes
    ----------
    who
        Who gave the label that counts, or else who skipped the row.
    votes
        Each person's label since the row was last settled.
    blind
        Whether it waits for a second look that its label must not sway. A look for a late tag
        builds on the label instead.
    seen
        The position of the row's latest answer, for `Seat.answer`.
    """

    row: int
    id: str
    label: Label
    who: str | None
    skipped: bool
    votes: dict[str | None, Label]
    disputed: bool
    in_review: bool
    blind: bool
    seen: int | None


class Found(NamedTuple):
    """Some rows, and the `cursor` at which the search goes on, or None at its end."""

    rows: list[int]
    cursor: int | None


@dataclass(frozen=True)
class Aim:
    """A goal's kind and target; for a search, also the class that is `wanted`, and its words."""

    kind: str
    target: float
    wanted: Label
    about: str


def identity(project: SavedLearner) -> str:
    """Differs between projects, and between copies of one."""
    return f"{project.pool.settings['project']} {project.path.resolve()}"


def moment(project: SavedLearner) -> int:
    """Grows with all that happens in the project, but for the asking for rows."""
    history = project.state.history
    return history.version + len(history.pursuits) + len(history.freezes)


def aim(project: SavedLearner) -> Aim | None:
    """The goal as it was set, if there is one. Unlike `goal`, this trains no model."""
    if (pursuit := project.state.history.pursuit) is None:
        return None
    detail = pursuit.detail
    return Aim(detail["kind"], detail["target"], pursuit.wanted, detail.get("about", ""))


def has_come_up(project: SavedLearner, row: int) -> bool:
    """Whether a row has ever been asked for or answered."""
    history = project.state.history
    return row in history.asked or row in history.answered


def in_review(project: SavedLearner) -> list[int]:
    """The labelled rows that wait for a second look."""
    return list(project.state.history.in_review)


def confirmed(project: SavedLearner) -> set[int]:
    """The rows whose label has had a second look."""
    return set(project.state.history.confirmed)


def labels_differ(project: SavedLearner) -> bool:
    """Whether there are two different labels, without which none can be suspect."""
    return len(set(project.state.history.labels.values())) > 1


def standings(project: SavedLearner, rows: Sequence[int]) -> list[Standing]:
    """What has been said of each row."""
    history, found = project.state.history, []
    for row, id in zip(rows, project.ids(rows), strict=True):
        votes, answers = dict(history.votes.get(row, {})), history.answers(row)
        skipped = row in history.skipped
        who = history.entries[answers[-1]].who if skipped else next(reversed(votes), None)
        label, seen = history.labels.get(row), answers[-1] if answers else None
        disputed = len(set(votes.values())) > 1 and is_disputed(history, row)
        review = row in history.in_review
        blind = review and not (history.entries[answers[-1]].detail or {}).get("late tag")
        found.append(Standing(row, id, label, who, skipped, votes, disputed, review, blind, seen))
    return found


def cells(project: SavedLearner, rows: Sequence[int]) -> list[dict[str, str]]:
    """Each row's cells that a labeller may see, as text."""
    return as_text(_readable(project.table(rows)))


def as_text(frame: pd.DataFrame) -> list[dict[str, str]]:
    """Each row's cells as text, with a gap as ""."""
    lines = zip(*(map(_spelled, column.array) for _, column in frame.items()), strict=True)
    return [dict(zip(frame.columns, line, strict=True)) for line in lines] or [{}] * len(frame)


def search(project: SavedLearner, text: str, *, answered: bool, cursor: int | None = None) -> Found:
    """The next rows that have `text` in a cell, the id, the label or a person's name.

    They come in the pool's order or, if only the `answered` are searched, newest first. Later
    answers shift no page. A page may be short, or empty, before the search has ended.
    """
    history = project.state.history
    places: Sequence[int]
    if answered:
        at = {place: row for row, place in history.answered.items()}
        places = sorted((place for place in at if cursor is None or place <= cursor), reverse=True)
    else:
        places = range(cursor or 0, sum(history.segments))
    found: list[int] = []
    deadline = time.monotonic() + _SEARCH_SECONDS
    for block in blocks(len(places), _ANSWERS_AT_ONCE if answered else _ROWS_AT_ONCE):
        if block.start and time.monotonic() > deadline:
            return Found(found, places[block.start])
        here = {at[place] if answered else place: place for place in places[block]}
        for row in _matching(project, [row for row in here if row not in history.withdrawn], text):
            if len(found) == PAGE:
                return Found(found, here[row])
            found.append(row)
    return Found(found, None)


def _spelled(cell: Any) -> str:
    if pd.isna(cell) is True:
        return ""
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, pd.Timestamp) else str(cell)


def _readable(frame: pd.DataFrame) -> pd.DataFrame:
    """Without a reference file's spare tags, and without embeddings."""
    lists = [name for name, kind in frame.dtypes.items() if kind == np.dtype(object)]
    vectors = [name for name in lists if any(map(_is_vector, frame[name]))]
    unread = frame.columns.intersection([OTHER_FIELDS, *vectors])
    return frame.drop(columns=unread) if len(unread) else frame


def _is_vector(cell: object) -> bool:
    return isinstance(cell, np.ndarray) and cell.dtype.kind == "f" and len(cell) > _LONGEST_LIST


def _matching(project: SavedLearner, rows: list[int], text: str) -> list[int]:
    if not (text := text.strip()) or not rows:
        return rows
    frame = _readable(project.table(rows))
    if set(text).difference("0123456789+-.e"):
        frame = frame.select_dtypes(exclude="number")  # Spelling numbers out is the slow part.
    columns = [frame[name].astype("str") for name in frame]
    columns.append(pd.Series(project.ids(rows), dtype="str"))
    hits = [column.str.contains(text, case=False, regex=False) for column in columns]
    found, answered = set(compress(rows, np.any(hits, axis=0))), project.state.history.answered
    for standing in standings(project, [row for row in rows if row in answered]):
        if text.casefold() in _words(standing, project.state.target).casefold():
            found.add(standing.row)
    return [row for row in rows if row in found]


def _words(standing: Standing, target: Target) -> str:
    marks = ["skipped"] * standing.skipped + ["disagreement"] * standing.disputed
    words = [standing.who, *standing.votes, *map(target.text, standing.votes.values()), *marks]
    return "\n".join(str(word) for word in words if word is not None)
