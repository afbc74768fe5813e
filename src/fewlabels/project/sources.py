"""The rows that a user hands over: in memory, in a file, or in a folder."""

from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fewlabels._arrays import Data
from fewlabels.errors import InputError, examples
from fewlabels.io.parts import Part, folder_parts
from fewlabels.project.intake import with_vectors
from fewlabels.project.stored import as_frame

Rows = Data | str | PathLike[str]


class Source(NamedTuple):
    """All the rows as a `frame`; or, for a `folder` of Parquet files, those of its first part."""

    frame: pd.DataFrame
    ending: str
    folder: Path | None = None
    parts: tuple[Part, ...] = ()


def read_source(data: Rows, features: np.ndarray | None, reading: dict[str, Any]) -> Source:
    """Read `data`, and put the user's own `features` beside its columns."""
    path = Path(data) if isinstance(data, str | PathLike) else None
    if path is not None and not path.is_dir():
        from fewlabels.io.reading import read_table

        table = read_table(path, **reading)
        return Source(with_vectors(table.frame, features), table.ending)
    if reading:
        raise InputError(f"Unknown options, or ones that only a file takes: {examples(reading)}.")
    if path is None:
        ending = data.attrs.get("ending", ".csv") if isinstance(data, pd.DataFrame) else ".csv"
        return Source(with_vectors(as_frame(data), features), ending)
    if features is not None:
        raise InputError("With a folder of Parquet files, features must be columns in them.")
    parts = folder_parts(path)
    return Source(parts[0].read().to_pandas(), ".parquet", path, tuple(parts))
