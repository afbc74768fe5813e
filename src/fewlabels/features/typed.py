"""Rows with their columns typed but not encoded, for a user's own pipeline."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fewlabels._arrays import Data, Ints
from fewlabels.features.columns.cells import texts
from fewlabels.features.columns.column import Column
from fewlabels.features.columns.inputs import Columns
from fewlabels.features.columns.pictures import picture_paths
from fewlabels.features.columns.reading import read_values


def typed_frame(columns: Sequence[Column], rows: Data, positions: Ints | None) -> pd.DataFrame:
    """Give the columns in use as floats, dates and text. A gap in prose is "", elsewhere NaN."""
    used = [column for column in columns if column.kind != "ignore"]
    table = Columns(rows)
    table.match([column.name for column in columns], [column.name for column in used])
    return pd.DataFrame({column.name: _typed(column, table, positions) for column in used})


def _typed(column: Column, table: Columns, positions: Ints | None) -> Any:
    if column.kind == "vector":
        return pd.Series(list(np.asarray(read_values(column, table))), dtype=object)
    if column.kind in ("number", "date"):
        values = np.asarray(read_values(column, table, positions), np.float64)
        if column.kind == "number":
            return values
        return np.round(values * 86_400_000).astype("datetime64[ms]")
    distinct = texts(table[column.name])
    if column.kind == "picture":
        distinct = picture_paths(distinct, table.folder)
    spelled = distinct.values.take(pa.array(distinct.codes, mask=distinct.codes < 0))
    return pd.array(spelled.fill_null("") if column.kind == "text" else spelled, dtype="str")
