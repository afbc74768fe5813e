"""Write tables, and any other output, whole or not at all."""

import gzip
import json
import math
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels._arrays import Ints, blocks
from fewlabels._parallel import threaded
from fewlabels.errors import InputError, examples, unknown_name
from fewlabels.io.formulas import guard
from fewlabels.io.records import as_text
from fewlabels.io.references import ris_text

_TEXT_FORMATS = (".csv", ".tsv", ".jsonl")
_FORMATS = (*_TEXT_FORMATS, *(f"{name}.gz" for name in _TEXT_FORMATS), ".xlsx", ".parquet", ".ris")


class Choices(NamedTuple):
    """A column that people are to fill in, and its drop-down's values; `several` may be typed."""

    column: str
    values: Sequence[str]
    several: bool = False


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
    choices: Choices | tuple[str, Sequence[str]] | None = None,
    relevant: str | None = None,
    verbatim: bool = False,
) -> list[str]:
    """Write a frame, or its chunks, in the format that the path's ending names.

    Returns sentences for the user, if any cell was not written as it is.

    Parameters
    ----------
    frames
        A frame, or frames with the same columns. The index is not written.
    path
        Ends in .csv, .tsv or .jsonl (each perhaps with .gz), .xlsx, .parquet or .ris.
    force
        Overwrite an existing file.
    choices
        For Excel: a column that people are to fill in, and the values of its drop-down.
    relevant
        For RIS: the class that ASReview is to take as relevant, if its name does not tell.
    verbatim
        For CSV and TSV: put no apostrophe before text that a spreadsheet would run.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = write_table(pd.DataFrame({"a": ["=1+1", "-1"]}), Path(folder, "out.csv"))
    ...     Path(folder, "out.csv").read_text().split()
    ['a', "'=1+1", '-1']
    """
    ending, guarded = table_format(path), 0
    with atomic_write(path, force=force) as temporary:
        tables = map(to_arrow, [frames] if isinstance(frames, pd.DataFrame) else frames)
        first = next(tables, None)
        if first is None:
            raise InputError(f"There are no rows to write to {path}.")
        everything = chain([first], tables if ".jsonl" in ending else _like(first, tables))
        if ending == ".xlsx":
            from fewlabels.io.excel import write_sheet

            write_sheet(everything, temporary, choices=Choices(*choices) if choices else None)
        elif ending == ".parquet":
            _write_parquet(everything, first.schema, temporary)
        elif ending == ".ris":
            rows = [row for table in everything for row in table.to_pylist()]
            temporary.write_bytes(ris_text(rows, choices[1] if choices else [], relevant).encode())
        else:
            guarded = _write_text(everything, first, temporary, ending, verbatim=verbatim)
    note = (
        f"{guarded:,} text(s) that a spreadsheet would run as a formula now start with an "
        "apostrophe. To keep them unchanged, give --verbatim, or write .xlsx, .parquet or .jsonl."
    )
    return [note] if guarded else []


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

    # Floats seldom repeat, and finding that out takes longer than writing them.
    repeating = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with parquet.ParquetWriter(path, schema, use_dictionary=repeating) as writer:
        for table in tables:
            try:
                table = table.cast(schema)
            except pa.ArrowException as error:
                raise InputError(
                    f"A column changes its type in later rows ({error}). Write a .csv file instead."
                ) from error
            writer.write_table(table)


def _write_text(
    tables: Iterable[pa.Table], first: pa.Table, path: Path, ending: str, *, verbatim: bool
) -> int:
    """Write CSV, TSV or JSON Lines, and count the cells that were given an apostrophe."""
    parts = (table[block] for table in tables for block in blocks(table.num_rows))
    spell = partial(_lines, separator="\t" if ".tsv" in ending else ",", verbatim=verbatim)
    with gzip.open(path, "wb", 4) if ending.endswith(".gz") else path.open("wb") as file:
        if ".jsonl" in ending:
            file.writelines(_object(row) for part in parts for row in part.to_pylist())
            return 0
        names = [pa.array([name], pa.large_string()) for name in first.column_names]
        # Without the mark Excel garbles accents; with it, plainer tools garble the first name.
        texts = [cells for cells in names + first.columns if cells.type == pa.large_string()]
        if any(pc.all(pc.string_is_ascii(cells)).as_py() is False for cells in texts):
            file.write(b"\xef\xbb\xbf")
        guarded = 0
        for lines, count in threaded(spell, chain([names], (part.columns for part in parts))):
            file.write(lines)
            guarded += count
        return guarded


def _object(row: dict[str, Any]) -> bytes:
    spell = partial(json.dumps, ensure_ascii=False, default=str, allow_nan=False)
    try:
        return f"{spell(row)}\n".encode()
    except ValueError:
        return f"{spell(_finite(row))}\n".encode()


def _finite(value: Any) -> Any:
    """JSON has no infinity, so it is written as text; and no NaN, which is a gap."""
    if isinstance(value, dict):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def _large(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.large_string())


def _spelled(cells: Any, *, verbatim: bool) -> tuple[pa.Array, int]:
    """Spell a column for CSV, quoting only the cells that need it; and count the guarded ones."""
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return cells.cast(pa.large_string()).fill_null(""), 0
    if pa.types.is_nested(cells.type):
        cells = pa.array(map(as_text, cells.to_pylist()), pa.large_string())
    elif cells.type != pa.large_string():
        cells = pa.array(cells.to_pandas().astype("str"), pa.large_string())
    cells = cells.fill_null("") if cells.null_count else cells
    odd = _not_plain_numbers(cells)
    if odd is not None and (not len(odd) or _quoted(guard(cells.take(odd))) == cells.take(odd)):
        return cells, 0
    safe = cells if verbatim else guard(cells)
    return _quoted(safe), 0 if safe is cells else pc.sum(pc.not_equal(safe, cells)).as_py()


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


def _quoted(cells: pa.Array) -> pa.Array:
    # Any usual separator is quoted, since a spreadsheet may split at another one than ours.
    special = pc.match_substring_regex(cells, '[",;|\t\r\n]')
    if not pc.any(special).as_py():
        return cells
    doubled = pc.replace_substring(cells, '"', '""')
    quoted = pc.binary_join_element_wise(_large('"'), doubled, _large('"'), _large(""))
    return pc.if_else(special, quoted, cells)


def _lines(columns: Sequence[Any], *, separator: str, verbatim: bool) -> tuple[memoryview, int]:
    (*cells, last), counts = zip(*(_spelled(c, verbatim=verbatim) for c in columns), strict=True)
    last = pc.binary_join_element_wise(last, _large(""), _large("\n"))
    lines = pc.binary_join_element_wise(*cells, last, _large(separator))
    return _bytes_of(lines)[0].data, sum(counts)
