"""Files that the browser sends."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import IO

from fewlabels.errors import InputError

LARGEST_UPLOAD = 500 * 10**6


class Uploads:
    """Keeps a file until the next is sent, or the server stops. A project has its own copy."""

    def __init__(self) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def keep(self, name: str, stream: IO[bytes]) -> Path:
        name = PureWindowsPath(name).name
        if not name.strip(". ") or not name.isprintable():
            raise InputError("The file needs a name.")
        self.close()
        self._folder = tempfile.TemporaryDirectory(prefix="fewlabels-", ignore_cleanup_errors=True)
        path = Path(self._folder.name, name)
        with path.open("wb") as file:
            shutil.copyfileobj(stream, file)
        return path

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()


@contextmanager
def named_plainly(source: Path) -> Iterator[None]:
    """An upload's temporary folder means nothing to whoever sent it."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error).replace(f"{source.parent}{os.sep}", "")) from error
