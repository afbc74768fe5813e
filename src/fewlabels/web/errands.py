"""Long work that the page asks for and then watches, and the files that it leaves."""

import secrets
import tempfile
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from fewlabels.errors import InputError
from fewlabels.web.worker import Worker, in_words

_MOST_KEPT = 6


class Errands:
    """Each errand has a name, and a temporary folder if it writes a file."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._jobs: dict[str, Future[Any]] = {}
        self._files: dict[str, tuple[tempfile.TemporaryDirectory[str], Path]] = {}

    def start(self, job: Callable[..., Any], *arguments: Any, file: str = "") -> dict[str, Any]:
        """With a `file` name, the job's last argument is the path to write."""
        name = secrets.token_hex(8)
        if file:
            for old in list(self._files)[:-_MOST_KEPT]:
                self._files.pop(old)[0].cleanup()
            folder = tempfile.TemporaryDirectory(prefix="fewlabels-", ignore_cleanup_errors=True)
            self._files[name] = folder, Path(folder.name, file)
            arguments = (*arguments, self._files[name][1])
        self._jobs[name] = self._worker.submit(job, *arguments)
        return {"errand": name}

    def look(self, name: str) -> dict[str, Any]:
        """The errand's `result`, or else its `progress`."""
        if (job := self._jobs.get(name)) is None:
            raise InputError("The server has been started again since. Try once more.")
        if not job.done():
            return {"progress": self._worker.progress}
        if error := job.exception():
            raise InputError(in_words(error))
        return {"result": job.result()}

    def file(self, name: str) -> Path | None:
        """The file that the errand wrote, if it is still there."""
        path = self._files[name][1] if name in self._files else None
        return path if path and path.is_file() else None

    def close(self) -> None:
        for folder, _ in self._files.values():
            folder.cleanup()
