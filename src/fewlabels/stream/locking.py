"""Keeping two runs from changing one state."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from filelock import FileLock, Timeout

from fewlabels.errors import InputError

_PATIENCE_SECONDS = 30


@contextmanager
def locked(path: str | PathLike[str]) -> Iterator[None]:
    """Hold the state, once no other run does. The system frees the lock of a killed run."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    lock = FileLock(target.with_name(f".{target.name}.lock"), is_singleton=True)
    try:
        lock.acquire(_PATIENCE_SECONDS)
    except Timeout as error:
        raise InputError(
            f"Another run is using {path}, so nothing was taken or changed. Try again when it ends."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    try:
        yield
    finally:
        lock.release()
