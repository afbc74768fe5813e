"""Progress bars for long work."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_QUIET_SECONDS = 1.0


def track(items: Iterable[Item], description: str, *, total: int | None = None) -> Iterator[Item]:
    """Yield `items`, with a bar on standard error once they have taken more than a second."""
    if total is None and hasattr(items, "__len__"):
        total = len(items)  # type: ignore[arg-type]
    remaining = iter(items)
    start = time.monotonic()
    for done, item in enumerate(remaining, start=1):
        yield item
        if time.monotonic() - start > _QUIET_SECONDS and done != total:
            from rich import progress
            from rich.console import Console

            yield from progress.track(
                remaining, description, total=total, completed=done, console=Console(stderr=True)
            )
