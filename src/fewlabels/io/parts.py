"""A table in parts: as Parquet bytes to store, or as a folder of Parquet files that stays put."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fewlabels._arrays import blocks
from fewlabels._parallel import threaded
from fewlabels.errors import InputError, ProjectError, examples

# Small stored parts let a batch fetch its few rows without decoding many others.
_STORED_ROWS = 2_048
_STORED_BYTES = 2**25
_OUTSIDE_ROWS = 65_536
_NAMELESS = re.compile(r"__index_level_\d+__|__null_dask_index__")


@dataclass(frozen=True)
class Part:
    """A run of rows. `file` and `groups` name Parquet row groups outside the project file.

    `schema` is the folder's, serialized in hexadecimal, where the file's own differs from it.
    """

    start: int
    count: int
    file: Path | None = None
    groups: tuple[int, ...] = ()
    schema: str | None = None

    def read(self, columns: list[str] | None = None) -> pa.Table:
        """The rows of an outside part, with its named index and Hive partitions as columns."""
        assert self.file is not None
        with pq.ParquetFile(self.file) as file:
            before = sum(file.metadata.row_group(at).num_rows for at in range(self.groups[0]))
            stored = set(file.schema_arrow.names)
            # With no column at all, the number of rows would be lost.
            wanted = [name for name in columns or () if name in stored] or None
            table = file.read_row_groups(self.groups, wanted, use_threads=False)
        table = without_pandas_index(table, before)
        if self.schema:
            schema = pa.ipc.read_schema(pa.py_buffer(bytes.fromhex(self.schema)))
            try:
                table = conformed(table, schema, self.count)
            except pa.ArrowException as error:
                raise InputError(f"{self.file} does not fit the other files: {error}") from error
        for name, value in _partitions(self.file).items():
            if name not in table.column_names:
                cells = pa.repeat(pa.scalar(value, pa.large_string()), len(table))
                table = table.append_column(name, cells)
        return table if columns is None else table.select(columns)


def conformed(table: pa.Table, schema: pa.Schema, count: int) -> pa.Table:
    """`count` rows under a schema that may have more columns, or wider types."""
    has = set(table.column_names)
    columns = [
        table[field.name].cast(field.type) if field.name in has else pa.nulls(count, field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def without_pandas_index(table: pa.Table, start: int) -> pa.Table:
    """Keep a saved index only if it has a name, as a column. The rows are the file's from `start`.

    Otherwise `to_pandas` would restore it, and pandas would align rows by it.
    """
    for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
        # A range of numbers is saved as its bounds alone.
        if isinstance(index, dict) and index["name"] not in (None, *table.column_names):
            values = index["start"] + index["step"] * np.arange(start, start + len(table))
            table = table.append_column(str(index["name"]), pa.array(values))
    named = [at for at, name in enumerate(table.column_names) if not _NAMELESS.fullmatch(name)]
    return table.select(named).replace_schema_metadata(None)


def is_vector(kind: pa.DataType) -> bool:
    """Tell whether a column's cells are lists of floats, such as embeddings."""
    lists = pa.ListType | pa.LargeListType | pa.FixedSizeListType
    return isinstance(kind, lists) and pa.types.is_floating(kind.value_type)


def _partitions(file: Path) -> dict[str, str | None]:
    """The values that Hive and Spark keep in the names of folders, such as `year=2024`."""
    folders = list(takewhile(lambda name: "=" in name[1:], reversed(file.parent.parts)))
    pairs = (map(unquote, name.split("=", 1)) for name in reversed(folders))
    return {name: None if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs}


def packed(table: pa.Table) -> Iterator[tuple[int, bytes]]:
    """Cut a table into parts to store: each one's row count, and its rows as Parquet."""
    size = max(1, min(_STORED_ROWS, _STORED_BYTES * len(table) // max(1, table.nbytes)))
    return threaded(_packed, (table[block] for block in blocks(len(table), size)))


def _packed(table: pa.Table) -> tuple[int, bytes]:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", use_dictionary=False, write_statistics=False)
    return len(table), sink.getvalue().to_pybytes()


def unpacked(data: bytes, columns: list[str] | None = None) -> pa.Table:
    """The rows of a stored part."""
    try:
        return pq.ParquetFile(pa.BufferReader(data)).read(columns, use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise ProjectError("The project's rows are damaged; restore it from a copy.") from error


def as_written(table: pa.Table) -> pd.DataFrame:
    """A frame to show or to write out: gaps do not turn its whole numbers into rounded floats."""
    return table.to_pandas(
        types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_integer(kind) else None
    )


def parquet_files(folder: Path) -> list[Path]:
    """The folder's Parquet files, subfolders included, in order of name.

    Names that start with a dot or an underscore are a writer's own, such as `_temporary`.
    """
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(n[0] in "._" and "=" not in n for n in path.relative_to(folder).parts)
    )
    # Hive and Athena give their files no ending.
    return [path for path in files if path.suffix == ".parquet"] or list(filter(_is_parquet, files))


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def folder_parts(folder: Path) -> list[Part]:
    """Divide a folder's Parquet files into parts of whole row groups.

    Writers type each file alone, so a column may be empty in one, or whole numbers in only some.
    """
    files: list[tuple[Path, list[int], pa.Schema]] = []
    whole = pa.schema([])
    for path in parquet_files(folder):
        try:
            metadata = pq.read_metadata(path)
        except pa.ArrowException as error:
            raise InputError(f"{path} is not a whole Parquet file: {error}") from error
        own = without_pandas_index(pq.read_schema(path).empty_table(), 0).schema
        sizes = [metadata.row_group(at).num_rows for at in range(metadata.num_row_groups)]
        files.append((path.resolve(), sizes, own))
        first, last = ({*s.names, *_partitions(file)} for file, _, s in (files[0], files[-1]))
        if other := sorted(first ^ last):
            raise InputError(f"{path} and the files before it differ in columns {examples(other)}.")
        try:
            whole = pa.unify_schemas([whole, own], promote_options="permissive")
        except pa.ArrowException as error:
            raise InputError(f"{path} has other types than the files before it: {error}") from error
    parts: list[Part] = []
    start, serialized = 0, whole.serialize().to_pybytes().hex()
    for path, sizes, own in files:
        groups, count, schema = [], 0, None if own == whole else serialized
        for group, size in enumerate(sizes):
            groups.append(group)
            count += size
            if count and (count >= _OUTSIDE_ROWS or group == len(sizes) - 1):
                parts.append(Part(start, count, path, tuple(groups), schema))
                groups, count, start = [], 0, start + count
    if not parts:
        raise InputError(f"{folder} holds no .parquet file with rows.")
    return parts


def stamp(path: Path) -> dict[str, Any]:
    """What tells later whether a file has changed."""
    status = path.stat()
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return {"size": status.st_size, "modified": status.st_mtime_ns, "sha256": digest}


def check_unchanged(folder: Path, stamps: dict[str, dict[str, Any]]) -> None:
    """Refuse a folder whose files are not the stamped ones, as labels would land on other rows."""
    found = {relative(path, folder): path for path in parquet_files(folder)}
    # A project may have been made when a writer's own files still counted.
    found |= {name: folder / name for name in stamps if (folder / name).is_file()}
    changes = {
        "missing": stamps.keys() - found.keys(),
        "new": found.keys() - stamps.keys(),
        "changed": [name for name in stamps.keys() & found if _differs(found[name], stamps[name])],
    }
    if told := [f"{what}: {examples(sorted(names))}" for what, names in changes.items() if names]:
        raise ProjectError(
            f"The project's rows are in {folder}, which is not as it was ({'; '.join(told)}). "
            "Put the files back as they were. The labels are safe in the project file."
        )


def relative(path: Path, folder: Path) -> str:
    """The way from `folder` to `path`, so that both can move together."""
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # No way leads to another drive on Windows.
        return path.resolve().as_posix()


def _differs(path: Path, old: dict[str, Any]) -> bool:
    status = path.stat()
    if status.st_size != old["size"]:
        return True
    return status.st_mtime_ns != old["modified"] and stamp(path)["sha256"] != old["sha256"]
