"""Read a table from a file, whole or in chunks. The content decides the format, not the name."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, TextIO, Unpack

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels._arrays import Floats
from fewlabels._progress import track
from fewlabels.errors import InputError, unknown_name
from fewlabels.io import arff, other_formats, prodigy, references
from fewlabels.io.delimited import DelimitedReader
from fewlabels.io.filler import Earlier, without_blanks, without_footer
from fewlabels.io.headers import unique_names
from fewlabels.io.label_studio import is_task, task_rows
from fewlabels.io.limits import MAX_CELL, check_width
from fewlabels.io.options import Reading
from fewlabels.io.parquet import is_text, parquet_tables
from fewlabels.io.records import (
    is_json,
    join_tables,
    object_tables,
    page_rows,
    paged_list,
    read_objects,
    unwrapped,
)
from fewlabels.io.sources import PARQUET, WORKBOOKS, Opened, Source, opened


@dataclass
class Table:
    """A file's rows, and how they were read.

    `ending` names the nearest format that can be written; the frame's `attrs` have it and the
    `separator`, which like `encoding` is `None` where it does not apply. `notes` are sentences for
    the user, on such things as title lines passed over.
    """

    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    ending: str = ".csv"
    encoding: str | None = None
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
    exact: list[str] = field(default_factory=list)
    """Columns of a sheet or JSON in which 1.234 is a stored number."""


def read_table(path: Source, **reading: Unpack[Reading]) -> Table:
    r"""Read a text file, a workbook, Parquet, JSON, ARFF or references, gzipped or not.

    The cells of text files and Excel stay text, as written; Parquet and JSON keep their types.

    Parameters
    ----------
    path
        A file's path, or a binary stream.
    encoding, separator
        Overrule what is found in a text file.
    sheet
        The name of an Excel sheet; by default the first that holds a table. Or that of a list
        inside a JSON object.
    skip_lines
        How many lines stand above the header.
    header_lines
        How many lines the header has; 0 if there is none.
    keep_last
        Whether the last line is a row.

    Examples
    --------
    >>> import io
    >>> table = read_table(io.BytesIO(b"id;note\n007;None\n"))
    >>> table.separator, table.frame.to_dict("records")
    (';', [{'id': '007', 'note': 'None'}])
    """
    table = Table()
    with opened(path, whole=True) as source:
        parts = list(track(_parts(source, table, reading, whole=True), "Reading"))
        if not parts:
            raise InputError("It is empty.")
        alike = all(part.schema == parts[0].schema for part in parts)
        whole = pa.concat_tables(parts) if alike else join_tables(parts)
        table.frame = _frame(whole.select(_used_columns(whole)))
    table.frame.attrs |= {
        "ending": table.ending,
        "separator": table.separator,
        "exact": json.dumps(table.exact),  # pandas would copy a list at every step, name by name.
    }
    return table


def exact_columns(frame: pd.DataFrame) -> list[str]:
    """`Table.exact` for a frame that `read_table` gave, and none for another."""
    return json.loads(frame.attrs.get("exact", "[]"))


def read_chunks(
    source: Source, *, lines_gone: int = 0, **reading: Unpack[Reading]
) -> Iterator[pd.DataFrame]:
    r"""Yield the rows of `read_table` as frames of a few megabytes, indexed by row position.

    Memory stays constant for text from a file or a pipe, and for Parquet from a file.
    `lines_gone` were taken from under the header by another reader.

    >>> import io
    >>> [chunk.shape for chunk in read_chunks(io.BytesIO(b"a,b\n1,2\n3,4\n"))]
    [(2, 2)]
    """
    start = 0
    unused: set[int] = set()
    with opened(source) as stream:
        for part in _parts(stream, Table(), reading, whole=False, lines_gone=lines_gone):
            if not part.num_rows:
                continue
            positions = range(part.num_columns)
            if not start:
                unused = set(positions) - set(_used_columns(part))
            frame = _frame(part.select([at for at in positions if at not in unused]))
            frame.index += start
            start += len(frame)
            yield frame


def sheet_names(path: Source) -> list[str]:
    """A workbook's sheets, the hidden among them. Other files have none."""
    with opened(path) as source:
        if not source.head.startswith(WORKBOOKS):
            return []
        from fewlabels.io.workbooks import list_sheets

        return list_sheets(source.seekable())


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
        check_width(range(array.shape[1]))
    return array


def _parts(
    source: Opened, found: Table, reading: Reading, *, whole: bool, lines_gone: int = 0
) -> Iterator[pa.Table]:
    """Yield the rows as Arrow tables, and write into `found` how they are read."""
    if unknown := reading.keys() - Reading.__annotations__.keys():
        raise unknown_name("reading option", min(unknown), Reading.__annotations__)
    if min(reading.get("skip_lines") or 0, reading.get("header_lines") or 0) < 0:
        raise InputError("A number of lines cannot be negative.")
    other_formats.refuse_binary(source.head)
    if source.head.startswith(WORKBOOKS):
        from fewlabels.io.workbooks import read_sheet

        found.ending = ".xlsx"
        cells, found.exact = read_sheet(source.seekable(), reading, found.notes)
        cells = without_blanks(cells, found.notes)
        parts: Iterable[pa.Table] = [
            without_footer(cells, found.notes, keep_last=reading.get("keep_last"))
        ]
    elif source.head.startswith(PARQUET):
        _refuse_line_options(reading)
        found.ending, parts = ".parquet", parquet_tables(source)
    else:
        parts = _text_parts(source, found, reading, whole=whole, lines_gone=lines_gone)
    return map(_checked, parts)


def _refuse_line_options(reading: Reading) -> None:
    if any(reading.get(name) is not None for name in ("skip_lines", "header_lines", "keep_last")):
        raise InputError(
            "Its format names the columns and rows itself; the options on header, skipped and "
            "last lines are for delimited text and sheets."
        )


def _text_parts(
    source: Opened, found: Table, reading: Reading, *, whole: bool, lines_gone: int
) -> Iterator[pa.Table]:
    text, found.encoding = source.text(reading.get("encoding"))
    head = source.start(found.encoding) if reading.get("separator") is None else ""
    if is_json(head) or references.is_references(head) or arff.is_arff(head):
        _refuse_line_options(reading)
    if is_json(head):
        found.ending = ".jsonl"
        return object_tables(_json_rows(text, reading.get("sheet"), found.notes), found.exact)
    if references.is_references(head):
        found.ending = ".ris"
        return object_tables(references.read_references(text.read()))
    if arff.is_arff(head):
        return object_tables(arff.read_arff(text))
    other_formats.refuse_text(head)
    return _delimited_parts(source, text, found, reading, whole=whole, lines_gone=lines_gone)


def _delimited_parts(
    source: Opened, text: TextIO, found: Table, reading: Reading, *, whole: bool, lines_gone: int
) -> Iterator[pa.Table]:
    """Hold back the last part that has rows, or with `whole` all parts, to look for a footer."""
    name = source.name.lower().removesuffix(".gz")
    plain_text = name.endswith(".txt")
    reader = DelimitedReader(text, reading, found.notes, plain_text=plain_text)
    if not (reader.separator or reading.get("separator")):
        other_formats.refuse_ending(name)
    reader.count_also(lines_gone)
    found.separator = reader.separator
    found.ending = ".tsv" if reader.separator == "\t" else ".csv"
    held: list[pa.Table] = []
    given = 0

    def read_again() -> Iterator[pa.Table]:
        text, _ = source.again().text(found.encoding)
        parts = DelimitedReader(text, reading, [], plain_text=plain_text)
        return (without_blanks(part, []) for part in islice(parts, given))

    for part in (without_blanks(part, found.notes) for part in reader):
        if not whole and held and len(part) > 2:
            yield pa.concat_tables(held)
            given, held = given + len(held), []
        held.append(part)
    earlier: Earlier | None = list
    if given or lines_gone:
        earlier = None if source.is_pipe else read_again
    last = pa.concat_tables(held)
    yield without_footer(last, found.notes, keep_last=reading.get("keep_last"), earlier=earlier)


def _json_rows(text: TextIO, name: str | None, notes: list[str]) -> Iterable[dict[str, Any]]:
    objects = read_objects(text)
    first = list(islice(objects, 2))
    if len(first) == 1 and not _is_one_row(first[0]):
        first = unwrapped(first[0], name, notes)
    elif len(first) == 2 and (name := name or paged_list(first[0])):
        notes.append(f"Read the list {name!r} of each line.")
        objects = page_rows(chain(first, objects), name)
        first = list(islice(objects, 2))
    everything = chain(first, objects)
    if any(map(is_task, first[:1])):
        return task_rows(everything, notes)
    if any(map(prodigy.is_annotation, first[:1])):
        return prodigy.annotation_rows(everything, notes)
    return everything


def _is_one_row(record: dict[str, Any]) -> bool:
    """Tell a lone annotation or task from an object that wraps the rows."""
    if is_task(record):
        return len(record) > 1 or not any(isinstance(v, list) for v in record["data"].values())
    return prodigy.is_annotation(record)


def _checked(part: pa.Table) -> pa.Table:
    for name, cells in zip(part.column_names, part.columns, strict=True):
        if is_text(cells) and (pc.max(pc.binary_length(cells)).as_py() or 0) > MAX_CELL:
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
        or not is_text(cells)
        or pc.any(pc.not_equal(pc.utf8_trim_whitespace(cells), "")).as_py()
    ]


def _frame(table: pa.Table) -> pd.DataFrame:
    columns = {}
    for name, cells in zip(unique_names(table.column_names), table.columns, strict=True):
        if is_text(cells) or pa.types.is_null(cells.type):
            text = cells.cast(pa.large_string())
            columns[name] = pd.array(text.fill_null("") if text.null_count else text, dtype="str")
        elif cells.null_count and (pa.types.is_integer(cells.type) or cells.type == pa.bool_()):
            # As floats, long whole numbers would lose digits.
            nullable = pd.BooleanDtype() if cells.type == pa.bool_() else pd.Int64Dtype()
            columns[name] = nullable.__from_arrow__(cells)
        else:
            columns[name] = cells.to_pandas()
    return pd.DataFrame(columns, copy=False)
