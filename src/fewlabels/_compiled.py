"""The one way to declare a Numba function: cached where that is possible, and never stale."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(rb"^from fewlabels([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """A decorator like `numba.njit(cache=True, **options)`.

    Numba notices a change only in the function's own file, and pip leaves Numba's cache behind on
    an upgrade. So the function's cached name holds a hash of all the source that it can call.
    """

    def declare(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{_source_hash(Path(function.__code__.co_filename))}"
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # No folder can be written to, so each process compiles for itself.
            return njit(**options)(function)

    return declare


@cache
def _source_hash(file: Path) -> str:
    """Hash a module and, in turn, the modules of this package that it imports as it loads."""
    sources: dict[Path, bytes] = {}
    waiting = [file]
    while waiting:
        if (path := waiting.pop()) in sources or not path.is_file():
            continue
        sources[path] = path.read_bytes()
        for module, names in _IMPORT.findall(sources[path]):
            place = _PACKAGE.joinpath(*module.decode().split("."))
            waiting.append(place.with_suffix(".py"))
            waiting += [place / f"{name}.py" for name in re.findall(r"\w+", names.decode())]
    return hashlib.blake2b(b"".join(sources.values()), digest_size=6).hexdigest()
