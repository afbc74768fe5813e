"""What the page is told about rows. The model's guesses are never among it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fewlabels.features.columns.pictures import names_picture
from fewlabels.project import Project, browsing
from fewlabels.web import targets
from fewlabels.web.pictures import Folder

_SUMMARY = 200


def card(project: Project, row: int, folder: Folder | None) -> dict[str, Any]:
    """One row's cells, and what has been said of it. A doubted label is not shown."""
    [cells], [standing] = browsing.cells(project, [row]), browsing.standings(project, [row])
    id_column = project.id_column
    fields = [
        {"name": name, "value": value, "picture": picture}
        for name, value in cells.items()
        if (picture := _picture(folder, value)) or name != id_column
    ]
    if standing.blind:
        standing = replace(standing, label=None, who=None, votes={}, disputed=False)
    unknown = [] if standing.label is None else project.unknown_tags.get(row, [])
    return said(project, standing) | {"fields": fields, "unknown": list(map(str, unknown))}


def listed(project: Project, rows: Sequence[int], folder: Folder | None) -> list[dict[str, Any]]:
    """Rows for a list: each with a line of its cells, and the column of its picture if any."""
    items, id_column = [], project.id_column
    pairs = zip(browsing.standings(project, rows), browsing.cells(project, rows), strict=True)
    for standing, cells in pairs:
        picture = next((name for name in cells if _picture(folder, cells[name]) == "found"), None)
        filled = {name: cell for name, cell in cells.items() if cell and name != id_column}
        prose = [cell for cell in filled.values() if len(cell) > 30 or len(filled) == 1]
        line = " · ".join(prose or [f"{name}: {cell}" for name, cell in filled.items()])
        summary = line if len(line) <= _SUMMARY else f"{line[:_SUMMARY]}…"
        items.append(said(project, standing) | {"summary": summary, "picture": picture})
    return items


def said(project: Project, standing: browsing.Standing) -> dict[str, Any]:
    """A row's answers."""
    shown = targets.of(project).shown
    return {
        "row": standing.row,
        "id": standing.id,
        "label": None if standing.label is None else shown(standing.label),
        "who": standing.who,
        "skipped": standing.skipped,
        "votes": [{"who": who, "label": shown(label)} for who, label in standing.votes.items()],
        "disputed": standing.disputed,
        "in_review": standing.in_review,
        "seen": standing.seen,
    }


def _picture(folder: Folder | None, cell: str) -> str | None:
    if folder is None or not names_picture(cell):
        return None
    return "found" if folder.find(cell) else "missing"
