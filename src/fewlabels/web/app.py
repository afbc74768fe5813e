"""The page's routes, and who may use each."""

import mimetypes
import time
from typing import Any

from flask import Flask, Response, abort, redirect, render_template, request, send_file
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from fewlabels.errors import FewLabelsError, InputError
from fewlabels.project.answering import UnusualNumberError
from fewlabels.web import pictures, targets
from fewlabels.web.body import Body
from fewlabels.web.desk import Desk, Visit
from fewlabels.web.guard import Guard, restrict, same
from fewlabels.web.managing import Manager
from fewlabels.web.office import Office
from fewlabels.web.starting import Starter
from fewlabels.web.uploads import LARGEST_UPLOAD

_LARGEST_REQUEST = 2**20
_REPORT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"
)
_NOT_YOURS = (
    "Only the person who started the server can do this. If that is you, open the link that "
    "`fewlabels label` printed when it last started."
)
_NO_TOKEN = (
    "This link is incomplete, or older than the server, which makes a new one each time it starts. "
    "Ask for the whole new link. Every answer that was saved is still there."
)
_OTHER_PROJECT = (
    "This tab was opened for a project that the server at this address no longer has open. "
    "Open the link that `fewlabels label` printed last."
)


def create_app(office: Office, starter: Starter, guard: Guard, who: str | None = None) -> Flask:
    """The page. `who` is the name of the person at this machine; colleagues give their own."""
    # Windows' registry may call these plain text, which browsers refuse to use.
    for ending, kind in {
        ".js": "text/javascript",
        ".css": "text/css",
        ".svg": "image/svg+xml",
    }.items():
        mimetypes.add_type(kind, ending)
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = _LARGEST_REQUEST
    app.before_request(guard.check_site)
    app.after_request(restrict)
    routes = _Routes(office, starter, guard, who)
    app.get("/")(routes.page)
    app.get("/projects")(routes.projects)
    app.get("/picture")(routes.picture)
    app.get("/files/<name>")(routes.file)
    app.post("/upload")(routes.upload)
    app.post("/api/<action>")(routes.api)
    app.register_error_handler(FewLabelsError, _explain)
    app.register_error_handler(OSError, _explain)
    app.register_error_handler(HTTPException, _explain)
    return app


class _Routes:
    def __init__(self, office: Office, starter: Starter, guard: Guard, who: str | None) -> None:
        self._office, self._starter, self._guard, self._who = office, starter, guard, who

    def page(self) -> ResponseReturnValue:
        if self._guard.is_owner() and not (self._office.first or "project" in request.args):
            return self._welcome("projects")
        if self._guard.is_owner() and "token" in request.args:
            return self._welcome("./")
        desk = self._desk(request.args.get("project"))
        words = targets.of(desk.project)
        return render_template(
            "labelling.html", project=desk.handle, target=desk.project.target, words=words
        )

    def projects(self) -> str:
        self._check_owner()
        return render_template("projects.html")

    def api(self, action: str) -> dict[str, Any]:
        if not isinstance(given := request.get_json(), dict):
            abort(400, "Expected a JSON object.")
        body = Body(given)
        if action not in Desk.ACTIONS:
            self._check_owner()
        if action == "errand":
            return self._office.errands.look(body.text("errand"))
        if action in Starter.ACTIONS:
            return getattr(self._starter, action)(body)
        if action not in (*Desk.ACTIONS, *Manager.ACTIONS):
            abort(404)
        desk = self._desk(body.get("project"))
        # Only a tab that has yet to see a row may leave open which project it means.
        if body.get("project") is None and action != "next":
            abort(409, _OTHER_PROJECT)
        manager = Manager(desk, self._office.errands, self._guard.link)
        with desk.lock:
            desk.used = time.monotonic()
            return getattr(desk if action in Desk.ACTIONS else manager, action)(self._visit(body))

    def picture(self) -> Response:
        desk = self._desk(request.args.get("project"))
        body = Body(row=request.args.get("row", type=int), column=request.args.get("column"))
        with desk.lock:
            path = desk.picture(self._visit(body)) or abort(404, "There is no such picture.")
        return send_file(*pictures.for_browser(path, thumbnail=request.args.get("size") == "small"))

    def file(self, name: str) -> Response:
        self._check_owner()
        path = self._office.errands.file(name) or abort(404, "This file is gone. Make it again.")
        shown = path.suffix == ".html" and request.args.get("how") == "show"
        response = send_file(path, as_attachment=not shown)
        if shown:
            response.headers["Content-Security-Policy"] = _REPORT_POLICY
        return response

    def upload(self) -> dict[str, Any]:
        self._check_owner()
        request.max_content_length = LARGEST_UPLOAD
        return {
            "path": str(self._office.uploads.keep(request.args.get("name", ""), request.stream))
        }

    def _desk(self, handle: Any) -> Desk:
        """The project that the request may use, if it is the one that the tab means."""
        office, token = self._office, request.args.get("token", "")
        if self._guard.is_owner():
            desk = office.first if handle is None else office.desks.get(str(handle))
        elif self._guard.link:
            shared = (desk for desk in office.desks.values() if same(token, desk.token))
            desk = next(shared, None) or abort(403, _NO_TOKEN)
        else:
            desk = office.first or abort(403, _NO_TOKEN)
        return desk if desk and handle in (None, desk.handle) else abort(409, _OTHER_PROJECT)

    def _visit(self, body: Body) -> Visit:
        owner = self._guard.is_owner()
        return Visit(body, owner, self._who if owner or not self._guard.link else None)

    def _check_owner(self) -> None:
        if not self._guard.is_owner():
            abort(403, _NOT_YOURS)

    def _welcome(self, place: str) -> Any:
        response = redirect(place)
        self._guard.remember_owner(response)
        return response


def _explain(error: Exception) -> ResponseReturnValue:
    """Words for the page's scripts, or a page in words for a person."""
    if isinstance(error, HTTPException):
        words, status = str(error.description), error.code or 500
    elif isinstance(error, UnusualNumberError):
        words, status = str(error), 422
    else:
        words, status = str(error), 400 if isinstance(error, InputError) else 503
    if request.method == "POST":
        return {"error": words}, status
    return render_template("refusal.html", words=words.replace("`", "")), status
