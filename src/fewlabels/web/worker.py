"""Slow work in a process of its own, so that it never holds up a key press."""

import json
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from typing import Any

from fewlabels._progress import reported
from fewlabels.errors import FewLabelsError

_CONTEXT = multiprocessing.get_context("spawn")
_board: Any = None


class Worker:
    """Runs one job at a time. Its process starts with the first job, and again if it dies."""

    def __init__(self, niceness: int) -> None:
        self._niceness = niceness
        # With a lock, a process that was killed while writing would block its reader for good.
        self._board = _CONTEXT.RawArray("c", 512)
        self._executor: ProcessPoolExecutor | None = None
        self._lock = threading.Lock()

    def submit(self, job: Callable[..., Any], *arguments: Any) -> Future[Any]:
        with self._lock:
            if self._executor is not None:
                with suppress(BrokenExecutor):
                    return self._executor.submit(_run, job, *arguments)
            self._board.value = b""
            self._executor = ProcessPoolExecutor(1, _CONTEXT, _start, (self._board, self._niceness))
            return self._executor.submit(_run, job, *arguments)

    @property
    def progress(self) -> dict[str, Any] | None:
        """What the job is `doing`, with the `share` that is done if that is known."""
        with suppress(ValueError):
            return json.loads(self._board.value)
        return None

    def close(self, *, wait: bool = False) -> None:
        """Let the process go once its job is done. A later job starts another."""
        with self._lock:
            if self._executor is not None:
                self._executor.shutdown(wait=wait, cancel_futures=True)
            self._executor = None


def end_all() -> None:
    """End the jobs that still run, which Python would otherwise wait for at its exit."""
    for process in _CONTEXT.active_children():
        process.terminate()


def in_words(error: BaseException) -> str:
    """Why a job failed."""
    if isinstance(error, BrokenExecutor):
        return "The process that does the slow work was ended, perhaps for lack of memory."
    return str(error) if isinstance(error, FewLabelsError | OSError) else repr(error)


def _start(board: Any, niceness: int) -> None:
    """Leave Ctrl+C to the server, yield the processor to it, and end when it does."""
    global _board
    _board = board
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(niceness)
    threading.Thread(target=_end_with_server, daemon=True).start()


def _end_with_server() -> None:
    server = multiprocessing.parent_process()
    assert server is not None
    server.join()
    os._exit(0)


def _run(job: Callable[..., Any], *arguments: Any) -> Any:
    try:
        with reported(_post):
            return job(*arguments)
    finally:
        _board.value = b""


def _post(doing: str, done: int, total: int | None) -> None:
    news = {"doing": doing[:60], "share": done / total if total else None}
    _board.value = json.dumps(news).encode()
