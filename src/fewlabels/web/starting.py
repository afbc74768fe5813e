"""The start page: finding files and projects, and making a project from a file."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from fewlabels.errors import InputError
from fewlabels.features.columns.pictures import names_picture
from fewlabels.project.ledger import is_project
from fewlabels.web import setup
from fewlabels.web.body import Body
from fewlabels.web.office import Office
from fewlabels.web.uploads import LARGEST_UPLOAD

_MOST_LISTED = 300
_TABLES = {
    *(".csv", ".tsv", ".tab", ".txt", ".arff", ".parquet", ".json", ".jsonl", ".ndjson", ".gz"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".ris", ".nbib", ".ciw"),
}


class Starter:
    """One method for each action. New projects go into `folder`; `data` is offered at once."""

    ACTIONS = ("browse", "open", "preview", "create")

    def __init__(self, office: Office, folder: Path, data: Path | None = None) -> None:
        self._office, self._folder, self._data = office, folder, data and data.absolute()

    def browse(self, body: Body) -> dict[str, Any]:
        """A folder's projects, newest first, and its data files and folders."""
        folder = self._path(body, "folder") if body.get("folder") else self._folder
        found: dict[str, list[dict[str, Any]]] = {"projects": [], "files": [], "folders": []}
        paths = sorted(folder.iterdir(), key=lambda path: path.name.casefold())
        for path in paths:
            with suppress(OSError):
                if (kind := _kind(path)) and len(found[kind]) < _MOST_LISTED:
                    facts = path.stat()
                    entry = {"name": path.name, "size": facts.st_size, "changed": facts.st_mtime}
                    found[kind].append(entry | {"path": str(path)})
        found["projects"].sort(key=lambda entry: -entry["changed"])
        return found | {
            "folder": str(folder),
            "parent": None if folder.parent == folder else str(folder.parent),
            "pictures": any(names_picture(path.name) for path in paths),
            "home": str(self._folder),
            "offered": self._data and str(self._data),
            "largest_upload": LARGEST_UPLOAD,
        }

    def open(self, body: Body) -> dict[str, Any]:
        self._data = None
        return {"project": self._office.open(self._path(body, "path")).handle}

    def preview(self, body: Body) -> dict[str, Any]:
        return self._start(setup.preview, body, self._folder)

    def create(self, body: Body) -> dict[str, Any]:
        name = body.text("name").removesuffix(".fl")
        if set(name) & set('/\\:*?"<>|') or not name.isprintable() or name.startswith("."):
            raise InputError('A name cannot begin with a dot, or hold any of / \\ : * ? " < > |')
        return self._start(setup.create, body, self._folder / f"{name}.fl")

    def _start(self, job: Any, body: Body, place: Path) -> dict[str, Any]:
        office = self._office
        return office.errands.start(job, self._path(body, "source"), body, office.images, place)

    def _path(self, body: Body, key: str) -> Path:
        path = body.get(key)
        if not isinstance(path, str) or "\0" in path or not (self._folder / path).exists():
            raise InputError(f"There is no file or folder at {path}.")
        return self._folder / path


def _kind(path: Path) -> str | None:
    if path.name.startswith("."):
        return None
    if path.is_dir():
        return "folders"
    if not path.is_file():
        return None
    # Only likely files are opened: on a synchronised drive, that fetches them.
    if path.suffix == ".fl" and is_project(path):
        return "projects"
    return "files" if path.suffix.lower() in _TABLES else None
