"""Taking a user's table into a project: its cells and its ids."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels.errors import InputError, examples
from fewlabels.features.columns.cells import texts
from fewlabels.io.names import plain
from fewlabels.io.writing import to_arrow
from fewlabels.project.layout import OURS, VECTOR_PREFIX, Layout


def with_columns(frame: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """The frame under the project's headers, from any letter case or from a file of ours."""
    moved = {
        h: name for name, h in layout.written(layout.columns).items() if h != name and h in frame
    }
    # Where the user's own `confidence` was written as `confidence_original`, the former is ours.
    ours = {name: f"fewlabels:{name}" for name in moved.values()}
    frame = frame.rename(columns=ours | moved)
    spelling = {plain(name): name for name in layout.columns if name not in frame}
    return frame.rename(columns={name: spelling.pop(plain(name), name) for name in frame})


def is_export(frame: pd.DataFrame) -> bool:
    """Whether a table has the columns that `export` adds."""
    return set(OURS) <= set(frame) and bool(frame["source"].isin(["person", "model"]).all())


def with_vectors(frame: pd.DataFrame, vectors: np.ndarray | None) -> pd.DataFrame:
    """The frame, with a hidden column for each of the user's own features."""
    if vectors is None:
        return frame
    vectors = np.asarray(vectors)
    if vectors.ndim != 2 or len(vectors) != len(frame) or vectors.dtype.kind not in "biuf":
        raise InputError(
            f"The features must be numbers, one line for each of the table's {len(frame):,} rows; "
            f"they are {vectors.dtype} of shape {vectors.shape}."
        )
    return pd.concat([frame, pd.DataFrame(vectors).add_prefix(VECTOR_PREFIX)], axis=1)


def as_table(frame: pd.DataFrame, schema: pa.Schema | None = None) -> pa.Table:
    """The frame's cells for storing, in the types of `schema` if rows are already stored."""
    if 0 in frame.shape:
        raise InputError("The table has no rows.")
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()]
        raise InputError(f"Column names must differ; these repeat: {examples(repeated)}.")
    # Spreadsheets and JSON each spell a duration their own way; seconds come back as they went.
    spans = [name for name, kind in frame.dtypes.items() if kind.kind == "m"]
    table = to_arrow(frame.assign(**{name: frame[name].dt.total_seconds() for name in spans}))
    if schema is None:
        return table
    if extra := [name for name in frame if name not in schema.names]:
        raise InputError(f"The project has no such columns: {examples(extra)}. Remove them.")
    if missing := [name for name in schema.names if name not in frame]:
        raise InputError(f"The new rows lack these columns: {examples(missing, most=20)}.")
    return pa.table([_cast(table[field.name], field) for field in schema], schema=schema)


def id_texts(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Ids of any type as text, without the blanks around them."""
    return pc.utf8_trim_whitespace(cells.cast(pa.large_string())).fill_null("")


def checked_ids(cells: pa.ChunkedArray, name: str) -> list[str]:
    """An id column as text, if every row has an id of its own."""
    ids = id_texts(cells).to_pandas()
    if len(blank := np.flatnonzero(ids == "")):
        raise InputError(f"The id column {name!r} is blank in rows {examples(blank + 1)}.")
    if len(repeated := ids[ids.duplicated()].unique()):
        raise repeated_ids(name, repeated)
    return ids.tolist()


def repeated_ids(name: str, repeated: Iterable[str]) -> InputError:
    """Build the error for ids that occur more than once."""
    return InputError(
        f"Each row needs its own id, but column {name!r} repeats {examples(repeated)}. "
        "Without an id column, rows are numbered."
    )


def _cast(cells: pa.Array, field: pa.Field) -> pa.Array:
    worded = (pa.string(), pa.large_string())
    if cells.type in worded and field.type not in worded:
        gaps = texts(cells).codes < 0
        cells = pc.if_else(gaps, None, pc.utf8_trim_whitespace(cells))
    try:
        return cells.cast(field.type)
    except pa.ArrowException as error:
        raise InputError(
            f"Column {field.name!r} is stored as {field.type}, and the new cells do not fit "
            f"({error}). Write numbers plainly and dates as 2024-01-31, or append Parquet."
        ) from error
