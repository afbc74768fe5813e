"""The rows that a user hands over: in memory, in a file, or in a folder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewlabels._arrays import Data
from fewlabels.errors import InputError, examples
from fewlabels.features.columns import pictures
from fewlabels.features.pool import as_data
from fewlabels.io.names import without_index
from fewlabels.io.parts import Part, folder_parts, parquet_files, relative
from fewlabels.project.intake import with_vectors

Rows = Data | str | PathLike[str]
_GLANCED_ROWS = 16


@dataclass(frozen=True)
class Source:
    """All the rows as a `frame`; or, for a `folder` of Parquet files, those of its first part.

    The paths in the `picture_columns` start from `picture_folder`. `id` names a column that
    holds ids by its nature.
    """

    frame: pd.DataFrame
    ending: str = ".csv"
    folder: Path | None = None
    parts: Sequence[Part] = ()
    picture_columns: Sequence[str] = ()
    picture_folder: Path | None = None
    id: str | None = None
    notes: Sequence[str] = ()

    @property
    def separator(self) -> str | None:
        """What stood between the cells, if the rows come from a text file."""
        return self.frame.attrs.get("separator")

    @property
    def exact(self) -> Sequence[str]:
        """The columns in which 1.234 was stored as a number, if the rows come from a file."""
        from fewlabels.io.reading import exact_columns

        return exact_columns(self.frame)

    def seen_from(self, folder: Path | None) -> pd.DataFrame:
        """The frame, with the paths of its pictures starting from another folder."""
        if folder is None or self.picture_folder is None:
            return self.frame
        pictures.check_folder(folder)
        if self.picture_folder.samefile(folder):
            return self.frame
        way = Path(relative(self.picture_folder, folder))
        moved = {
            name: self.frame[name].map(lambda cell: cell and (way / cell).as_posix(), "ignore")
            for name in self.picture_columns
        }
        return self.frame.assign(**moved)


def as_frame(X: Data) -> pd.DataFrame:
    """Rows in any form as a frame with text headers: `text` for texts, `x0`... for an array."""
    X = as_data(X)
    if hasattr(X, "tocsr"):
        raise InputError("A project holds a table. For a sparse matrix, use a Learner.")
    if isinstance(X, pd.DataFrame):
        return (frame := without_index(X)).set_axis(list(map(str, frame.columns)), axis=1)
    return pd.DataFrame({"text": X}) if X.ndim == 1 else pd.DataFrame(X).add_prefix("x")


def read_source(
    data: Rows,
    features: np.ndarray | None,
    reading: dict[str, Any],
    images: str | PathLike[str] | None,
    known_images: Path | None = None,
) -> Source:
    """Read `data`, put the user's own `features` beside its columns, and find its pictures.

    Without `images`, pictures are sought beside the file, in `known_images`, and in the working
    folder.
    """
    path = Path(data) if isinstance(data, str | PathLike) else None
    if path is not None and not path.is_dir():
        from fewlabels.io.reading import read_table

        table = read_table(path, **reading)
        frame = table.frame
        frame.attrs["folder"] = str(path.parent)
        source = Source(frame, table.ending, notes=table.notes)
    elif reading:
        raise InputError(f"Unknown options, or ones that only a file takes: {examples(reading)}.")
    elif path is None:
        frame = as_frame(data)
        source = Source(frame, frame.attrs.get("ending", ".csv"))
    elif parquet_files(path):
        if features is not None:
            raise InputError("With a folder of Parquet files, features must be columns in them.")
        parts = folder_parts(path)
        return Source(parts[0].read().to_pandas(), ".parquet", path, parts)
    elif any(pictures.names_picture(file.name) for file in path.rglob("*")):
        frame, notes = pictures.picture_table(path)
        source, images = Source(frame, id=pictures.FILE_COLUMN, notes=notes), path
    else:
        raise InputError(f"{path} holds no .parquet file, and no picture.")
    places = [images] if images else [frame.attrs.get("folder"), known_images, Path.cwd()]
    source = replace(source, frame=with_vectors(frame, features).copy(deep=False))
    found = _with_pictures(source, [Path(place).resolve() for place in places if place])
    if images and not found.picture_columns:
        raise InputError(f"No column of the table names pictures that are in {images}.")
    return found


def _with_pictures(source: Source, places: list[Path]) -> Source:
    frame = source.frame
    # A glance spares a wide table the closer look at every column.
    glance = frame.iloc[:: len(frame) // _GLANCED_ROWS + 1].to_numpy(dtype=object).T
    named = [any(isinstance(c, str) and pictures.names_picture(c) for c in cs) for cs in glance]
    for place in places if any(named) else []:
        frame.attrs["folder"] = str(place)
        if columns := pictures.picture_columns(frame.loc[:, named]):
            return replace(source, picture_columns=columns, picture_folder=place)
    return source
