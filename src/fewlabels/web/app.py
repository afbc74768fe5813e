"""The page's routes."""

import getpass
import threading
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_file
from werkzeug.exceptions import HTTPException

from fewlabels.errors import FewLabelsError, InputError, unknown_name
from fewlabels.labels.spelling import as_class
from fewlabels.project import Project
from fewlabels.web import views
from fewlabels.web.background import Background
from fewlabels.web.guard import guard
from fewlabels.web.queue import Queue

_LONGEST_NAME = 200


def create_app(
    project: Project,
    background: Background,
    *,
    images: Path | None = None,
    token: str | None = None,
    who: str | None = None,
) -> Flask:
    """The labelling page for an open project. With a `token`, each person gives their name."""
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 2**16
    guard(app, token)
    desk = _Desk(project, background, images, who or (None if token else getpass.getuser()))
    lock = threading.Lock()

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.post("/api/<any(next, status, label, skip, undo, row, history, leave):action>")
    def api(action: str) -> dict[str, Any]:
        if not isinstance(body := request.get_json(), dict):
            abort(400, "Expected a JSON object.")
        with lock:
            return getattr(desk, action)(body)

    @app.get("/picture")
    def picture() -> Response:
        with lock:
            fields = desk.row({"row": request.args.get("row", type=int)})["fields"]
        named = [field["value"] for field in fields if field["name"] == request.args.get("column")]
        return send_file((named and views.picture(images, named[0])) or abort(404))

    @app.errorhandler(FewLabelsError)
    def refuse(error: FewLabelsError) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 400 if isinstance(error, InputError) else 503

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> tuple[dict[str, Any], int]:
        return {"error": error.description}, error.code or 500

    return app


class _Desk:
    """One method for each action. An answer is on disk before its reply is made."""

    def __init__(
        self, project: Project, background: Background, images: Path | None, who: str | None
    ) -> None:
        self._project = project
        self._history = project.state.history
        self._queue = Queue(self._history, background)
        self._images = images
        self._who = who
        self._classes: list[str] = []
        self._queue.tend()

    def status(self, body: dict[str, Any]) -> dict[str, Any]:
        history, queue = self._project.state.history, self._queue
        queue.renew(_text(body, "tab"))
        queue.tend()
        self._classes = views.classes_in_order(history, self._classes)
        return {
            "name": self._project.path.name,
            "who": self._who,
            "rows": sum(history.segments),
            "labeled": len(history.labels),
            "skipped": len(history.skipped),
            "classes": self._classes,
            "estimates": queue.estimates,
            "finished": self._project.finished,
            "dry": queue.dry,
            "trouble": queue.trouble,
        }

    def next(self, body: dict[str, Any]) -> dict[str, Any]:
        self._history.refresh()
        row = self._queue.row_for(_text(body, "tab"))
        return self.status(body) | {"row": None if row is None else self.row({"row": row})}

    def label(self, body: dict[str, Any]) -> dict[str, Any]:
        project, row, who = self._project, _row(body), self._person(body)
        classes = project.state.history.classes
        label = as_class(_text(body, "label"), classes)
        if label not in classes:
            if not body.get("new"):
                raise unknown_name("class", label, classes)
            if self._history.declared:
                project.add_classes([label])
        # A correction is made in sight of the old label, so it leaves no disagreement behind.
        (project.settle if body.get("correcting") else project.tell)([row], [label], who=who)
        return self.next(body)

    def skip(self, body: dict[str, Any]) -> dict[str, Any]:
        self._project.skip([_row(body)], who=self._person(body))
        return self.next(body)

    def undo(self, body: dict[str, Any]) -> dict[str, Any]:
        tab, row = _text(body, "tab"), _row(body)
        self._project.undo([row], who=self._person(body))
        self._queue.hold(tab, row)
        return self.next(body)

    def row(self, body: dict[str, Any]) -> dict[str, Any]:
        return views.row_view(self._project, _row(body), self._images)

    def history(self, body: dict[str, Any]) -> dict[str, Any]:
        start = body.get("start")
        start = start if isinstance(start, int) and start > 0 else 0
        return views.history_view(self._project, str(body.get("search", "")), start)

    def leave(self, body: dict[str, Any]) -> dict[str, Any]:
        self._queue.release(_text(body, "tab"))
        return {}

    def _person(self, body: dict[str, Any]) -> str:
        _text(body, "tab")
        return self._who if self._who and not body.get("who") else _text(body, "who")


def _row(body: dict[str, Any]) -> int:
    if type(row := body.get("row")) is not int:
        raise InputError("Expected a row's position.")
    return row


def _text(body: dict[str, Any], key: str) -> str:
    text = body.get(key)
    if not isinstance(text, str) or not 0 < len(text.strip()) <= _LONGEST_NAME:
        raise InputError(f"Expected a {key} of 1 to {_LONGEST_NAME} characters.")
    return text.strip()
