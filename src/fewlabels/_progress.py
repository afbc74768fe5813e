"""Progress bars for long work."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

_QUIET_SECONDS = 1.0
_quiet = ContextVar("quiet", default=False)
Listener = Callable[[str, int, int | None], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def quiet() -> Iterator[None]:
    """Show no bars within this block, as for the steps of work that has a bar of its own."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


@contextmanager
def reported(listener: Listener) -> Iterator[None]:
    """Within this block, tell `listener` the work, the count done and the total."""
    token = _listener.set(listener)
    try:
        with quiet():
            yield
    finally:
        _listener.reset(token)


def track(items: Iterable[Item], description: str, *, total: int | None = None) -> Iterator[Item]:
    """Yield `items`, with a bar on standard error once they have taken more than a second."""
    if total is None and hasattr(items, "__len__"):
        total = len(items)  # type: ignore[arg-type]
    remaining = iter(items)
    start = time.monotonic()
    if listener := _listener.get():
        listener(description, 0, total)  # The first step may be long, as when it loads a model.
    for done, item in enumerate(remaining, start=1):
        yield item
        if listener:
            listener(description, done, total)
        if time.monotonic() - start > _QUIET_SECONDS and done != total and not _quiet.get():
            yield from _with_bar(remaining, description, done, total)


def _with_bar(
    items: Iterator[Item], description: str, done: int, total: int | None
) -> Iterator[Item]:
    from rich.console import Console
    from rich.progress import Progress

    # Standard output may be a pipe that the caller writes to, so the bar leaves it alone.
    with Progress(console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total, completed=done)
        for item in items:
            yield item
            bar.advance(task)
        bar.update(task, total=1, completed=1)
