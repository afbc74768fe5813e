"""Features of pictures: a pretrained model's embedding of the pixels, never of the file's name."""

import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from fewlabels._arrays import Floats
from fewlabels._parallel import threaded
from fewlabels._progress import track
from fewlabels.errors import EmbeddingError, InputError
from fewlabels.features.columns.cells import Distinct
from fewlabels.features.columns.column import Column
from fewlabels.features.columns.pictures import (
    PictureError,
    check_file,
    missing_extra,
    named_problems,
    open_picture,
)
from fewlabels.features.encoders.pieces import Piece, Settings
from fewlabels.features.encoders.pretrained import hub
from fewlabels.features.encoders.pretrained.cache import cached_vectors, files_hash
from fewlabels.features.encoders.pretrained.vision import SIDE, WIDTH, PictureModel

_PICTURES_A_STEP = 32
_MODEL = f"{hub.pinned(hub.PICTURES)}, {SIDE} pixels"


def encode_pictures(column: Column, distinct: Distinct, settings: Settings) -> Piece:
    """Give each picture a vector of length one. A gap, and a file that is of no use, get zeros."""
    if column.encoding.setdefault("model", _MODEL) != _MODEL:
        raise EmbeddingError(f"Another picture model read the pool's column {column.name!r}.")
    paths = [Path(path) for path in distinct.values.to_pylist()]
    vectors, problems = embed_pictures(paths)
    if problems:
        start = _shared_folder(paths)
        listed = named_problems(
            {str(p.relative_to(start) if start else p): why for p, why in problems.items()}
        )
        if len(problems) == len(paths):
            raise InputError(
                f"No picture of column {column.name!r} can be read in {start}: {listed}."
            )
        if column.stop:
            warnings.warn(f"Column {column.name!r} counts as empty for {listed}.", stacklevel=2)
        else:
            column.reason += f"; {len(problems):,} passed over, counting {listed}"
    vectors = np.vstack([vectors, np.zeros((1, WIDTH), np.float32)])
    return lambda block: vectors[distinct.codes[block]]


def embed_pictures(paths: list[Path]) -> tuple[Floats, dict[Path, str]]:
    """The vectors, each computed once for a file's content; and what is wrong with which file."""
    if not all(map(find_spec, ("PIL", "torch", "transformers"))):
        raise missing_extra()
    problems: dict[Path, str] = {}

    def key(path: Path) -> str:
        try:
            check_file(path)
        except PictureError as error:
            problems[path] = str(error)
            return ""
        return files_hash([path])

    def pixels(path: Path) -> np.ndarray | None:
        try:
            return np.asarray(open_picture(path, SIDE).resize((SIDE, SIDE), reducing_gap=3))
        except PictureError as error:
            problems[path] = str(error)
            return None

    def compute(rows: list[int]) -> Floats:
        with warnings.catch_warnings(action="ignore"):  # Pillow warns of large files and odd tags.
            pictures = list(threaded(pixels, (paths[row] for row in rows)))
        found = np.full((len(rows), WIDTH), np.nan, np.float32)
        if read := [at for at, picture in enumerate(pictures) if picture is not None]:
            found[read] = _model()([pictures[at] for at in read])
        return found

    keys = list(track(threaded(key, paths), "Reading pictures", total=len(paths)))
    vectors = cached_vectors(_MODEL, keys, compute, "pictures", _PICTURES_A_STEP)
    return np.nan_to_num(vectors.reshape(len(paths), WIDTH), copy=False), problems


def _shared_folder(paths: list[Path]) -> Path | None:
    return next((up for up in paths[0].parents if all(p.is_relative_to(up) for p in paths)), None)


@cache
def _model() -> PictureModel:
    try:
        return PictureModel()
    except Exception as error:  # The hub's client and the libraries raise bare exceptions.
        message = f"Cannot load the picture model {hub.PICTURES!r}: {hub.first_line(error)}."
        raise EmbeddingError(message) from error
