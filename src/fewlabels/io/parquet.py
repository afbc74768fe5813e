"""Read one Parquet file, with its columns in a few plain types."""

from collections.abc import Iterator

import pyarrow as pa
from pyarrow import parquet

from fewlabels.io.limits import check_width
from fewlabels.io.parts import is_vector, without_pandas_index
from fewlabels.io.records import as_text
from fewlabels.io.sources import Opened


def parquet_tables(source: Opened) -> Iterator[pa.Table]:
    """The file's rows, a batch at a time."""
    file = parquet.ParquetFile(source.seekable(), pre_buffer=False, buffer_size=1 << 20)
    empty = without_pandas_index(file.schema_arrow.empty_table(), 0)
    check_width(empty.column_names)
    if not file.metadata.num_rows:
        yield empty
    start = 0
    for batch in file.iter_batches(max(1_000, 2_000_000 // max(empty.num_columns, 1))):
        table = without_pandas_index(pa.Table.from_batches([batch]), start)
        yield pa.table([_plain(c.combine_chunks()) for c in table.columns], table.column_names)
        start += len(batch)


def _plain(cells: pa.Array) -> pa.Array:
    """Reduce Parquet's many types to numbers, booleans, dates, text and vectors."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return _plain(cells.dictionary_decode())
    if pa.types.is_date(kind):
        return cells.cast(pa.timestamp("ms"))
    if pa.types.is_decimal(kind) or pa.types.is_time(kind) or pa.types.is_string_view(kind):
        return cells.cast(pa.large_string())
    if pa.types.is_primitive(kind) or is_text(cells) or is_vector(kind):
        return cells
    values = cells.to_pylist()
    spell = as_text if pa.types.is_nested(kind) else str
    return pa.array([None if value is None else spell(value) for value in values], pa.string())


def is_text(cells: pa.Array) -> bool:
    """Whether the cells are strings, of either width."""
    return cells.type in (pa.string(), pa.large_string())
