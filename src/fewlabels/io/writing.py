"""Write tables, and any other output, whole or not at all."""

import gzip
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels._arrays import Ints, blocks
from fewlabels._parallel import threaded
from fewlabels.errors import InputError, examples, unknown_name
from fewlabels.io.formulas import guard

_TEXT_FORMATS = (".csv", ".tsv", ".jsonl")
_FORMATS = (*_TEXT_FORMATS, *(f"{name}.gz" for name in _TEXT_FORMATS), ".xlsx", ".parquet")


def check_target(path: str | os.PathLike[str], *, force: bool = False) -> None:
    """Refuse an output path now, rather than after the work that is to fill it."""
    path = Path(path)
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is not a file.")
    if path.exists() and not force:
        raise InputError(f"{path} already exists. Choose another name, or overwrite it: --force.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")


@contextmanager
def atomic_write(path: str | os.PathLike[str], *, force: bool = False) -> Iterator[Path]:
    """Give a temporary path to write, which becomes `path` if the block ends well.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with atomic_write(Path(folder, "note.txt")) as temporary:
    ...         _ = temporary.write_text("whole")
    ...     Path(folder, "note.txt").read_text()
    'whole'
    """
    check_target(path, force=force)
    target = Path(path).resolve()
    # The same folder makes the renaming atomic; the same suffix lets writers pick their format.
    temporary = target.with_name(f".{secrets.token_hex(6)}.part{target.suffix}")
    try:
        temporary.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        _publish(temporary, target, force=force)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if temporary.exists():
            temporary.unlink()


def _publish(temporary: Path, target: Path, *, force: bool) -> None:
    """Give the file its name, and see that the name survives a power cut."""
    if force:
        temporary.replace(target)
    else:
        try:
            # Unlike renaming, linking fails if another process has made the target meanwhile.
            target.hardlink_to(temporary)
        except OSError:  # Or the file system has no links.
            check_target(target)
            temporary.replace(target)
    # Windows and some network drives cannot flush a folder.
    with suppress(OSError), ExitStack() as stack:
        folder = os.open(target.parent, os.O_RDONLY)
        stack.callback(os.close, folder)
        os.fsync(folder)


def table_format(path: str | os.PathLike[str]) -> str:
    """Give the ending that decides how a table is written.

    >>> table_format("Out.CSV.gz")
    '.csv.gz'
    """
    name = Path(path).name.lower()
    for ending in _FORMATS:
        if name.endswith(ending):
            return ending
    if name.endswith(".gz"):
        return ".csv.gz"
    raise unknown_name("file ending", Path(path).suffix, _FORMATS)


def write_table(
    frames: pd.DataFrame | Iterable[pd.DataFrame],
    path: str | os.PathLike[str],
    *,
    force: bool = False,
    choices: tuple[str, Sequence[str]] | None = None,
) -> None:
    """Write a frame, or its chunks, in the format that the path's ending names.

    Parameters
    ----------
    frames
        A frame, or frames with the same columns. The index is not written.
    path
        Ends in .csv, .tsv or .jsonl (each perhaps with .gz), .xlsx or .parquet.
    force
        Overwrite an existing file.
    choices
        For Excel: a column that people are to fill in, and the values of its drop-down.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_table(pd.DataFrame({"a": ["=1+1", "-1"]}), Path(folder, "out.csv"))
    ...     Path(folder, "out.csv").read_text().split()
    ['a', "'=1+1", '-1']
    """
    ending = table_format(path)
    with atomic_write(path, force=force) as temporary:
        tables = map(to_arrow, [frames] if isinstance(frames, pd.DataFrame) else frames)
        first = next(tables, None)
        if first is None:
            raise InputError(f"There are no rows to write to {path}.")
        everything = chain([first], tables if ".jsonl" in ending else _like(first, tables))
        if ending == ".xlsx":
            from fewlabels.io.excel import write_sheet

            write_sheet(everything, temporary, choices=choices)
        elif ending == ".parquet":
            _write_parquet(everything, first.schema, temporary)
        else:
            _write_text(everything, first, temporary, ending)


def _like(first: pa.Table, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The header is written already, so later chunks can bring no column of their own."""
    known = set(first.column_names)
    for table in tables:
        if new := [name for name in table.column_names if name not in known]:
            raise InputError(
                f"Later rows have the columns {examples(new)}, which the first rows lack. "
                "Write a .jsonl file instead."
            )
        yield table


def to_arrow(frame: pd.DataFrame) -> pa.Table:
    """Convert a frame, without its index. A column of mixed types becomes text."""
    columns = []
    for _, values in frame.items():
        try:
            cells = pa.array(values, from_pandas=True)
        except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):
            cells = pa.array(values.astype("str"))  # Values of mixed types.
        if pa.types.is_dictionary(cells.type):
            cells = cells.cast(cells.type.value_type)
        if cells.type in (pa.null(), pa.string()):
            cells = cells.cast(pa.large_string())
        columns.append(cells)
    return pa.table(columns, [str(name) for name in frame.columns])


def _write_parquet(tables: Iterable[pa.Table], schema: pa.Schema, path: Path) -> None:
    from pyarrow import parquet

    with parquet.ParquetWriter(path, schema) as writer:
        for table in tables:
            try:
                table = table.cast(schema)
            except pa.ArrowException as error:
                raise InputError(
                    f"A column changes its type in later rows ({error}). Write a .csv file instead."
                ) from error
            writer.write_table(table)


def _write_text(tables: Iterable[pa.Table], first: pa.Table, path: Path, ending: str) -> None:
    separator = "\t" if ".tsv" in ending else ","
    with gzip.open(path, "wb", 4) if ending.endswith(".gz") else path.open("wb") as file:
        if ".jsonl" not in ending:
            names = [pa.array([name], pa.large_string()) for name in first.column_names]
            header = _lines(names, separator)
            # Without the mark Excel garbles accents; with it, plainer tools garble the first name.
            texts = [cells for cells in names + first.columns if cells.type == pa.large_string()]
            if any(pc.all(pc.string_is_ascii(cells)).as_py() is False for cells in texts):
                file.write(b"\xef\xbb\xbf")
            file.write(header)
        parts = (table[block] for table in tables for block in blocks(table.num_rows))
        if ".jsonl" in ending:
            file.writelines(map(_objects, parts))
        else:
            file.writelines(threaded(lambda part: _lines(part.columns, separator), parts))


def _objects(table: pa.Table) -> bytes:
    lines = (json.dumps(row, ensure_ascii=False, default=str) + "\n" for row in table.to_pylist())
    return "".join(lines).encode()


def _large(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())


def _spelled(cells: Any) -> pa.Array:
    """Spell a column for CSV, quoting only the cells that need it."""
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return cells.cast(pa.large_string()).fill_null("")
    if cells.type != pa.large_string():
        cells = pa.array(cells.to_pandas().astype("str"), pa.large_string())
    cells = cells.fill_null("") if cells.null_count else cells
    odd = _not_plain_numbers(cells)
    if odd is not None and (not len(odd) or _escaped(cells.take(odd)) == cells.take(odd)):
        return cells
    return _escaped(cells)


def _bytes_of(cells: pa.Array) -> tuple[Ints, Ints]:
    """The bytes of all texts in a row, and where each text starts, and the last one ends."""
    _, offsets, data = cells.buffers()
    edges = np.frombuffer(offsets, np.int64)[cells.offset : cells.offset + len(cells) + 1]
    return np.frombuffer(data or b"", np.uint8)[edges[0] : edges[-1]], edges - edges[0]


def _not_plain_numbers(cells: pa.Array) -> Ints | None:
    """The cells with more than digits, points and a leading minus; None if there are many."""
    data, edges = _bytes_of(cells)
    odd = (data - ord("0") > 9) & (data != ord("."))
    starts = edges[: np.searchsorted(edges, len(data))]
    odd[starts] &= data[starts] != ord("-")
    if np.count_nonzero(odd) > len(cells) // 4:
        return None
    return np.searchsorted(edges, np.flatnonzero(odd), "right") - 1


def _escaped(cells: pa.Array) -> pa.Array:
    cells = guard(cells)
    # Any usual separator is quoted, since a spreadsheet may split at another one than ours.
    special = pc.match_substring_regex(cells, '[",;|\t\r\n]')
    if not pc.any(special).as_py():
        return cells
    doubled = pc.replace_substring(cells, '"', '""')
    quoted = pc.binary_join_element_wise(_large('"'), doubled, _large('"'), _large(""))
    return pc.if_else(special, quoted, cells)


def _lines(columns: Sequence[Any], separator: str) -> memoryview:
    *cells, last = map(_spelled, columns)
    last = pc.binary_join_element_wise(last, _large(""), _large("\n"))
    return _bytes_of(pc.binary_join_element_wise(*cells, last, _large(separator)))[0].data
