"""What the page is told about rows and classes. The model's guesses are never among it."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from fewlabels._arrays import blocks
from fewlabels.project import Project
from fewlabels.state.history import History

_PICTURES = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".avif"}
_PAGE, _IDS_AT_ONCE = 30, 1_000


def row_view(project: Project, row: int, images: Path | None) -> dict[str, Any]:
    """One row's cells, and its present label if it has one."""
    cells = _texts(project.table([row]))[0]
    fields = [
        {"name": name, "value": value, "picture": picture(images, value) is not None}
        for name, value in cells.items()
        if name != project.pool.layout.id
    ]
    return {"fields": fields, **_answer(project.state.history, row), "id": project.ids([row])[0]}


def history_view(project: Project, search: str, start: int) -> dict[str, Any]:
    """A page of answered rows, newest first, whose id, class or person holds `search`."""
    history = project.state.history
    rows = sorted(history.answered, key=history.answered.__getitem__, reverse=True)
    wanted = search.strip().casefold()

    def matching() -> Iterator[dict[str, Any]]:
        for block in blocks(len(rows), _IDS_AT_ONCE):
            for row, id in zip(rows[block], project.ids(rows[block]), strict=True):
                item = _answer(history, row)
                if wanted in f"{id}\n{item['label'] or 'skipped'}\n{item['who'] or ''}".casefold():
                    yield item | {"id": id}

    start = min(start, len(rows))
    items = list(islice(matching(), start, start + _PAGE + 1))
    page = items[:_PAGE]
    table = project.table([item["row"] for item in page])
    table = table.drop(columns=project.pool.layout.id or [])
    for item, cells in zip(page, _texts(table), strict=True):
        prose = [value for value in cells.values() if len(value) > 30]
        item["summary"] = " · ".join(prose or cells.values())[:160]
    return {"items": page, "more": len(items) > _PAGE}


def classes_in_order(history: History, before: list[str]) -> list[str]:
    """The classes, with new ones last, so that no class's key changes under someone's fingers."""
    now = [str(label) for label in history.classes]
    order = dict.fromkeys([*before, *map(str, history.declared), *now])
    return [name for name in order if name in set(now)] if len(order) > len(now) else list(order)


def picture(folder: Path | None, value: str) -> Path | None:
    """The image file that a cell names, if it lies within the folder."""
    if folder is None or Path(value).suffix.lower() not in _PICTURES:
        return None
    try:
        path = (folder / value.replace("\\", "/")).resolve()
        inside = path.is_relative_to(folder.resolve()) and path.suffix.lower() in _PICTURES
        return path if inside and path.is_file() else None
    except (OSError, ValueError):
        return None


def _answer(history: History, row: int) -> dict[str, Any]:
    label = history.labels.get(row)
    people = list(history.votes.get(row, ()))
    return {
        "row": row,
        "label": None if label is None else str(label),
        "who": people[-1] if people else None,
        "skipped": row in history.skipped,
    }


def _texts(frame: pd.DataFrame) -> list[dict[str, str]]:
    cells = frame.to_numpy(dtype=object, na_value="")
    return [dict(zip(frame.columns, map(str, line), strict=True)) for line in cells]
