"""The slow work behind the page, in a process of its own so that it never holds up a key press."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from fewlabels.project import Project


class Background:
    """Draws rows and works out estimates, one job at a time. Draws come back through the file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start)

    def draw(self, n: int) -> Future[Any]:
        return self._executor.submit(_draw, self._path, n)

    def estimate(self) -> Future[Any]:
        return self._executor.submit(_estimate, self._path)

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)


def _start() -> None:
    """Leave Ctrl+C to the server, yield the processor to it, and end when it does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(2)
    threading.Thread(target=_end_with_server, daemon=True).start()


def _end_with_server() -> None:
    server = multiprocessing.parent_process()
    assert server is not None
    server.join()
    os._exit(0)


_project = cache(Project)


def _draw(path: Path, n: int) -> bool:
    """Draw `n` more rows, and say whether there were any."""
    project = _project(path)
    asks = project.state.history.asks
    project.ask(len(project.pending) + n)
    return project.state.history.asks > asks


def _estimate(path: Path) -> dict[str, Any]:
    project = _project(path)
    shares = [{"name": str(name), **asdict(share)} for name, share in project.prevalence().items()]
    return {"accuracy": asdict(project.accuracy()), "shares": shares}
