"""Read a table from a file, whole or in chunks. The content decides the format, not the name."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels._arrays import Floats
from fewlabels._progress import track
from fewlabels.errors import InputError
from fewlabels.io.delimited import DelimitedReader
from fewlabels.io.filler import without_filler
from fewlabels.io.headers import unique_names
from fewlabels.io.label_studio import is_task, task_rows
from fewlabels.io.limits import MAX_CELL, check_width
from fewlabels.io.records import as_text, is_json, join_tables, object_tables, read_objects
from fewlabels.io.sources import Opened, Source, opened

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as .xlsx or .csv",
    b"\x93NUMPY": "a NumPy array, not a table",
    b"SQLite format 3": "a database or a project, not a table",
    b"%PDF-": "a PDF, not a table",
}


@dataclass
class Table:
    """A file's rows, and how they were read.

    `encoding` and `separator` are `None` where they do not apply. `notes` are sentences for the
    user, on such things as title lines passed over.
    """

    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    encoding: str | None = None
    separator: str | None = None
    notes: list[str] = field(default_factory=list)


def read_table(
    path: Source,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
) -> Table:
    r"""Read CSV, TSV, Excel, Parquet or JSON Lines, gzipped or not.

    The cells of text files and Excel stay text, as written; Parquet and JSON keep their types.

    Parameters
    ----------
    path
        A file's path, or a binary stream.
    encoding, separator
        Overrule what is found in a text file.
    sheet
        The name of an Excel sheet; by default the first that holds a table.

    Examples
    --------
    >>> import io
    >>> table = read_table(io.BytesIO(b"id;note\n007;None\n"))
    >>> table.separator, table.frame.to_dict("records")
    (';', [{'id': '007', 'note': 'None'}])
    """
    table = Table()
    with opened(path, whole=True) as source:
        parts = list(track(_parts(source, table, encoding, separator, sheet), "Reading"))
        if not parts:
            raise InputError("It is empty.")
        alike = all(part.schema == parts[0].schema for part in parts)
        whole = pa.concat_tables(parts) if alike else join_tables(parts)
        table.frame = _frame(whole.select(_used_columns(whole)))
    return table


def read_chunks(
    source: Source,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
) -> Iterator[pd.DataFrame]:
    r"""Yield the rows of `read_table` as frames of a few megabytes, indexed by row position.

    Memory stays constant for text from a file or a pipe, and for Parquet from a file.

    >>> import io
    >>> [chunk.shape for chunk in read_chunks(io.BytesIO(b"a,b\n1,2\n3,4\n"))]
    [(2, 2)]
    """
    start = 0
    unused: set[int] = set()
    with opened(source) as stream:
        for part in _parts(stream, Table(), encoding, separator, sheet):
            if not part.num_rows:
                continue
            positions = range(part.num_columns)
            if not start:
                unused = set(positions) - set(_used_columns(part))
            frame = _frame(part.select([at for at in positions if at not in unused]))
            frame.index += start
            start += len(frame)
            yield frame


def read_array(path: str | os.PathLike[str]) -> Floats:
    """Map a `.npy` file of numbers into memory, one line a row. Pickles are refused."""
    with opened(path) as source:
        if not source.head.startswith(b"\x93NUMPY"):
            raise InputError("It is no .npy file. Write one with numpy.save.")
        try:
            array = np.load(path, mmap_mode="r", allow_pickle=False)
        except ValueError as error:
            raise InputError(f"It is cut short, or holds more than numbers ({error}).") from error
        if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or not array.size:
            raise InputError(
                f"It should hold rows of numbers, but holds {array.dtype} in shape {array.shape}."
            )
        array = np.asarray(array).reshape(len(array), -1)
        check_width(array.shape[1])
    return array


def _parts(
    source: Opened, found: Table, encoding: str | None, separator: str | None, sheet: str | None
) -> Iterator[pa.Table]:
    """Yield the rows as Arrow tables, and write into `found` how they are read."""
    for magic, what in _OTHER_FORMATS.items():
        if source.head.startswith(magic):
            raise InputError(f"It is {what}.")
    if source.head.startswith(b"PK\x03\x04"):
        from fewlabels.io.excel import read_sheet

        cells = read_sheet(source.seekable(), sheet, found.notes)
        yield _checked(without_filler(cells, found.notes, first=True, last=True))
    elif source.head.startswith(b"PAR1\x15"):
        yield from map(_checked, _parquet_parts(source))
    else:
        text, found.encoding = source.text(encoding)
        if separator is None and is_json(source.head):
            yield from map(_checked, object_tables(_json_rows(text, found.notes)))
            return
        reader = DelimitedReader(text, _one_character(separator), found.notes)
        found.separator = reader.separator
        for number, part in enumerate(reader):
            yield _checked(without_filler(part, found.notes, first=not number, last=reader.ended))


def _json_rows(text: TextIO, notes: list[str]) -> Iterator[dict[str, Any]]:
    objects = read_objects(text)
    first = list(islice(objects, 1))
    everything = chain(first, objects)
    return task_rows(everything, notes) if any(map(is_task, first)) else everything


def _one_character(separator: str | None) -> str | None:
    if separator is None:
        return None
    separator = _SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise InputError(f"The separator is one character, or 'tab'; got {separator!r}.")
    return separator


def _parquet_parts(source: Opened) -> Iterator[pa.Table]:
    from pyarrow import parquet

    file = parquet.ParquetFile(source.seekable(), pre_buffer=False, buffer_size=1 << 20)
    # pandas stores a frame's nameless index under such a name.
    names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
    check_width(len(names))
    if not file.metadata.num_rows:
        yield file.schema_arrow.empty_table().select(names)
    for batch in file.iter_batches(max(1_000, 2_000_000 // max(len(names), 1)), columns=names):
        yield pa.table([_plain(cells) for cells in batch.columns], batch.schema.names)


def _plain(cells: pa.Array) -> pa.Array:
    """Reduce Parquet's many types to numbers, booleans, dates and text."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return _plain(cells.dictionary_decode())
    if pa.types.is_date(kind):
        return cells.cast(pa.timestamp("ms"))
    if pa.types.is_decimal(kind) or pa.types.is_time(kind) or pa.types.is_string_view(kind):
        return cells.cast(pa.large_string())
    if pa.types.is_primitive(kind) or _is_text(cells):
        return cells
    values = cells.to_pylist()
    spell = as_text if pa.types.is_nested(kind) else str
    return pa.array([None if value is None else spell(value) for value in values], pa.string())


def _is_text(cells: pa.Array) -> bool:
    return cells.type in (pa.string(), pa.large_string())


def _checked(part: pa.Table) -> pa.Table:
    for name, cells in zip(part.column_names, part.columns, strict=True):
        if _is_text(cells) and cells.nbytes > MAX_CELL:
            longest = pc.max(pc.utf8_length(cells)).as_py() or 0
            if longest > MAX_CELL:
                raise InputError(
                    f"A cell of column {name!r} has {longest:,} characters; "
                    f"the limit is {MAX_CELL:,}."
                )
    return part


def _used_columns(table: pa.Table) -> list[int]:
    """Leave out the columns with neither a name nor a value."""
    return [
        position
        for position, (name, cells) in enumerate(
            zip(table.column_names, table.columns, strict=True)
        )
        if name.strip()
        or not _is_text(cells)
        or pc.any(pc.not_equal(pc.utf8_trim_whitespace(cells), "")).as_py()
    ]


def _frame(table: pa.Table) -> pd.DataFrame:
    columns = {}
    for name, cells in zip(unique_names(table.column_names), table.columns, strict=True):
        if _is_text(cells) or pa.types.is_null(cells.type):
            text = cells.cast(pa.large_string())
            columns[name] = pd.array(text.fill_null("") if text.null_count else text, dtype="str")
        elif cells.null_count and (pa.types.is_integer(cells.type) or cells.type == pa.bool_()):
            # As floats, long whole numbers would lose digits.
            nullable = pd.BooleanDtype() if cells.type == pa.bool_() else pd.Int64Dtype()
            columns[name] = nullable.__from_arrow__(cells)
        else:
            columns[name] = cells.to_pandas()
    return pd.DataFrame(columns, copy=False)
