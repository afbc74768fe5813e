"""Taking a user's table into a project: its cells and its ids."""

import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels._arrays import Label
from fewlabels.errors import InputError, examples
from fewlabels.features.columns.cells import texts
from fewlabels.io.layout import ENDS, OURS, VECTOR_PREFIX, Layout
from fewlabels.io.parts import as_written, conformed
from fewlabels.io.tag_answers import is_from_doccano, prefixed
from fewlabels.io.writing import to_arrow
from fewlabels.labels.context import Context
from fewlabels.labels.target import Target


def is_export(frame: pd.DataFrame) -> bool:
    """Whether a table has the columns that `export` adds."""
    has_ours = set(OURS) - set(frame) <= ({"confidence"} if set(ENDS) <= set(frame) else set())
    return has_ours and bool(frame["source"].isin(["person", "model"]).all())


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


def check_shape(frame: pd.DataFrame) -> None:
    """Refuse a frame that is empty, or has two columns of one name."""
    if 0 in frame.shape:
        raise InputError("The table has no rows.")
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()]
        raise InputError(f"Column names must differ; these repeat: {examples(repeated)}.")


def as_table(frame: pd.DataFrame) -> pa.Table:
    """The frame's cells for storing."""
    check_shape(frame)
    # Spreadsheets and JSON each spell a duration their own way; seconds come back as they went.
    spans = [name for name, kind in frame.dtypes.items() if kind.kind == "m"]
    return to_arrow(frame.assign(**{name: frame[name].dt.total_seconds() for name in spans}))


def aligned(old: pa.Table, new: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Both tables with the columns of both, each in the old type or else in a wider one."""
    ours, theirs = (dict(zip(t.column_names, t.columns, strict=True)) for t in (old, new))
    for name in ours.keys() & theirs.keys():
        ours[name], theirs[name] = _in_one_type(name, ours[name], theirs[name])
    schema = pa.schema([(name, cells.type) for name, cells in (ours | theirs).items()])
    return conformed(pa.table(ours), schema, len(old)), conformed(
        pa.table(theirs), schema, len(new)
    )


def read_columns(layout: Layout) -> set[str]:
    """The columns that `labels_in` looks at."""
    return {*layout.label_columns, *OURS, *ENDS}


def labels_in(
    table: pa.Table, headers: list[str], layout: Layout, target: Target, context: Context
) -> dict[int, Label]:
    """The labels in a table's label columns, by position. Of an export, only people's count.

    `headers` are those of the whole table, of which this may be some columns.
    """
    wanted = read_columns(layout).intersection(table.column_names)
    cells = as_written(table.select(sorted(wanted))).reset_index(drop=True)
    names = [name for name in layout.label_columns if name in cells]
    if ("label" in names or prefixed(names)) and is_export(cells):
        cells = cells[cells["source"] == "person"]
        context.empty = "no-tag"
    context.from_doccano = names == ["label"] and is_from_doccano(headers)
    return target.in_columns(cells[names], context)


def id_texts(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Ids of any type as text, without the blanks around them."""
    return pc.utf8_trim_whitespace(cells.cast(pa.large_string())).fill_null("")


def checked_ids(cells: pa.ChunkedArray, name: str) -> list[str]:
    """An id column as text, if every row has an id of its own."""
    ids = id_texts(cells).to_pandas()
    if len(blank := np.flatnonzero(ids == "")):
        raise InputError(f"The id column {name!r} is blank in rows {examples(blank + 1)}.")
    if len(repeated := ids[ids.duplicated()].unique()):
        raise InputError(
            f"Each row needs its own id, but column {name!r} repeats {examples(repeated)}. "
            "Without an id column, rows are numbered."
        )
    return ids.tolist()


def _in_one_type(
    name: str, old: pa.ChunkedArray, new: pa.ChunkedArray
) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """Whole numbers make room for fractions, and anything for text, which the featurizer reads."""
    worded, cells = (pa.string(), pa.large_string()), new
    if new.type in worded and old.type not in worded:
        gaps = texts(new.combine_chunks()).codes < 0
        cells = pc.if_else(gaps, None, pc.utf8_trim_whitespace(new))
        if pa.types.is_nested(old.type):  # Text files spell a list as JSON.
            with suppress(ValueError, pa.ArrowException):
                lists = [cell and json.loads(cell) for cell in cells.to_pylist()]
                cells = pa.chunked_array([lists], old.type)
    for kind in [old.type, *[pa.float64()] * pa.types.is_integer(old.type)]:
        with suppress(pa.ArrowException):
            return old.cast(kind), cells.cast(kind)
    try:
        return old.cast(pa.large_string()), new.cast(pa.large_string())
    except pa.ArrowException as error:
        raise InputError(
            f"Column {name!r} is stored as {old.type}, and the new cells, of type {new.type}, do "
            "not fit. Append a Parquet file with the same type."
        ) from error
