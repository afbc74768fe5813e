"""An open project, and what anyone who labels may do with it."""

import hashlib
import secrets
import threading
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fewlabels.errors import InputError
from fewlabels.project import Project, browsing, class_list
from fewlabels.project.answering import Answer, Seat
from fewlabels.project.handouts import FILES
from fewlabels.web import targets, views
from fewlabels.web.body import Body
from fewlabels.web.pictures import Folder
from fewlabels.web.supply import Supply
from fewlabels.web.worker import Worker

Reply = dict[str, Any]


@dataclass(frozen=True)
class Visit:
    """A request, and who made it. `name` is the person's, if the server knows it."""

    body: Body
    owner: bool
    name: str | None

    @property
    def who(self) -> str:
        return self.name if self.name and not self.body.get("who") else self.body.text("who")


class Desk:
    """One method for each action. An answer is on disk before its reply is made.

    Attributes
    ----------
    handle
        Names the project in requests, so that a tab never answers for another.
    token
        Lets colleagues label this project, and no other.
    lock
        To be held around every use.
    """

    ACTIONS = ("status", "next", "label", "skip", "undo", "row", "history", "leave")

    def __init__(
        self, project: Project, drawing: Worker, scoring: Worker, images: Path | None = None
    ) -> None:
        self.project, self.drawing = project, drawing
        folder = images or project.picture_folder
        self.images = Folder(folder, projects_own=not images) if folder else None
        self.handle = handle_of(project)
        self.token = secrets.token_urlsafe(24)
        self.lock = threading.Lock()
        self.used = time.monotonic()
        self.supply = Supply(project, self.handle, drawing, scoring)
        self.supply.tend()

    def status(self, visit: Visit) -> Reply:
        """How things stand, and whether the tab still holds the row that it names."""
        row = visit.body.number_if_any("holding")
        return self._status(visit) | {"kept": row is not None and self._seat(visit).keep(row)}

    def next(self, visit: Visit) -> Reply:
        seat = self._seat(visit)
        self.supply.tend()
        if self._done:
            seat.leave()
        return self._with_row(visit, None if self._done else seat.next())

    def label(self, visit: Visit) -> Reply:
        answer = targets.of(self.project).answer(self.project, visit.body)
        may_add = visit.owner or not self.project.declared_classes
        return self._answer(visit, answer if may_add else answer._replace(new=()))

    def skip(self, visit: Visit) -> Reply:
        return self._answer(visit, None)

    def undo(self, visit: Visit) -> Reply:
        seat = self._seat(visit)
        row = seat.undo(visit.body.number("position"), who=visit.who)
        reply = self._with_row(visit, row) if seat.keep(row) else self.next(visit)
        return reply | {"answered": self._said(row)}

    def row(self, visit: Visit) -> Reply:
        """A row from the history or a search, and whether someone else holds it."""
        row = self._open_to(visit, visit.body.number("row"))
        holds = self.project.handouts.holds()
        holds.pop(_seat_name(visit), None)
        held = any(row in hold.rows for hold in holds.values())
        self._seat(visit).keep(row)
        return views.card(self.project, row, self.images) | {"held": held}

    def history(self, visit: Visit) -> Reply:
        return self.search(visit.body, answered=True)

    def leave(self, visit: Visit) -> Reply:
        self._seat(visit).leave()
        return {}

    def search(self, body: Body, *, answered: bool) -> Reply:
        """A page of rows."""
        text, cursor = body.text("search", empty=True), body.number_if_any("cursor")
        found = browsing.search(self.project, text, answered=answered, cursor=cursor)
        return {
            "items": views.listed(self.project, found.rows, self.images),
            "cursor": found.cursor,
        }

    def picture(self, visit: Visit) -> Path | None:
        """The file that a row's cell names."""
        [cells] = browsing.cells(self.project, [self._open_to(visit, visit.body.number("row"))])
        cell = cells.get(visit.body["column"])
        return self.images.find(cell) if self.images and cell else None

    def _answer(self, visit: Visit, answer: Answer | None) -> Reply:
        row, seen = visit.body.number("row"), visit.body.number_if_any("seen")
        position = self._seat(visit).answer(
            self._open_to(visit, row), answer, who=visit.who, seen=seen
        )
        return self.next(visit) | {"position": position, "answered": self._said(row)}

    def _open_to(self, visit: Visit, row: int) -> int:
        """Colleagues see the rows that have been handed out or answered, not the whole pool."""
        if not visit.owner and not browsing.has_come_up(self.project, row):
            raise InputError("That row has not been handed out.")
        return row

    def _said(self, row: int) -> Reply:
        return views.said(self.project, browsing.standings(self.project, [row])[0])

    def _seat(self, visit: Visit) -> Seat:
        return Seat(self.project, _seat_name(visit))

    @property
    def _done(self) -> bool:
        """Whether the goal is met, and no row waits for a second look."""
        return self.supply.met and not browsing.in_review(self.project)

    def _with_row(self, visit: Visit, row: int | None) -> Reply:
        card = None if row is None else views.card(self.project, row, self.images)
        return self._status(visit) | {"row": card}

    def _status(self, visit: Visit) -> Reply:
        project = self.project
        self.supply.tend()
        classes = [
            {"name": str(choice.label), "key": choice.key, "description": choice.description}
            for choice in class_list.choices(project)
        ]
        with project.snapshot():
            return self._standing(visit) | {"classes": classes}

    def _standing(self, visit: Visit) -> Reply:
        project, supply = self.project, self.supply
        counts, in_files = project.counts, project.handouts.holds().get(FILES)
        # At an ending, what was true an answer ago would mislead.
        outdated = (supply.met or counts.finished) and not supply.goal_is_fresh
        aim = browsing.aim(project)
        if self._done:
            stage = "judging" if outdated else "done"
        elif counts.finished:
            stage = "judging" if aim and outdated else "finished"
        else:
            stage = "choosing" if not supply.dry else "held" if counts.pending else "dry"
        return {
            "project": self.handle,
            "name": project.path.name,
            "owner": visit.owner,
            "who": visit.name,
            "counts": asdict(counts),
            "closed": bool(project.declared_classes),
            "unit": project.unit,
            "stage": stage,
            "in_files": len(in_files.rows) if in_files else 0,
            "aim": aim and asdict(aim),
            "goal": None if outdated else supply.goal,
            "figures": None if counts.finished and not supply.fresh else supply.figures,
            "to_review": (supply.figures or {}).get("to_review", 0),
            "fresh": supply.fresh,
            "progress": supply.progress,
            "trouble": supply.trouble,
        }


def handle_of(project: Project) -> str:
    """The same for as long as the same project lies in the same place."""
    return hashlib.sha256(browsing.identity(project).encode(errors="replace")).hexdigest()[:16]


def _seat_name(visit: Visit) -> str:
    return f"tab {visit.body.text('tab')}"
