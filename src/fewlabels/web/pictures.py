"""The pictures that cells name."""

import io
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fewlabels.features.columns.pictures import as_jpeg, names_picture, picture_path

_AS_THEY_ARE = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".avif"}
_THUMBNAIL, _LARGEST = 160, 2_400


class Folder(NamedTuple):
    """Where paths start. A project's own pictures may lie anywhere; others, only within it."""

    path: Path
    projects_own: bool

    def find(self, cell: str) -> Path | None:
        """The picture that a cell names."""
        with suppress(OSError, ValueError):
            path = picture_path(cell, self.path).resolve()
            allowed = self.projects_own or path.is_relative_to(self.path.resolve())
            if allowed and names_picture(path.name) and path.is_file():
                return path
        return None


def for_browser(path: Path, *, thumbnail: bool) -> tuple[Path | io.BytesIO, str]:
    """The picture in a form that browsers show, and its media type."""
    ending = path.suffix.lower()
    if ending in _AS_THEY_ARE and not thumbnail:
        return path, f"image/{'jpeg' if ending == '.jpg' else ending[1:]}"
    return io.BytesIO(as_jpeg(path, _THUMBNAIL if thumbnail else _LARGEST)), "image/jpeg"
