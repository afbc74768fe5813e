"""Trees of named parts and arrays as bytes: a zip of `model.json` and `.npy` files.

A part is a dataclass that only predicts. Its name and its fields' names are the stored format, so
they never change; `docs/model.md` lists them.
"""

import json
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from importlib import import_module
from io import BytesIO
from typing import Any, TypeVar
from zipfile import ZipFile, ZipInfo

import numpy as np
from scipy import sparse

from fewlabels.errors import FewLabelsError, InputError

FORMAT = 1
MANIFEST = "model.json"

Class = TypeVar("Class", bound=type)

_NAMES: dict[type, str] = {}


def part(name: str) -> Callable[[Class], Class]:
    """Let a dataclass in this package be stored under `name`. Its `__post_init__` checks it."""

    def register(cls: Class) -> Class:
        _NAMES[cls] = name
        return cls

    return register


def require(condition: Any, what: str) -> None:
    """Refuse a part whose arrays do not fit together."""
    if not condition:
        raise ValueError(what)


@contextmanager
def checking() -> Iterator[None]:
    """Whatever goes wrong while a file's parts are put together and tried, the file is at fault."""
    try:
        yield
    except FewLabelsError:
        raise
    except Exception as error:
        raise InputError(f"This is not a saved model, or it is damaged ({error}).") from error


def pack(tree: Any, describe: Callable[[Any], dict[str, Any]] | None = None) -> bytes:
    """`describe` gives the fields, and the name as `part`, of any object that is not a part."""
    arrays: dict[int, tuple[str, np.ndarray]] = {}

    def encoded(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, list | tuple):
            return [encoded(item) for item in value]
        if isinstance(value, np.ndarray):
            return {"array": arrays.setdefault(id(value), (f"{len(arrays)}.npy", value))[0]}
        if sparse.issparse(value):
            names = "data", "indices", "indptr", "shape"
            found = {"part": "csr"} | {name: getattr(value.tocsr(), name) for name in names}
        elif type(value) in _NAMES or describe is None:
            found = {"part": _NAMES[type(value)]}
            found |= {field.name: getattr(value, field.name) for field in fields(value)}
        else:
            found = describe(value)
        return {name: encoded(item) for name, item in found.items()}

    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        # A bare ZipInfo has a fixed date, so that one model always gives the same bytes.
        archive.writestr(ZipInfo(MANIFEST), json.dumps({"format": FORMAT, "model": encoded(tree)}))
        for name, array in arrays.values():
            with archive.open(ZipInfo(name), "w", force_zip64=True) as file:
                np.lib.format.write_array(file, array, allow_pickle=False)
    return buffer.getvalue()


def unpack(data: bytes, builders: Mapping[str, Callable[..., Any]] | None = None) -> Any:
    """The tree that `pack` was given. `builders` restore what `describe` described."""
    known = {"csr": _csr, **(builders or {})}

    def decoded(value: Any) -> Any:
        if isinstance(value, list):
            return [decoded(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "part" not in value:
            with archive.open(value["array"]) as file:
                return checked_array(np.lib.format.read_array(file, allow_pickle=False))
        name = value.pop("part")
        build = known.get(name) or _class_named(name)
        return build(**{field: decoded(item) for field, item in value.items()})

    with checking(), ZipFile(BytesIO(data)) as archive:
        manifest = json.loads(archive.read(MANIFEST))
        if manifest["format"] > FORMAT:
            raise InputError("A later fewlabels saved this model; upgrade to read it.")
        return decoded(manifest["model"])


def checked_array(array: np.ndarray) -> np.ndarray:
    """The array, if it holds real numbers and no gaps."""
    require(array.dtype.kind in "biuf" and not np.isnan(array).any(), "an array is not of numbers")
    return array


def _csr(data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, shape: list[int]) -> Any:
    matrix = sparse.csr_matrix((data, indices, indptr), tuple(shape))
    matrix.check_format(full_check=True)  # SciPy's compiled loops check no bounds.
    return matrix


def _class_named(name: str) -> type:
    if name not in _NAMES.values():
        for module in pkgutil.walk_packages(import_module(__package__).__path__, f"{__package__}."):
            import_module(module.name)
    for cls, own in _NAMES.items():
        if own == name:
            return cls
    raise InputError(f"This model has a part, {name!r}, that a later fewlabels saved; upgrade.")
